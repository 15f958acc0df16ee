"""One module a benchmark, named as users select it. To add a benchmark, add a module."""

import pkgutil
from importlib import import_module

from metar.config import Settings
from metar.config.section import unknown
from metar.evaluation.benchmark import Benchmark

FORMATS = [module.name for module in pkgutil.iter_modules(__path__)]


def format_of(settings: Settings, name: str) -> str:
    return settings.benchmark(name).format or name


def benchmark(settings: Settings, name: str) -> Benchmark:
    found: Benchmark = import_module(module_of(settings, name)).BENCHMARK
    return found


def is_held_out(settings: Settings, name: str) -> bool:
    """Whether its questions are this study's own held-out riddles."""
    return settings.benchmark(name).source is None and format_of(settings, name) == "riddles"


def module_of(settings: Settings, name: str) -> str:
    return f"{__name__}.{format_of(settings, name)}"


def unknown_formats(settings: Settings) -> list[str]:
    named = {
        format_of(settings, name)
        for name in (*settings.benchmarks, *settings.evaluation.benchmarks)
    }
    return [unknown("benchmark", name, FORMATS) for name in sorted(named - set(FORMATS))]
