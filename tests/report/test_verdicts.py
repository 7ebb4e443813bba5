import pytest

from moregin.report.claims import verdicts
from moregin.report.paper import compare
from moregin.report.results import Results, Row
from moregin.report.sheets import Sheet, markdown

ROW = Row("builtin", "ItemKNN")


def results(*seeds):
    """Each seed maps re-rankers to their metrics."""
    runs = [
        {"seed": str(n), "rerankers": {name: {"metrics": own} for name, own in seed.items()}}
        for n, seed in enumerate(seeds)
    ]
    return Results("movies", "movies", {ROW: runs}, "movies")


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([0.04312], "exact"),
        ([0.047], "near"),
        ([0.048], "differs"),
        ([0.05, 0.07], "near"),
        ([0.059, 0.061], "differs"),
    ],
)
def test_a_cell_beside_the_printed_0_0431(values, verdict):
    own = results(*({"OR": {"delta_total": value}} for value in values))
    assert compare(own, ROW, "OR", "delta_total").verdict == verdict


def test_claims_hold_fail_or_are_not_tested():
    def seed(ndcg_list):
        return {
            "OR": {"ndcg": 0.1, "ndcg_list": 0.3},
            "MOReGIn": {"delta_total": 4e-5, "ndcg": 0.08, "ndcg_list": ndcg_list},
        }

    found = verdicts(results(seed(0.3), seed(0.28)))
    assert [verdict.outcome for verdict in found] == [
        "holds",
        "not tested",
        "holds",
        "fails",
        "not tested",
    ]
    assert "same verdict at 1 of 2 seeds" in found[2].evidence


def test_markdown_keeps_text_as_text():
    assert r"| a\|b \<i\> \*c\* x_y |" in markdown(Sheet("t", "n", ["h"], [["a|b <i>\n*c* x_y"]]))
