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


def test_the_page_keeps_every_value_and_has_only_the_tables_tests(folder):
    files = downloads_in(folder / "own.html")
    assert (
        b"MOReGIn" in files["own-choice-ItemKNN.md"]
        and b"table's 9 tests" in files["own-choice.md"]
    )
    assert b"p = " not in files["own-choice-BPRMF.md"] + files["own-choice.md"]
    answer = words_in(folder / "own.html").partition("Contents")[0]
    assert "of OR's user miscalibration" in answer
    assert "significant" not in answer, "one model's test is no test of the mean over two"


def test_a_trade_off_names_a_primary_metric_that_is_no_accuracy(folder):
    assert "User miscalibration against ΔTotal; up and" in words_in(folder / "own.html")
    assert read_rows(folder / "figures/own/trade_off_fairness.csv")[0]["user_miscalibration"]
    assert "Accuracy against each user's miscalibration" in words_in(folder / "own.html")
    assert {"ndcg", "user_miscalibration"} < read_rows(folder / "figures/own/trade_off.csv")[
        0
    ].keys()


def test_the_papers_claims_are_judged_under_the_standard_protocol_and_say_so(folder):
    words = words_in(folder / "both.html")
    answer = words.partition("Contents")[0].partition("paper's 3 claims")[2]
    assert "under the standard protocol. The gain of nDCG is the rating." in answer
    assert "category_counting is split" in answer and "first genre" not in answer
    assert words.count("Rule: ") == 5
