"""Intervals and tests, with the question as the unit (Miller 2024, arXiv:2411.00640).

Repeats of a question are not independent, so each question counts once, with its mean. A score is
the plain mean over one or more benchmarks. Where a run has several seeds, seeds and questions are
two crossed samples, and both add to the error.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CONFIDENCE = 0.95


class Sample(NamedTuple):
    """One benchmark."""

    means: NDArray[np.float64]
    """The share right, with a row for each seed and a column for each question."""
    repeats: int


class Estimate(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


class _Variance(NamedTuple):
    size: float
    uncertainty: float
    """Satterthwaite's term: a mean square, squared, over its degrees of freedom."""


def score(samples: Sequence[Sample]) -> Estimate:
    """Wilson's interval at the effective sample size, which stays sound near 0% and 100%."""
    columns = [sample.means.mean(axis=0) for sample in samples]
    share = float(np.mean([column.mean() for column in columns]))
    if min(map(len, columns)) < 2:
        return Estimate(share)
    variance, freedom = _total([*_between_questions(columns, samples), _between_seeds(samples)])
    questions = len(samples) ** 2 / sum(1 / len(column) for column in columns)
    count = share * (1 - share) / variance if 0 < share < 1 else questions
    ratio = _critical(freedom) ** 2 / count
    centre = (share + ratio / 2) / (1 + ratio)
    reach = math.sqrt(ratio * share * (1 - share) + ratio**2 / 4) / (1 + ratio)
    return Estimate(share, max(0.0, centre - reach), min(1.0, centre + reach))


def difference(samples: Sequence[Sample], references: Sequence[Sample]) -> Estimate:
    """A paired t-test. Both have the same questions in the same order."""
    from scipy.special import stdtr  # a slow import, which those who only read tables do without

    pairs = zip(samples, references, strict=True)
    columns = [one.means.mean(axis=0) - other.means.mean(axis=0) for one, other in pairs]
    delta = float(np.mean([column.mean() for column in columns]))
    if min(map(len, columns)) < 2:
        return Estimate(delta)
    parts = [
        *_between_questions(columns, samples),
        _between_seeds(samples),
        _between_seeds(references),
    ]
    variance, freedom = _total(parts)
    error = math.sqrt(variance)
    reach = _critical(freedom) * error
    p_value = float(2 * stdtr(freedom, -abs(delta) / error))
    return Estimate(delta, max(-1.0, delta - reach), min(1.0, delta + reach), p_value)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them all is the stated one."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in corrected]


def _between_questions(
    columns: Sequence[NDArray[np.float64]], samples: Sequence[Sample]
) -> list[_Variance]:
    parts = []
    for column, sample in zip(columns, samples, strict=True):
        # Questions that all came out alike prove no more than if one response had differed.
        spread = max(float(column.var(ddof=1)), 1 / (len(column) * sample.repeats**2))
        size = spread / len(column) / len(columns) ** 2
        parts.append(_Variance(size, size**2 / (len(column) - 1)))
    return parts


def _between_seeds(samples: Sequence[Sample]) -> _Variance:
    """The seeds' spread, less the sampling noise that the questions' spread holds already."""
    seeds = len(samples[0].means)
    if seeds < 2:
        return _Variance(0, 0)
    spread = float(np.mean([sample.means.mean(axis=1) for sample in samples], axis=0).var(ddof=1))
    noise = (
        sum(
            (sample.means - sample.means.mean(axis=0)).var(axis=1, ddof=1).sum()
            / (seeds - 1)
            / sample.means.shape[1]
            for sample in samples
        )
        / len(samples) ** 2
    )
    return _Variance(max(0.0, spread - float(noise)) / seeds, (spread / seeds) ** 2 / (seeds - 1))


def _total(parts: Sequence[_Variance]) -> tuple[float, float]:
    variance = sum(part.size for part in parts)
    return variance, max(1.0, variance**2 / sum(part.uncertainty for part in parts))


def _critical(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
