from dataclasses import replace

import pytest

from moregin.paper import answer, caveats, claims, epochs
from moregin.paper.cells import with_printed_cells
from moregin.paper.claims import verdicts
from moregin.report.page import Section
from moregin.report.results import Record, Results
from moregin.report.tables import metric_table
from moregin.report.text_tables import TextTable, markdown


def results(*seeds, model="ItemKNN", replay=True, departures=()):
    """Each seed maps re-rankers to their metrics."""
    table = [
        Record("movies", "builtin", model, reranker, str(seed), metric, value)
        for seed, values in enumerate(seeds, 42)
        for reranker, metrics in values.items()
        for metric, value in metrics.items()
    ]
    metrics = {record.metric: {"title": record.metric, "better": None} for record in table}
    paper = {"concerned": True, "cells": "movies", "departures": departures}
    return Results("movies", "movies", table, metrics, paper=paper, replay=replay)


def comparison(ours):
    (found,) = with_printed_cells(ours).comparisons.values()
    return found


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
    ours = results(*({"OR": {"delta_total": value}} for value in values))
    assert comparison(ours).verdict == verdict


def test_a_comparison_with_the_songs_cells_is_called_unverified():
    ours = results({"OR": {"delta_total": 0.1}})
    assert not with_printed_cells(ours).caveat
    ours.paper["cells"] = "songs"
    assert "unverified" in with_printed_cells(ours).caveat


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


def test_a_model_like_chance_neither_supports_nor_refutes_a_claim_on_accuracy():
    def model(name, kept):
        values = {"OR": {"ndcg": 1, "ndcg_list": 1}, "MOReGIn": {"delta_total": 0} | kept}
        return results(values, model=name)

    good = model("ItemKNN", {"ndcg": 0.8, "ndcg_list": 1})
    chance = model("SVDpp", {"ndcg": 2.8, "ndcg_list": 0.5})
    details = {good.rows[0]: [{"like_chance": False}], chance.rows[0]: [{"like_chance": True}]}
    fair, _, own_order, usual, _ = verdicts(
        replace(good, table=[*good.table, *chance.table], details=details)
    )
    assert list(fair.models) == ["ItemKNN", "SVDpp"]
    assert (own_order.outcome, own_order.uncounted) == ("holds", {"SVDpp": (False, "50.0%")})
    assert usual.evidence == "True for no model, at one seed."


def test_the_answer_counts_the_printed_cells_and_their_causes():
    ours = results({"OR": {"delta_total": 0.0431}, "CL": {"delta_total": 0.9}})
    ours = replace(with_printed_cells(ours), paper=ours.paper | {"concerned": True}, replay=True)
    cells, why = answer.findings(Section(ours, {}, [], []), None)
    assert cells.text == (
        "Of 2 cells, 1 matched to the last digit, 0 came near, and 1 differed. Before re-ranking, "
        "every cell of ItemKNN matches."
    )
    assert why.text == "For 1 (all in CL), we know no cause."


def test_a_claim_that_all_genres_turn_says_so_in_the_answer_and_beside_its_verdict():
    def run(kept):
        original = {"ndcg_list": 1, "ndcg": 1, "delta_exposure": 0}
        ours = results({"OR": original, "MOReGIn": original | {"delta_total": 0} | kept})
        paper = ours.paper | {"concerned": True, "cells": None, "summary": ""}
        return replace(ours, paper=paper, details={ours.rows[0]: []}, replay=False)

    first, turned = run({"ndcg_list": 0.99}), run({"ndcg_list": 0.7})
    section = Section(
        first, {"notes": {}, "items": 9, "items_with_uncounted_categories": 4}, [], []
    )
    held, other, *_ = answer.on_claims(section, turned)
    assert held.lead.endswith("counting only an item's first genre.")
    assert other.lead == "With all genres counted, 1 of the claims fails."
    assert other.text == (
        "The claim that MOReGIn loses little accuracy by the paper's own measure is true for no model."
    )
    fair, _, cheap, *_ = verdicts(first)
    assert not list(caveats.verdict_caveats(fair, section, turned))
    caveat = next(caveats.verdict_caveats(cheap, section, turned))
    assert "true for no model" in caveat.lead and "ItemKNN 70.0%" in caveat.text
    assert "does not change" in answer.on_claims(section, first)[1].lead


def test_what_another_seed_changes_is_not_put_down_to_the_genres():
    def seed(kept):
        return {"OR": {"ndcg_list": 1}, "MOReGIn": {"ndcg_list": kept}}

    two_seeds = results(seed(0.92), seed(1))
    assert claims.verdict_on(claims.CHEAP, two_seeds).outcome == "holds"
    assert not caveats.turned_by_all_genres(two_seeds, results(seed(0.92)), claims.CHEAP)
    assert caveats.turned_by_all_genres(two_seeds, results(seed(0.99)), claims.CHEAP)


def test_a_claim_that_the_replays_own_numbers_break_is_stated_beside_them():
    values = {"OR": {"ndcg_list": 0.5}, "MOReGIn": {"ndcg_list": 0.46, "delta_total": 0.0001}}
    replay = with_printed_cells(results(values))
    sentence = "costs little of the paper's nDCG is false here for ItemKNN (92.0%)."
    assert list(replay.remarks) == ["ndcg_list"]
    assert sentence in metric_table(replay, "ndcg_list").note
    last = answer.findings(Section(replay, {}, [], []), None)[-1]
    assert last.lead.endswith("break 1 of the paper's claims.") and sentence in last.text
    assert not with_printed_cells(results(values, replay=False)).remarks


def test_markdown_keeps_text_as_text():
    assert r"| a\|b \<i\> \*c\* x_y |" in markdown(
        TextTable("t", "n", ["h"], [["a|b <i>\n*c* x_y"]])
    )


@pytest.mark.parametrize(
    ("reranker", "about", "cause"),
    [
        ("OR", {}, "unexplained: We know no cause"),
        ("CL", {}, "unexplained: "),
        ("PF", {}, "another order of swaps: "),
        ("PF", {"replay": False}, "shifted continents: "),
        ("OR", {"model": "UserKNN"}, "tied scores: "),
        ("OR", {"model": "BPRMF", "replay": False}, "best epoch: "),
        ("OR", {"model": "BPRMF", "departures": [("BPRMF", "lr is 1")]}, "another experiment: "),
        ("OR", {"model": "UserKNN", "departures": [("BPRMF", "lr is 1")]}, "tied scores: "),
    ],
)
def test_a_cause_is_given_only_where_it_applies(reranker, about, cause):
    assert comparison(results({reranker: {"delta_genre": 0.9}}, **about)).cause.startswith(cause)


def test_a_table_has_the_printed_cell_the_verdict_and_the_cause():
    ours = results({"OR": {"delta_total": 0.0431}, "CL": {"delta_total": 0.9}})
    table = metric_table(with_printed_cells(ours), "delta_total")
    assert table.rows[1:] == [
        ["", "paper", "0.0431", "0.0418"],
        ["", "verdict", "exact", "differs (1)"],
    ]
    assert "\n1. unexplained: " in markdown(table)


def test_the_best_epoch_is_marked_beside_the_one_used():
    case = {"title": "t", "model": "BPRMF", "paper": "movies", "used": 3, "k": 10, "seed": 42}
    case |= {"protocol": "paper", "metrics": [{"name": "ndcg", "settings": {"gain": "elliot"}}]}
    by_epoch = [dict.fromkeys(epochs.SHOWN, 1 - ndcg) | {"ndcg": ndcg} for ndcg in (0.1, 0.3, 0.2)]
    table = epochs.epoch_table(case, by_epoch)
    assert [row[1] for row in table.rows[:3]] == ["", "best", "used"]
    assert table.rows[3] == ["paper", "", "", "0.0539", "0.2892", "0.3204"]
    assert "under the paper protocol. The gain of nDCG is Elliot's" in table.note
