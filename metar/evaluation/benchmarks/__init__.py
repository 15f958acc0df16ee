"""One module a benchmark, named as users select it. To add a benchmark, add a module."""

import pkgutil
from importlib import import_module

from metar.checkers import checker
from metar.config import Settings
from metar.config.section import unknown
from metar.evaluation.benchmark import Benchmark, Question
from metar.tables.questions import read_items

FORMATS = [module.name for module in pkgutil.iter_modules(__path__)]


def format_of(settings: Settings, name: str) -> str:
    return settings.benchmark(name).format or name


def benchmark(settings: Settings, name: str) -> Benchmark:
    if (entry := settings.benchmark(name)).checker:
        return Benchmark(
            public=None,
            prompt=entry.default_prompt,
            questions=lambda *_: (
                Question(*item[:4]) for item in read_items(settings, entry) if item.split != "train"
            ),
            score=checker(entry.checker),
        )
    found: Benchmark = import_module(module_of(settings, name)).BENCHMARK
    return found


def is_held_out(settings: Settings, name: str) -> bool:
    """Whether its questions are this study's own held-out riddles."""
    return settings.benchmark(name).source is None and format_of(settings, name) == "riddles"


def module_of(settings: Settings, name: str) -> str:
    return (
        __name__ if settings.benchmark(name).checker else f"{__name__}.{format_of(settings, name)}"
    )


def unknown_formats(settings: Settings) -> list[str]:
    names = (*settings.benchmarks, *settings.evaluation.benchmarks)
    named = {format_of(settings, name) for name in names if not settings.benchmark(name).checker}
    return [
        f"{unknown('benchmark', name, FORMATS)}. For a table of your own, give a `checker`"
        for name in sorted(named - set(FORMATS))
    ]
