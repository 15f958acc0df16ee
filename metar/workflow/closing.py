"""What is written and said when Snakemake ends."""

from collections.abc import Iterator
from contextlib import suppress

from metar.config import Settings
from metar.models.budget import REACHED
from metar.models.ledger import ledger_files, write_costs
from metar.workflow.estimate import Estimate
from metar.workflow.plan import Planned
from metar.workflow.study import failures


def update_costs(settings: Settings) -> None:
    with suppress(OSError):  # on a full disk, the job's own failure is the one to show
        if ledger_files(settings.cache):
            write_costs(settings.cache, settings.results / "costs.csv")


def last_words(settings: Settings, unfinished: list[Planned]) -> Iterator[str]:
    for failure in failures():
        if failure.startswith(REACHED):
            failure += f"\n{Estimate(settings, unfinished).describe_cost()}."
        yield failure
