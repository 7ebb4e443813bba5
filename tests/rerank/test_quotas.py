"""A user's shares of the categories, rounded to whole items."""

import pytest

from moregin.core.targets import compute_targets
from support import cases


def shares(categories):
    """Return the shares of a user who rated one item for each letter."""
    train = [(0, item, 1) for item in range(len(categories))]
    return compute_targets(cases.dataset("A" * len(categories), categories, train)).user_shares


def test_the_error_of_a_float_does_not_decide_how_a_half_is_rounded():
    # The quotas are 7.5 and 3.5, but in floats 15 / 22 * 11 is just below 7.5.
    assert shares("x" * 15 + "y" * 7).as_quotas(11).values.tolist() == [8, 4]


def test_the_rounding_error_is_to_the_nearest_whole_item():
    # In a list of two, both 2/3 and 1/3 are nearest to 1/2.
    assert shares("xxy").rounding_errors(2) == pytest.approx([1 / 6 + 1 / 6])
