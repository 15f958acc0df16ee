"""What a rule declares about its jobs. Each stage has its declarations in `steps.py`."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from pydantic import validate_call

from metar import paths
from metar.cluster.resources import Resources
from metar.config import Settings
from metar.errors import MetarError
from metar.home import PACKAGE

type Params = dict[str, Any]
Calls = Counter[tuple[str, str]]
"""For each stage and model."""


class Role(NamedTuple):
    """A model that a job asks, what for, and with which entries of `prompts`."""

    stage: str
    model: str
    prompts: tuple[str, ...]


class Work(NamedTuple):
    """Some calls or rollouts, and the dollars or GPU-seconds of each."""

    name: str
    number: int
    measured: float | None
    guess: float
    gpus: int = 0
    """That one job uses for them."""
    basis: str = ""
    """Of the guess."""

    @property
    def total(self) -> float:
        return self.number * (self.guess if self.measured is None else self.measured)


def _nothing(_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Step:
    run: str
    """`module:function`. By the names of its parameters it gets `settings`, `cores`, `rule`, and
    the rule's wildcards, inputs and outputs. Its code is all that the module imports."""
    loads: Callable[[Job], Iterable[str]] = _nothing
    """The modules that it loads by name, which count as its code too."""
    params: Callable[[Job], Params] = lambda _: {}
    """The settings that change its output. A Path, or a list of them, stands for its content."""
    resources: Callable[[Job], Resources] | None = None
    is_local: Callable[[Settings], bool] = lambda _: True
    """On a cluster, whether it runs on the login host."""
    spans_nodes: bool = False
    roles: Callable[[Job], Sequence[Role]] = _nothing
    calls: Callable[[Sequence[Job]], Calls] = lambda _: Calls()
    """Those that its planned jobs will make, and that the cache lacks."""
    training: Callable[[Job], Work] | None = None
    """The rollouts that are still to be trained on."""
    cached: Callable[[Job], dict[str, int]] = lambda _: {}
    """How much the cache has of each dear thing that the job makes, other than replies."""
    refusals: Callable[[Settings], Iterable[str]] = _nothing
    """Settings that it can never work with. They are refused whatever the target."""
    problems: Callable[[Job], Iterable[str]] = _nothing
    """What would stop it, as far as that is known before anything runs."""
    notes: Callable[[Job], Iterable[str]] = _nothing
    """What the user should hear before it runs, though it stops nothing."""
    packages: Callable[[Job], Iterable[str]] = _nothing
    """That the environment for weights must have, beyond what its models need."""
    disk_bytes: Callable[[Job], float] = lambda _: 0
    is_slow: bool = False
    """Too slow to try out after an upgrade, so new code is expected to make the same files."""

    @property
    def asks_models(self) -> bool:
        return self.roles is not _nothing


@dataclass(frozen=True, eq=False)
class Job:
    rule: str
    step: Step
    settings: Settings
    wildcards: Mapping[str, str] = field(default_factory=dict)
    inputs: Sequence[Path] = ()
    outputs: Sequence[Path] = ()
    named_files: Mapping[str, Any] = field(default_factory=dict)
    log: Path = Path()
    resources: Mapping[str, Any] = field(default_factory=dict)
    """As Snakemake has them, with what a profile or the command line sets."""
    is_local: bool = True
    on_cluster: bool = False
    pending: frozenset[Path] = frozenset()
    """The files that the plan is yet to make, so that what they hold now says nothing."""

    def __getitem__(self, wildcard: str) -> str:
        return self.wildcards[wildcard]

    def __str__(self) -> str:
        return " ".join([self.rule, *self.wildcards.values()])

    @property
    def roles(self) -> Sequence[Role]:
        return self.step.roles(self)

    @property
    def is_made(self) -> bool:
        return all(output.exists() for output in self.outputs)

    def has(self, path: paths.ResultPath, **wildcards: object) -> bool:
        """Whether the file is already as this job will find it."""
        file = path.at(self.settings, **wildcards)
        return file not in self.pending and file.exists()

    def run(self, cores: int = 1) -> None:
        function = resolve_name(self.step.run)
        known = {"settings": self.settings, "cores": cores, "rule": self.rule}
        known |= {**self.wildcards, **self.named_files}
        wanted = inspect.signature(function).parameters.keys() & known.keys()
        with paths.only_reading(set(self.inputs)):
            validate_call(function)(**{name: known[name] for name in wanted})


STAGES = [file.parent.name for file in sorted(PACKAGE.glob("*/steps.py"))]


@cache
def declared_steps() -> dict[str, Step]:
    """By the name of their rule."""
    return {rule: step for stage in STAGES for rule, step in steps_of(stage).items()}


def steps_of(stage: str) -> dict[str, Step]:
    return dict(resolve_name(f"metar.{stage}.steps:STEPS"))


def stage_of(rule: str) -> str:
    return next(stage for stage in STAGES if rule in steps_of(stage))


def language_params(settings: Settings) -> Params:
    """English leaves no trace, so what was made before there were other languages stands."""
    return {} if settings.language == "en" else {"language": settings.language}


def supplied_in(param: object) -> list[Path]:
    return [
        each for each in (param if isinstance(param, list) else [param]) if isinstance(each, Path)
    ]


def failure_of(read: Callable[..., object], *arguments: object) -> Iterator[str]:
    try:
        read(*arguments)
    except MetarError as error:
        yield str(error)
