"""What each result was made from. It is kept beside the results, so that it travels with them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
from pydantic_core import to_jsonable_python

from metar import fingerprints, paths
from metar.config import Settings
from metar.files import digest, read_json, write_json
from metar.home import DEFAULTS, PACKAGE
from metar.step import Job, supplied_in

SOURCES_OF_DEFAULTS = ("config/*.py", "*/steps.py", "prompts/*.*")
SHIPPED = ("**/*.py", "prompts/*.yaml", "answers/*.tsv")


class Record(msgspec.Struct, frozen=True):
    params: dict[str, str]
    basis: str
    """A digest of its params, and of those of every job before it."""
    code: str
    """Likewise, of their code, with the shipped prompts and tables that they use."""
    release: str
    defaults: str
    """Of what METAR ships that can change a job's params."""
    large_files: dict[str, str]
    is_finished: bool = True
    kept_for: str | None = None
    """Newer code, under which the user chose to keep the result."""
    made: str | None = None
    """A stamp of the file as the job left it."""
    cached: dict[str, int] = {}
    """How much the cache had of what the job paid or trained for."""


@dataclass
class Status:
    now: Record
    stored: list[Record | None]
    """For each output."""
    was_started: bool
    missing: dict[Path, str]
    """The supplied files that are not there, and the setting that names each."""
    replaced: list[Path]
    """The outputs that are no longer what the job left."""

    @property
    def records(self) -> list[Record]:
        return list(filter(None, self.stored))

    @property
    def has_new_code(self) -> bool:
        return not all(record and record.code == self.now.code for record in self.stored)

    @property
    def has_new_basis(self) -> bool:
        return any(record.basis != self.now.basis for record in self.records)

    @property
    def is_changed_by_upgrade(self) -> bool:
        """After an upgrade that changed a default, a changed param need not be the user's doing."""
        now = self.now
        has_new_defaults = any(
            now.release != each.release and now.defaults != each.defaults for each in self.records
        )
        # Within one release, the code before a job changes only as a setting adds or drops a rule.
        is_same_release = all(
            each and each.release == now.release and not each.kept_for for each in self.stored
        )
        return (self.has_new_code and not is_same_release) or (
            self.has_new_basis and has_new_defaults
        )

    @property
    def is_kept(self) -> bool:
        return all(record and record.kept_for == self.now.code for record in self.stored)

    def changes(self) -> str:
        """In words, and empty if the outputs belong to today's params."""
        if all(each and each.is_finished and each.basis == self.now.basis for each in self.stored):
            return ""
        now, befores = self.now.params, [record.params for record in self.records]
        names = {key for each in befores for key in now | each if now.get(key) != each.get(key)}
        return ", ".join(sorted(names)) or (
            "its inputs" if befores else "there is no record of them"
        )


def status_of(job: Job, producers: Mapping[Path, Record]) -> Status:
    stored = [_read(_file(job.settings, output)) for output in job.outputs]
    remembered = {name: said for each in stored if each for name, said in each.large_files.items()}
    missing, large, params, shipped = {}, {}, {}, []

    def content(path: Path, key: str) -> str | None:
        if path in producers:
            return producers[path].basis
        if path.is_relative_to(PACKAGE) and path.is_file():
            shipped.append(path)
            return "shipped"
        if not path.exists():  # a large file may have been deleted to make room
            missing[path] = key
        found = fingerprints.of_file(path) if path.exists() else remembered.get(str(path))
        if found and found.startswith(fingerprints.LARGE):
            large[str(path)] = found
        return found

    for key, value in job.step.params(job).items():
        files = {path.name: content(path, key) for path in supplied_in(value)}
        params[key] = digest(files or to_jsonable_python(value))
    inputs = [(path.name, content(path, "an input")) for path in job.inputs]
    own_code = fingerprints.of_code([job.step.run.partition(":")[0], *job.step.loads(job)])
    before = [producers[path].code for path in job.inputs if path in producers]
    code = digest([own_code, fingerprints.of_shipped(shipped), before])
    now = Record(params, digest([job.rule, params, inputs]), code, *_release(), large)
    was_started = any(stored) or any(path.exists() for path in (*job.outputs, job.log))
    replaced = [
        output
        for output, record in zip(job.outputs, stored, strict=True)
        if record and record.made and _stamp(job, output) not in (None, record.made)
    ]
    return Status(now, stored, was_started, missing, replaced)


def write(job: Job, record: Record, **changes: object) -> None:
    for output in job.outputs:
        new = msgspec.structs.replace(record, **changes)
        made = _stamp(job, output) if new.is_finished else None
        write_json(msgspec.structs.replace(new, made=made), _file(job.settings, output))


def all_records(settings: Settings) -> Iterator[tuple[Path, Record]]:
    for file in paths.PROVENANCE.at(settings, file="any").parent.rglob("[!.]*.json"):
        if record := _read(file):
            yield file, record


def _stamp(job: Job, output: Path) -> str | None:
    is_rewritten = output == paths.COSTS.at(job.settings)  # as every run ends
    return fingerprints.of_end(output) if output.is_file() and not is_rewritten else None


def _file(settings: Settings, output: Path) -> Path:
    return paths.PROVENANCE.at(settings, file=output.relative_to(settings.results))


def _read(file: Path) -> Record | None:
    try:
        return read_json(file, Record)
    except FileNotFoundError, IsADirectoryError, msgspec.DecodeError:
        return None


@cache
def _release() -> tuple[str, str]:
    defaults = [file for pattern in SOURCES_OF_DEFAULTS for file in PACKAGE.glob(pattern)]
    release = fingerprints.of_shipped(file for each in SHIPPED for file in PACKAGE.glob(each))
    return release, fingerprints.of_shipped([DEFAULTS, *defaults])
