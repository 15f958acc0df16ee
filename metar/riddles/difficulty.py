"""The difficulty probe: a group of replies to each riddle, sampled as training would."""

import asyncio
import logging
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from metar import paths
from metar.config import Endpoint, Run, Settings
from metar.config.models import Sampling
from metar.config.settings import Hyperparameters
from metar.errors import MetarError
from metar.files import Columns, digest, read_record, write_parquet
from metar.final_answer import unwrapped
from metar.matching import is_answer, same_name
from metar.models import ModelClient, Reply, Request
from metar.models.messages import ending
from metar.progress import Progress
from metar.prompts import riddle_prompt
from metar.riddles.history import read_dataset
from metar.tags import last_tag

log = logging.getLogger(__name__)

STAGE = "probe"
COLUMNS: Columns = {
    **dict.fromkeys(["id", "answer", "riddle", "split"], pl.String),
    **dict.fromkeys(["samples", "right", "cut_off", "no_answer", "tokens"], pl.Int64),
    "wrong_guesses": pl.List(pl.Struct({"guess": pl.String, "count": pl.Int64})),
}
RIDDLES_AT_ONCE = 1024  # their replies are held until a batch ends
MAX_GUESS_LENGTH = 200
# Below this, more than four groups are thrown away for each that is trained on.
MIN_USEFUL_MIXED = 0.2


class Shares(NamedTuple):
    """The first three are of the riddles, and add up to 1. The others are of the replies."""

    always_wrong: float
    mixed: float
    always_right: float
    right: float
    cut_off: float
    no_answer: float
    tokens: float
    """In a reply, on average."""

    def __str__(self) -> str:
        return (
            f"{self.always_wrong:.0%} of the riddles are always wrong, {self.mixed:.0%} mixed and "
            f"{self.always_right:.0%} always right; {self.cut_off:.0%} of the replies are cut off"
        )

    @property
    def warning(self) -> str | None:
        """Only a group that is partly right teaches anything."""
        if self.mixed >= MIN_USEFUL_MIXED:
            return None
        if self.always_right > self.always_wrong:
            return "too easy to train on. Lower riddles.max_pass_rate, or choose stronger solvers"
        if self.cut_off > 0.5:
            return "too hard to train on at this length. Raise training.max_response_tokens"
        if self.no_answer > 0.5:
            return "too hard to train on, as most replies lack <answer> tags. See prompts.solve"
        return "too hard to train on. Choose weaker solvers or a stronger model, or add aliases"


def shares_of(probe: pl.DataFrame) -> Shares:
    asked, right = probe.filter(pl.col("samples") > 0), pl.col("right")
    kinds = (right == 0, right.is_between(0, "samples", "none"), right == pl.col("samples"))
    counts = asked["right", "cut_off", "no_answer", "tokens"].sum().row(0)
    return Shares(
        *(len(asked.filter(kind)) / len(asked) for kind in kinds),
        *(count / asked["samples"].sum() for count in counts),
    )


def hyperparameters_for(settings: Settings, model: str) -> Hyperparameters:
    """That of the run that made the model, or of the first that starts from it."""
    if model in settings.trained:
        return settings.trained[model].run
    return next((run for run in settings.training.runs if run.backbone == model), settings.training)


def as_in_training(settings: Settings, model: str, training: Hyperparameters) -> Settings:
    name = settings.base_of(model)
    entry, sampling = settings.models[name], Sampling(max_tokens=training.max_response_tokens)
    if isinstance(entry, Endpoint) and (effort := entry.sampling.reasoning_effort):
        given: dict[str, Any] = {"reasoning_effort": effort}  # such a model refuses a temperature
    else:
        given = {"temperature": training.temperature}
    entry = entry.model_copy(update={"sampling": sampling.model_copy(update=given)})
    return settings.model_copy(update={"models": settings.models | {name: entry}})


def requests_for(settings: Settings, model: str, row: dict[str, Any]) -> list[Request]:
    messages = riddle_prompt(settings.prompts.solve, row)
    count = hyperparameters_for(settings, model).group_size
    return [Request(STAGE, model, messages, sample) for sample in range(count)]


def riddles_to_probe(settings: Settings, dataset: Path) -> list[dict[str, Any]]:
    """Ids are hashes, so the lowest are a random sample that a higher limit only adds to."""
    table, limit = read_dataset(dataset), settings.riddles.probe_limit
    return (table.filter(pl.col("id").rank("ordinal") <= limit) if limit else table).to_dicts()


def probe_difficulty(settings: Settings, model: str, dataset: Path, output: Path) -> None:
    rows, training = riddles_to_probe(settings, dataset), hyperparameters_for(settings, model)
    client = ModelClient(as_in_training(settings, model, training), title := f"Probe of {model}")
    progress = Progress(title, len(rows), "riddles", note=client.spending)

    async def probe(row: dict[str, Any]) -> dict[str, Any]:
        replies = await asyncio.gather(*map(client.ask, requests_for(settings, model, row)))
        progress.update()
        return row | _tally(settings, row, replies)

    models = [model] * training.group_size
    table = pl.DataFrame(client.run(probe, rows, progress, RIDDLES_AT_ONCE, models), COLUMNS)
    if not table["samples"].sum():
        raise MetarError(f"{model} refuses every prompt. The log has its reasons.")
    write_parquet(table, output, {"conditions": _conditions(settings, model, training)})
    log.info(f"{title}: {(shares := shares_of(table))}")
    if shares.warning:
        log.warning(f"For {model}, the riddles are {shares.warning}.")


def probe_of(settings: Settings, run: Run, riddles: pl.DataFrame) -> Shares | None:
    """What a probe of its backbone says of a run, if one was made as this run would sample.

    Most of the riddles that it asked must still be among `riddles`.
    """
    file = paths.PROBE.at(settings, model=run.backbone)
    is_on_the_dataset = not (run.data or run.control)
    if not (is_on_the_dataset and file.exists()):
        return None
    if read_record(file).get("conditions") != _conditions(settings, run.backbone, run):
        return None
    probe = pl.read_parquet(file, glob=False).filter(pl.col("samples") > 0)
    current = probe.join(riddles, ["answer", "riddle"], "semi")
    return shares_of(current) if 2 * len(current) > len(probe) else None


def _conditions(settings: Settings, model: str, training: Hyperparameters) -> str:
    entry = as_in_training(settings, model, training).model(model)
    asking = (training.group_size, settings.prompts.solve, settings.matching, settings.language)
    return digest([entry.source, entry.revision, entry.fingerprint(), *asking])


def _tally(settings: Settings, row: dict[str, Any], replies: list[Reply]) -> dict[str, Any]:
    """A refusal says nothing of the riddle's difficulty, and is no sample."""
    replies = [reply for reply in replies if ending(reply.finish_reason) != "refused"]
    counts, wrong = Counter[str](), Counter[str]()
    for reply in replies:
        guess = last_tag(reply.final_text, "answer")
        if ending(reply.finish_reason) == "cut_off":
            counts["cut_off"] += 1
        elif not guess:
            counts["no_answer"] += 1
        elif is_answer(guess, row["answer"], row["aliases"], settings.matching, settings.language):
            counts["right"] += 1
        else:
            guess = unwrapped(guess)[:MAX_GUESS_LENGTH]
            wrong[next((g for g in wrong if same_name(g, guess, settings.language)), guess)] += 1
    return {
        "samples": len(replies),
        **{name: counts[name] for name in ("right", "cut_off", "no_answer")},
        "tokens": sum(reply.output_tokens for reply in replies),
        "wrong_guesses": [{"guess": guess, "count": n} for guess, n in wrong.most_common()],
    }
