"""Whether a result is current, by Snakemake's rules and its record, with no job planned for it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, OutputSettings, ResourceSettings

from metar import paths
from metar.config import Settings
from metar.home import WORKFLOW
from metar.models.identity import Servers
from metar.step import Job, declared_steps
from metar.workflow import provenance


class Results:
    """It only reads, and asks no server. Files are named as the rules spell them."""

    def __init__(self, workflow: Any, settings: Settings) -> None:
        self._workflow, self._steps = workflow, declared_steps()
        self._settings = Servers(settings.cache).pinned(settings, settings.models, asks=False)
        self._statuses: dict[str, provenance.Status | None] = {}

    def is_current(self, path: paths.ResultPath) -> bool:
        """Whole, and as its job would make it today."""
        if not path.at(self._settings).exists() or not (status := self._status(self._name(path))):
            return False
        has_new_code = status.has_new_code and not status.is_kept
        return not (status.changes() or status.replaced or has_new_code)

    def is_outdated(self, path: paths.ResultPath) -> bool:
        """It is there and not current, though no job is in the middle of it."""
        if not path.at(self._settings).exists() or self.is_current(path):
            return False
        status = self._status(self._name(path))
        return not status or all(record.is_finished for record in status.records)

    def asked_for(
        self, wanted: Collection[paths.ResultPath], apart_from: Collection[str]
    ) -> list[paths.ResultPath]:
        """Those that this command's targets need, other than through the rules `apart_from`."""
        workflow, found = self._workflow, set[str]()

        def follow(rule: Any, file: str | None, above: tuple[str, ...]) -> None:
            # A user's rule may match its own input, without end.
            is_endless = rule.name in above and rule.name not in self._steps
            if file in found or is_endless or rule.name in apart_from:
                return
            _, inputs, outputs = _expanded(rule, file)
            found.update(outputs)
            for each in inputs:
                if producer := self._producer(each):
                    follow(producer, each, (*above, rule.name))

        asked = workflow.dag_settings
        for target in map(str, [*(asked.targets or [workflow.default_target]), *asked.forcerun]):
            if not workflow.is_rule(target):
                if producer := self._producer(file := str(Path(target))):
                    follow(producer, file, ())
            elif not (rule := workflow.get_rule(target)).has_wildcards():
                follow(rule, None, ())
        return [path for path in wanted if self._name(path) in found]

    def _name(self, path: paths.ResultPath) -> str:
        return f"{self._settings.results}/{path.removeprefix(paths.ROOT)}"

    def _producer(self, file: str) -> Any:
        return next((rule for rule in self._workflow.rules if rule.is_producer(file)), None)

    def _status(self, file: str) -> provenance.Status | None:
        if file in self._statuses:
            return self._statuses[file]
        if not (rule := self._producer(file)) or rule.name not in self._steps:
            return self._statuses.setdefault(file, None)
        wildcards, inputs, outputs = _expanded(rule, file)
        before = {Path(each): status.now for each in inputs if (status := self._status(each))}
        read, made = (list(map(Path, side)) for side in (inputs, outputs))
        job = Job(rule.name, self._steps[rule.name], self._settings, wildcards, read, made)
        self._statuses |= dict.fromkeys(outputs, provenance.status_of(job, before))
        return self._statuses[file]


@contextmanager
def results_of(settings: Settings) -> Iterator[Results]:
    """Outside a run. Snakemake only reads the rules, so it takes no lock and writes no log."""
    config = ConfigSettings(config=settings.model_dump(mode="json"))
    with SnakemakeApi(OutputSettings(dryrun=True)) as api:
        loaded = api.workflow(ResourceSettings(cores=1), config, snakefile=WORKFLOW / "Snakefile")
        yield Results(loaded._workflow, settings)


def _expanded(rule: Any, file: str | None) -> tuple[dict[str, str], list[str], list[str]]:
    """The wildcards, inputs and outputs of the job that makes the file."""
    wildcards = rule.get_wildcards(file)
    inputs, outputs = rule.expand_input(wildcards)[0], rule.expand_output(wildcards)[0]
    return wildcards, list(map(str, inputs)), list(map(str, outputs))
