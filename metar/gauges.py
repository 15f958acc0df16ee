"""How far this process's job has come. The job leaves these where `metar status` reads them."""

import msgspec


class Gauge(msgspec.Struct, frozen=True):
    title: str
    done: int
    total: int | None
    unit: str
    seconds_left: float | None = None
    note: str = ""
    accuracy: float | None = None
    """Of a training run's latest step."""
    held_out: list[tuple[int, float]] = []
    """Each step at which a training run was tested, and its accuracy there."""


_shown: dict[str, Gauge] = {}


def show(gauge: Gauge) -> None:
    _shown[gauge.title] = gauge


def retire(title: str) -> None:
    """The first gauge is the job's own, and stays as its summary. Later ones are of its parts."""
    if title != next(iter(_shown), title):
        _shown.pop(title, None)


def shown() -> list[Gauge]:
    return list(_shown.copy().values())
