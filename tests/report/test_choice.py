"""The comparison of re-rankers, on values that are worked by hand."""

import pytest

from moregin.report.choice import Choice
from moregin.report.downloads import file_name
from moregin.report.results import Record, Results, Row


def made_up_choice(*by_model, label="nDCG", better="higher", aspect="Accuracy"):
    """Each model has OR's value, X's value, and the corrected p of their difference."""
    rows = [Row("builtin", f"M{at}") for at in range(len(by_model))]
    table, tests = [], {}
    for row, (before, after, p) in zip(rows, by_model, strict=True):
        table += [Record("d", *row, "OR", "1", "ndcg", before)]
        table += [Record("d", *row, "X", "1", "ndcg", after)]
        tests[row, "X", "OR", "ndcg"] = {"difference": after - before, "p_holm": p}
    about = {"label": label, "better": better, "aspect": aspect}
    details = {row: [] for row in rows}
    results = Results(
        "d", "d", table, {"ndcg": about}, accuracy="ndcg", baseline="OR", details=details
    )
    return Choice(results, rows, tests)


def remarks(*by_model, **about):
    return made_up_choice(*by_model, **about).cell("X", "ndcg").remarks


def test_a_significant_change_the_other_way_is_no_support_for_the_mean():
    choice = made_up_choice((1, 0.5, 0), (1, 0.9, 0.5), (1, 1.1, 0))
    expected = ["-16.7%, worse", "significant for 1 of 3 models", "better for M2 (+10.0%)"]
    assert choice.cell("X", "ndcg").remarks == expected
    assert all(text in str(choice.table().as_text(choice.results).rows) for text in expected)


def test_a_model_that_is_worse_off_is_named_where_the_mean_hides_it():
    assert remarks((1, 1.5, 1), (1, 0.9, 1))[::2] == ["+20.0%", "worse for M1 (-10.0%)"]


def test_a_rise_from_zero_has_no_per_cent_but_has_a_direction():
    assert remarks((0, 0.3, 0), (0, 0.4, 0)) == ["significant for both models"]


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [(0.001551, 0.001549, False), (0.00104, 0.00096, True), (0.00004, 0.00001, False)],
)
def test_worse_is_by_the_true_change_if_it_is_large_enough_to_print(before, after, worse):
    assert made_up_choice((before, after, 1)).is_worse("X", "ndcg") == worse


@pytest.mark.parametrize(("after", "change"), [(0.3, "-25.0%"), (0.5, "+25.0%, worse")])
def test_a_rise_is_worse_where_lower_is_better(after, change):
    assert remarks((0.4, after, 0.01), better="lower") == [change, "significant, p = 0.010"]


def test_downloads_of_other_tables_have_other_names():
    names = [
        file_name(f"{start} by {end}") for start in ("a", "a" * 99) for end in ("性别", "年龄")
    ]
    assert len(set(names)) == 4 and names == list(map(file_name, names))
