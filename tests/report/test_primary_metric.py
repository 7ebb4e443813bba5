"""A made-up run that is led by miscalibration, and the paper's data under `standard`."""

import pytest

from support.made_up_run import FILES, RERANKERS, downloads_in, words_in, write_reports
from support.workflow import read_rows

pytestmark = pytest.mark.slow

LED = {"primary_metric": "user_miscalibration", "unshown_metrics": ["ndcg", "delta_total"]}
LED["table"] = {"models": ["ItemKNN"], "rerankers": ["OR", "Joint", "Tuned"]}
STANDARD = {"paper": "movies", "unshown_metrics": ["ndcg_list", "delta_exposure"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_reports(
        folder := tmp_path_factory.mktemp("run"),
        datasets={"own": FILES | LED, "printed": FILES | STANDARD},
        rerankers=RERANKERS[:6],
        settings={"Tuned": {"use": "CL"}},
    )
    return folder


def test_the_primary_metric_leads_the_comparison(folder):
    table = downloads_in(folder / "own.html")["own-choice.md"].decode()
    assert table.splitlines()[6].startswith("| User miscalibration |")
    assert "ΔTotal" not in table


def test_the_page_keeps_every_value_and_says_which_tests_are_the_tables(folder):
    files = downloads_in(folder / "own.html")
    assert b"MOReGIn" in files["own-choice-ItemKNN.md"]
    note = b"the 9 tests that the table of results marks, and for any other pair all 135."
    assert note in files["own-tests-user_miscalibration.md"]
    assert len([row for row in read_rows(folder / "tests.csv") if row["dataset"] == "own"]) == 9


def test_the_cost_includes_an_accuracy_where_the_primary_metric_is_none(folder):
    header = downloads_in(folder / "own.html")["own-aims.csv"].decode().splitlines()[0]
    assert "User miscalibration ↓" in header and "nDCG" in header


def test_a_trade_off_names_a_primary_metric_that_is_no_accuracy(folder):
    assert "User miscalibration against ΔTotal; up and" in words_in(folder / "own.html")
    assert read_rows(folder / "figures/own/trade_off_fairness.csv")[0]["user_miscalibration"]
    assert "Accuracy against each user's miscalibration" in words_in(folder / "own.html")
    assert {"ndcg", "user_miscalibration"} < read_rows(folder / "figures/own/trade_off.csv")[
        0
    ].keys()


def test_the_papers_claims_are_judged_under_the_standard_protocol_and_say_so(folder):
    words = words_in(folder / "both.html")
    answer = words.partition("The claims: ")[0].rpartition("paper's 3 claims")[2]
    assert "under the standard protocol. The gain of nDCG is the rating." in answer
    assert "category_counting is split" in answer and "first genre" not in answer
    assert words.count("Rule: ") == 5
