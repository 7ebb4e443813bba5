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
    about = {"label": label, "better": better, "aspect": aspect, "remarked_on": True}
    details = {row: [] for row in rows}
    results = Results(
        "d", "d", table, {"ndcg": about}, accuracy="ndcg", baseline="OR", details=details
    )
    return Choice(results, rows, tests)


def test_a_significant_change_the_other_way_is_no_support_for_the_mean():
    (found,) = made_up_choice((1, 0.5, 0), (1, 0.9, 0.5), (1, 1.1, 0)).findings()
    assert (
        "16.7% of OR's nDCG (significant for 1 of 3 models, and the other way for 1)" in found.text
    )


def test_a_rise_from_zero_has_no_per_cent_but_has_a_direction():
    *_, (_, _, cell) = made_up_choice((0, 0.3, 0), (0, 0.4, 0)).table().rows
    assert cell.remarks == ["significant 2/2"] and cell.brief == "2/2"


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [(0.001551, 0.001549, False), (0.00104, 0.00096, True), (0.00004, 0.00001, False)],
)
def test_worse_is_by_the_true_change_if_it_is_large_enough_to_print(before, after, worse):
    assert made_up_choice((before, after, 1)).is_worse("X", "ndcg") == worse


def test_a_reranker_that_changes_nothing_gets_no_praise():
    (found,) = made_up_choice((0.2, 0.2, 1)).findings()
    assert found.text == "equals OR on every metric."


@pytest.mark.parametrize(
    ("after", "text"),
    [
        (0.3, "removes 25.0% of OR's error (significant, p = 0.010). No other is better on error."),
        (0.5, "adds 25.0% of OR's error (significant, p = 0.010)."),
    ],
)
def test_a_primary_metric_for_which_lower_is_better_is_spoken_of_once(after, text):
    choice = made_up_choice((0.4, after, 0.01), label="error", better="lower", aspect="Calibration")
    assert choice.findings()[0].text == text
    assert choice.is_worse("X", "ndcg") == (after > 0.4)


def test_downloads_of_other_tables_have_other_names():
    names = [
        file_name(f"{start} by {end}") for start in ("a", "a" * 99) for end in ("性别", "年龄")
    ]
    assert len(set(names)) == 4 and names == list(map(file_name, names))
