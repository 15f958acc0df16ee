"""Which models a table has, which are seeds of one run, and what each is compared with."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from metar.config import Run, Settings
from metar.files import digest


class Row(NamedTuple):
    name: str
    models: tuple[str, ...]
    """Several, for runs that differ only in their seed."""
    reference: Row | None = None
    is_one_seed_of_several: bool = False


def table2(settings: Settings) -> list[Row]:
    """Selected models and runs, each after its baseline. Ablations and controls are apart."""
    elsewhere = [
        pool
        for is_variant in (_is_ablation, _is_control)
        for pool, _ in _variants(settings, is_variant)
    ]
    groups: list[tuple[str, ...]] = [(name,) for name in settings.evaluation.models]
    for pool in _pools(settings):
        if pool not in elsewhere or pool[0].baseline:
            trained = settings.trained.items()
            groups += [(name,) for name, (run, step) in trained if run in pool and step < run.steps]
            groups.append(tuple(run.name for run in pool))
    rows: dict[str, Row] = {}
    seen = set()

    def add(models: tuple[str, ...]) -> None:
        if models not in seen:
            seen.add(models)
            baseline = _baseline(settings, models)
            if baseline:
                add(baseline)
            rows.update(
                (row.name, row)
                for row in _rows(_rows(None, baseline)[-1] if baseline else None, models)
            )

    for group in groups:
        add(group)
    return list(rows.values())


def table3(settings: Settings) -> list[Row]:
    return _beside_twins(settings, _is_ablation)


def controls(settings: Settings) -> list[Row]:
    return _beside_twins(settings, _is_control)


TABLES = {"table2": table2, "table3": table3, "controls": controls}
WHY_EMPTY = {
    "table2": "evaluation.models and training.runs are empty",
    "table3": "no two runs differ only in `dynamic_sampling`",
    "controls": "no two runs differ only in `control`",
}


def models_in(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(model for row in rows for model in row.models))


def rows_so_far(rows: list[Row], scored: Collection[str]) -> list[Row]:
    """Those whose models all have scores. A seed stands by itself until its pool is whole."""
    whole = [row for row in rows if all(model in scored for model in row.models)]
    pooled = set(models_in([row for row in whole if len(row.models) > 1]))
    names = {row.name for row in whole}
    return [
        row._replace(
            reference=row.reference if row.reference and row.reference.name in names else None,
            is_one_seed_of_several=row.is_one_seed_of_several and row.name in pooled,
        )
        for row in whole
    ]


def _is_ablation(run: Run) -> bool:
    return not run.dynamic_sampling and not run.control


def _is_control(run: Run) -> bool:
    return bool(run.control)


def _shaping(run: Run, **changes: object) -> str:
    twin = run.model_copy(update={"seed": 0, **changes})
    return digest([twin.fingerprint(), run.backbone, run.model_dump(include={"data"}), run.steps])


def _pools(settings: Settings) -> list[list[Run]]:
    pools: dict[str, list[Run]] = defaultdict(list)
    for run in settings.training.runs:
        shaping = f"{_shaping(run)} {run.baseline}"
        is_repeat = any(other.seed == run.seed for other in pools[shaping])
        pools[run.name if is_repeat else shaping].append(run)  # a repeat is no new seed
    return list(pools.values())


def _variants(
    settings: Settings, is_variant: Callable[[Run], bool]
) -> Iterator[tuple[list[Run], list[Run]]]:
    """Each pool of that kind, with the pool that it differs from in that alone."""
    pools = _pools(settings)
    for pool in (pool for pool in pools if is_variant(pool[0])):
        undone = {"control": None} if pool[0].control else {"dynamic_sampling": True}
        if twins := [other for other in pools if _shaping(other[0]) == _shaping(pool[0], **undone)]:
            yield pool, twins[0]


def _beside_twins(settings: Settings, is_variant: Callable[[Run], bool]) -> list[Row]:
    rows: list[Row] = []
    place = settings.training.runs.index
    for pool, twin in sorted(_variants(settings, is_variant), key=lambda pair: place(pair[1][0])):
        twin_rows = _of_pool(twin, None)
        rows += [*twin_rows, *_of_pool(pool, twin_rows[-1])]
    return list(dict.fromkeys(rows))


def _baseline(settings: Settings, models: tuple[str, ...]) -> tuple[str, ...] | None:
    """A run stands for all its seeds, unless it is set against one of them."""
    if not (name := settings.baseline_of(models[0])):
        return None
    pools = (tuple(run.name for run in pool) for pool in _pools(settings))
    return next((pool for pool in pools if name in pool and models[0] not in pool), (name,))


def _of_pool(pool: list[Run], reference: Row | None) -> list[Row]:
    return _rows(reference, tuple(run.name for run in pool))


def _rows(reference: Row | None, models: tuple[str, ...]) -> list[Row]:
    rows = [Row(name, (name,), reference, len(models) > 1) for name in models]
    stems = {re.sub(r"-seed-\d+$", "", name) for name in models}  # as a sweep names them
    name = f"{stems.pop() if len(stems) == 1 else models[0]} ({len(models)} seeds)"
    return [*rows, Row(name, models, reference)] if len(models) > 1 else rows
