"""Paired tests over users."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from moregin.core import Array

LEVEL = 0.05


@dataclass(frozen=True)
class PairedTest:
    users: int
    difference: float
    low: float  # the 95% confidence interval, not corrected for other tests
    high: float
    p: float


def paired_t_test(one: Array, other: Array) -> PairedTest:
    """Two-sided, of one minus other, over the users that both measure."""
    differences = (one - other)[~np.isnan(one - other)]
    n, mean = len(differences), float(differences.mean())
    if n < 2:
        return PairedTest(n, mean, -np.inf, np.inf, 1.0)
    error = float(differences.std(ddof=1)) / n**0.5
    if error == 0:
        return PairedTest(n, mean, mean, mean, float(mean == 0))
    reach = float(stdtrit(n - 1, 1 - LEVEL / 2)) * error
    return PairedTest(
        n, mean, mean - reach, mean + reach, float(2 * stdtr(n - 1, -abs(mean) / error))
    )


def holm(p_values: list[float]) -> list[float]:
    """Holm's (1979) step-down correction."""
    order = np.argsort(p_values)
    scaled = np.array(p_values)[order] * np.arange(len(p_values), 0, -1)
    corrected = np.empty(len(p_values))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.tolist()
