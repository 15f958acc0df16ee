"""The paper's taxonomy step: a model names the seeds, and the class table gives their ids."""

import logging
from pathlib import Path
from typing import NamedTuple

import polars as pl

from metar.answers.sources.class_table import english_labels
from metar.config import Settings
from metar.errors import MetarError
from metar.files import write_csv
from metar.models import ModelClient, PromptRefused, Request
from metar.progress import Progress
from metar.prompts import render
from metar.tags import all_tags, last_tag

log = logging.getLogger(__name__)


class Seed(NamedTuple):
    h1: str
    h2: str
    h3: str


def propose_taxonomy(settings: Settings, classes: Path, proposal: Path, unresolved: Path) -> None:
    wishes = settings.taxonomy
    client = ModelClient(settings, "Taxonomy")
    progress = Progress("Taxonomy", len(wishes.domains), "domains")

    async def seeds_of(domain: str) -> list[Seed] | None:
        request = request_for(settings, domain)
        try:
            return await client.ask_and_read(request, lambda text: read_seeds(domain, text) or None)
        except PromptRefused:
            return None
        finally:
            progress.update()

    replies = client.run(seeds_of, wishes.domains, progress)
    silent = [domain for domain, seeds in zip(wishes.domains, replies, strict=True) if not seeds]
    if silent:
        raise MetarError(f"{settings.taxonomist} gave no <category> with a <seed> for {silent}.")
    named = pl.DataFrame([seed for seeds in replies for seed in seeds or []], orient="row")
    known = pl.scan_parquet(classes, glob=False)
    table = resolve_seeds(named, known.with_columns(label=english_labels(settings.language)))
    found, lost = table.drop_nulls("qid"), table.filter(pl.col("qid").is_null())
    if found.is_empty():
        raise MetarError(
            f"None of the proposed seeds is a class with subclasses: {list(lost['h3'])}"
        )
    write_csv(found.unique("qid", keep="first", maintain_order=True), proposal)
    write_csv(lost.select(Seed._fields), unresolved)
    log.info(
        f"The seeds are in {proposal}, and {len(lost)} names with no class in {unresolved}. "
        "Review a copy, and select it as answers.taxonomy."
    )


def request_for(settings: Settings, domain: str) -> Request:
    sizes = settings.taxonomy.model_dump(include={"categories", "seeds"})
    messages = render(settings.prompts.taxonomy, domain=domain, **sizes)
    return Request("taxonomy", settings.taxonomist, messages)


def read_seeds(domain: str, text: str) -> list[Seed]:
    return [
        Seed(domain, " ".join(name.split()), " ".join(seed.split()))
        for category in all_tags(text, "category")
        if (name := last_tag(category, "name"))
        for seed in all_tags(category, "seed")
        if seed
    ]


def resolve_seeds(named: pl.DataFrame, classes: pl.LazyFrame) -> pl.DataFrame:
    """Of the classes with a seed's label, take the one with the most direct subclasses."""
    name = pl.col("h3").str.to_lowercase()
    forms = [name, name.str.strip_suffix("s"), name.str.replace("ies$", "y")]
    names = pl.concat(
        named.with_row_index().select("index", name=form, inexact=pl.lit(place))
        for place, form in enumerate(forms)
    )
    subclasses = classes.select(qid="parents").explode("qid").group_by("qid").len("subclasses")
    best = (
        classes.with_columns(name=pl.col("label").str.to_lowercase())
        .join(names.lazy(), on="name")
        .join(subclasses, on="qid")
        .sort("inexact", "subclasses", "sitelinks", "qid", descending=[False, True, True, False])
        .group_by("index")
        .agg(
            pl.col("label", "qid", "description", "subclasses").first(),
            other_qids=pl.col("qid").unique(maintain_order=True).slice(1).str.join("|"),
        )
        .collect(engine="streaming")
    )
    table = named.with_row_index().join(best, on="index", how="left", maintain_order="left")
    return table.with_columns(h3=pl.coalesce("label", "h3")).drop("index", "label")
