"""Which models a table has, which are seeds of one run, and what each is compared with."""

from collections import defaultdict
from collections.abc import Callable, Iterator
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
    """The selected models, then each backbone and its runs. Ablations and controls are apart."""
    rows = []
    for row in (_single(settings, name) for name in settings.evaluation.models):
        rows += [row.reference, row] if row.reference else [row]
    elsewhere = [*_variants(settings, _is_ablation), *_variants(settings, _is_control)]
    for pool in _pools(settings):
        if all(pool != variant for variant, _ in elsewhere):
            backbone = _single(settings, pool[0].backbone)
            kept = [
                n for n, (run, step) in settings.trained.items() if run in pool and step < run.steps
            ]
            rows += [
                backbone,
                *(_single(settings, name) for name in kept),
                *_of_pool(pool, backbone),
            ]
    return list({row.name: row for row in rows}.values())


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


def _is_ablation(run: Run) -> bool:
    return not run.dynamic_sampling and not run.control


def _is_control(run: Run) -> bool:
    return bool(run.control)


def _recipe(run: Run, **changes: object) -> str:
    twin = run.model_copy(update={"seed": 0, **changes})
    return digest([twin.fingerprint(), run.backbone, run.data, run.steps])


def _pools(settings: Settings) -> list[list[Run]]:
    pools: dict[str, list[Run]] = defaultdict(list)
    for run in settings.training.runs:
        is_repeat = any(other.seed == run.seed for other in pools[_recipe(run)])
        pools[run.name if is_repeat else _recipe(run)].append(run)  # a repeat is no new seed
    return list(pools.values())


def _variants(
    settings: Settings, is_variant: Callable[[Run], bool]
) -> Iterator[tuple[list[Run], list[Run]]]:
    """Each pool of that kind, with the pool that it differs from in that alone."""
    pools = _pools(settings)
    for pool in (pool for pool in pools if is_variant(pool[0])):
        undone = {"control": None} if pool[0].control else {"dynamic_sampling": True}
        if twins := [other for other in pools if _recipe(other[0]) == _recipe(pool[0], **undone)]:
            yield pool, twins[0]


def _beside_twins(settings: Settings, is_variant: Callable[[Run], bool]) -> list[Row]:
    rows: list[Row] = []
    place = settings.training.runs.index
    for pool, twin in sorted(_variants(settings, is_variant), key=lambda pair: place(pair[1][0])):
        twin_rows = _of_pool(twin, None)
        rows += [*twin_rows, *_of_pool(pool, twin_rows[-1])]
    return list(dict.fromkeys(rows))


def _single(settings: Settings, name: str) -> Row:
    backbone = settings.trained[name].run.backbone if name in settings.trained else None
    return Row(name, (name,), Row(backbone, (backbone,)) if backbone else None)


def _of_pool(pool: list[Run], reference: Row | None) -> list[Row]:
    rows = [Row(run.name, (run.name,), reference, len(pool) > 1) for run in pool]
    pooled = Row(f"{pool[0].name} ({len(pool)} seeds)", tuple(run.name for run in pool), reference)
    return [*rows, pooled] if len(pool) > 1 else rows
