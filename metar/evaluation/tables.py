"""What a table shows: its rows, cells and notes, and the files that it is written to."""

from pathlib import Path
from typing import Any

import polars as pl

from metar import paths
from metar.config import Endpoint, Settings
from metar.evaluation.benchmarks import benchmark, format_of, is_held_out
from metar.evaluation.formatting import Cell, Display, as_latex, as_markdown
from metar.evaluation.rows import TABLES, Row, rows_so_far
from metar.evaluation.statistics import OVERALL, statistics
from metar.files import write_csv, write_text

PAPERS_FIGURES = Path(__file__).with_name("papers_table2.csv")


def write_table(
    settings: Settings, rule: str, csv: Path, markdown: Path, latex: Path, figures: Path
) -> None:
    table = write_statistics(settings, TABLES[rule](settings), figures)
    wide = table.pivot("benchmark", index="model", values="score")
    if OVERALL not in wide:
        wide = wide.with_columns(pl.lit(None, pl.Float64).alias(OVERALL))
    limited = _limited(settings, table)
    notes = [f"{limited} {_refused(settings, table, model)}".strip() for model in wide["model"]]
    if any(notes):
        wide = wide.with_columns(note=pl.Series([note or None for note in notes]))
    display = format_table(settings, rule, table)
    write_csv(wide, csv)
    write_text(as_markdown(display), markdown)
    write_text(as_latex(display), latex)


def write_statistics(settings: Settings, rows: list[Row], output: Path) -> pl.DataFrame:
    table = statistics(settings, rows)
    small = pl.col("p_value", "p_holm").map_elements("{:.3g}".format, return_dtype=pl.String)
    write_csv(table.with_columns(small), output, decimals=4)
    return table


def write_paper_comparison(table2: Path, output: Path) -> None:
    """The paper's figures beside ours, for the models and benchmarks of the same names."""
    ours, papers = (
        pl.read_csv(path, glob=False, schema_overrides={"model": pl.String})
        .drop("note", strict=False)
        .unpivot(index="model", variable_name="benchmark", value_name=label)
        .cast({label: pl.Float64})
        for path, label in ((table2, "measured_here"), (PAPERS_FIGURES, "printed_in_the_paper"))
    )
    both = ours.join(papers, on=["model", "benchmark"], maintain_order="left")
    if set(ours["benchmark"]) - {"riddles"} != set(papers["benchmark"]):  # a mean of other things
        both = both.remove(benchmark=OVERALL)
    write_csv(both, output)


def format_table(settings: Settings, name: str, table: pl.DataFrame) -> Display:
    columns = table["benchmark"].unique(maintain_order=True).to_list()
    sections: dict[str, dict[str, list[Cell]]] = {}
    rows = shown_rows(settings, name, table)
    if name == "table2":
        rows.sort(key=lambda row: ["Hosted", "Open", "Trained"].index(_section(settings, row)))
    for row in rows:
        cells = [_cell(record) for record in table.filter(model=row.name).to_dicts()]
        heading = f"{_section(settings, row)} models" if name == "table2" else ""
        sections.setdefault(heading, {})[row.name] = cells
    return Display(
        [benchmark(settings, c).domain if c != OVERALL else "" for c in columns],
        [title(settings, column) for column in columns],
        sections,
        _notes(settings, name, table),
    )


def shown_rows(settings: Settings, name: str, table: pl.DataFrame) -> list[Row]:
    """`table` is its statistics, which lack the models that are not yet scored."""
    rows = rows_so_far(TABLES[name](settings), set(table["model"]))
    return [row for row in rows if not row.is_one_seed_of_several]


def title(settings: Settings, column: str) -> str:
    if column == OVERALL:
        return "Overall"
    if is_held_out(settings, column):
        return "Held-out riddles"
    is_own_name = format_of(settings, column) == column
    return (benchmark(settings, column).title if is_own_name else "") or column


def _section(settings: Settings, row: Row) -> str:
    if row.models[0] in settings.trained:
        return "Trained"
    return "Hosted" if isinstance(settings.model(row.name), Endpoint) else "Open"


def _cell(record: dict[str, Any]) -> Cell:
    delta = "" if record["delta"] is None else f"{record['delta']:+z.1f}"
    return Cell(
        f"{record['score']:.1f}", delta, bool(record["significant"]), record["refusals"] or 0
    )


def _limited(settings: Settings, table: pl.DataFrame) -> str:
    limited = table.drop_nulls("limit").remove(benchmark=OVERALL)
    counts = dict(limited["benchmark", "questions"].iter_rows())
    parts = ", ".join(f"{count:,} of {title(settings, name)}" for name, count in counts.items())
    return f"Limited data: a sample of the questions ({parts})." if parts else ""


def _refused(settings: Settings, table: pl.DataFrame, model: str) -> str:
    refused = table.filter(pl.col("refusals") > 0, model=model).remove(benchmark=OVERALL)
    counts = refused["benchmark", "refusals"].iter_rows()
    parts = ", ".join(f"{count:,} of {title(settings, name)}" for name, count in counts)
    return f"Refused, and counted as not right: {parts}." if parts else ""


def _notes(settings: Settings, name: str, table: pl.DataFrame) -> list[str]:
    counts = dict(table.remove(benchmark=OVERALL)["benchmark", "questions"].iter_rows())
    sizes = (
        f"{title(settings, b)} {n:,} x {settings.benchmark(b).repeats}" for b, n in counts.items()
    )
    notes = [
        _limited(settings, table),
        "A score is the per cent of responses that were right.",
        f"Questions x responses to each: {', '.join(sizes)}.",
    ]
    if OVERALL in table["benchmark"] and any(is_held_out(settings, b) for b in counts):
        notes.append("Overall is the plain mean of the benchmarks, without the held-out riddles.")
    if table["refusals"].sum():
        notes.append("A response that the provider refused or filtered counts as not right.")
    tested = table.drop_nulls("p_holm")
    if sum(not is_held_out(settings, b) for b in counts) == 1:  # then it is the same test
        tested = tested.remove(benchmark=OVERALL)
    if len(tested):
        pairs = dict(tested["model", "compared_with"].rows())
        others = {
            row.name
            for row in TABLES[name](settings)
            if row.reference and row.reference.name != settings.base_of(row.models[0])
        }
        named = "; ".join(
            f"{model} from {other}" for model, other in pairs.items() if model in others
        )
        other = "from the run above that is otherwise the same"
        other = "from the model that it was trained from" if name == "table2" else other
        if named and name == "table2":
            other = named + ("" if pairs.keys() <= others else f"; each other {other}")
        notes.append(
            f"Beside a score is its difference in points, {other}. * marks p < 0.05 in a paired "
            f"test over questions, after Holm's correction for {len(tested)} "
            f"comparison{'s' * (len(tested) > 1)}."
        )
    if alone := tested.filter(seeds=1)["model"].unique(maintain_order=True).to_list():
        notes.append(f"One seed, so the spread between seeds is not counted: {', '.join(alone)}.")
    for backbone in settings.literal_backbones if name == "controls" else []:
        if not (file := paths.DIFFICULTY.as_input(settings, model=backbone)).exists():
            continue  # in the report of an unfinished study
        riddles, literal = pl.read_csv(file, glob=False).to_dicts()
        notes.append(
            f"Before training, {backbone} solves {riddles['per_cent_right']:.1f}% of the "
            f"{riddles['training_puzzles']:,} riddles and {literal['per_cent_right']:.1f}% of the "
            f"{literal['training_puzzles']:,} literal puzzles ({literal['asked']:,} of each asked)."
        )
        if refused := riddles.get("refused", 0) + literal.get("refused", 0):
            notes.append(f"It refused {refused:,} of those, which count as not solved.")
    return [note for note in notes if note]
