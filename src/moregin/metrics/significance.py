"""A paired test of two methods over users, and the correction for many tests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from moregin.core.types import Array

LEVEL = 0.05  # The significance level, alpha.
ROUNDING = 1e-12  # Two values are equal if they differ by less than this part of their size.


@dataclass(frozen=True)
class PairedTest:
    """The result of one paired t-test, with no correction for other tests.

    Attributes:
        users: How many users have a value under both methods.
        difference: The mean over those users of the first value minus the second.
        low: The lower end of the 95% confidence interval of the difference.
        high: The upper end of that interval.
        p: The two-sided p-value.
    """

    users: int
    difference: float
    low: float
    high: float
    p: float


def paired_t_test(first: Array, second: Array) -> PairedTest:
    """Test whether the mean of `first - second` differs from 0, with a two-sided paired t-test.

    Each array has one value for each user. A user with NaN in either is left out.
    """
    # A sum over the same items in another order differs in its last digits, and a t-test has no scale.
    differences = np.where(np.isclose(first, second, ROUNDING, 0), 0, first - second)
    differences = differences[~np.isnan(differences)]
    n, mean = len(differences), float(differences.mean())
    if n < 2:
        return PairedTest(n, mean, -np.inf, np.inf, 1.0)
    standard_error = float(differences.std(ddof=1)) / n**0.5
    if standard_error == 0:
        return PairedTest(n, mean, mean, mean, float(mean == 0))
    margin = float(stdtrit(n - 1, 1 - LEVEL / 2)) * standard_error
    return PairedTest(
        n, mean, mean - margin, mean + margin, float(2 * stdtr(n - 1, -abs(mean) / standard_error))
    )


def holm(p_values: list[float]) -> list[float]:
    """Return the p-values, in their given order, adjusted by Holm's step-down method.

    It comes from Holm (1979), "A Simple Sequentially Rejective Multiple Test Procedure".
    """
    order = np.argsort(p_values)
    scaled = np.array(p_values)[order] * np.arange(len(p_values), 0, -1)
    corrected = np.empty(len(p_values))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.tolist()
