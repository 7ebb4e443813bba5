"""Whether lists meet the user's aims, on cases that are worked by hand."""

from dataclasses import replace

import pytest

from moregin.core.targets import compute_targets
from moregin.metrics.shares import describe_aims, recount_aims
from moregin.report.aim_tables import aims_table, shares_table
from moregin.report.aims import aims_in, percent
from moregin.report.choice import Choice
from moregin.report.results import Record, Results, Row
from support import cases

FLOOR = {"attribute": "groups", "at_least": {"B": 0.2}}
ABOUT = {"label": "nDCG", "better": "higher", "aspect": "Accuracy"}


def made_up(n_lists, of_b):
    """Lists of one item, of which some are from group B and the others from A."""
    dataset = cases.dataset("AB", "XX", [(user, user % 2, 1) for user in range(n_lists)])
    return dataset, cases.lists([[int(user < of_b)] for user in range(n_lists)])


def recounted(entry, n_lists, of_b):
    dataset, lists = made_up(n_lists, of_b)
    return recount_aims(lists, compute_targets(dataset, fairness=[entry]), 1)


def exact(share):
    return {"attribute": "groups", "targets": {"A": 1 - share, "B": share}}


@pytest.mark.parametrize(
    ("entry", "n_lists", "of_b", "met"),
    [
        (FLOOR, 10_000, 2_000, True),
        (FLOOR, 10_000, 1_999, False),
        ({"attribute": "groups", "at_most": {"B": 0}}, 10_000, 1, False),
        (exact(0.25), 10, 2, True),
        (exact(0.25), 10, 1, False),
        (exact(0.25), 10_000, 2_504, True),
        (exact(0.25), 10_000, 2_506, False),
        (exact(0.0004), 10_000, 3, True),
        (exact(0.0004), 10_000, 0, False),
    ],
)
def test_bounds_hold_outright_and_targets_to_an_item_or_a_small_share(entry, n_lists, of_b, met):
    assert recounted(entry, n_lists, of_b)[0]["met"] == met


def tables(**by_model):
    """Each model gives each re-ranker's number of items from B, of ten, at each seed."""
    table, details = [], {}
    for model, by_reranker in by_model.items():
        row, n_seeds = Row("builtin", model), len(by_reranker["OR"])
        details[row] = [{"like_chance": False, "rerankers": {}} for _ in range(n_seeds)]
        for name, by_seed in by_reranker.items():
            for seed, of_b in enumerate(by_seed):
                table.append(Record("d", *row, name, str(seed), "ndcg", 0.5))
                outcome = {"facts": {}, "unlisted_users": 0, "unlabelled": {}}
                outcome["aims"] = recounted(FLOOR, 10, of_b)
                details[row][seed]["rerankers"][name] = outcome
    results = Results(
        "d", "d", table, {"ndcg": ABOUT}, accuracy="ndcg", baseline="OR", details=details
    )
    dataset, _ = made_up(10, 0)
    described = describe_aims(dataset, compute_targets(dataset, fairness=[FLOOR]), "training")
    (aim,) = aims_in(results, {"aims": described})
    verdicts = aims_table([aim], results.rows, Choice(results, results.rows, {}))
    return aim, {row[0].text: str(row[1]) for row in verdicts.rows}


def test_every_method_is_judged_by_the_users_aim_and_harm_is_named():
    aim, cells = tables(M={"OR": [1], "Good": [2], "Idle": [1], "Bad": [0]})
    assert aim.statement()[:2] == (
        "Group.",
        "The items with group “B” should get at least 20% of the listed items.",
    )
    assert cells == {
        "OR": "✗ missed (B gets 10% (aim: at least 20%))",
        "Good": "✓ met",
        "Idle": "✗ missed (B gets 10% (aim: at least 20%))",
        "Bad": "✗ missed (worse than OR; B gets 0% (aim: at least 20%))",
    }


def test_no_mean_hides_a_miss_or_a_harm_at_one_seed_of_one_model():
    aim, cells = tables(M={"OR": [2, 2, 2], "X": [9, 1, 0]}, N={"OR": [0, 0, 0], "X": [5, 5, 5]})
    assert cells["X"] == (
        "met for 1 of 2 models (missed for M at 2 of 3 seeds; worse than OR for M; B gets 0% to 10% "
        "(aim: at least 20%))"
    )
    shares = shares_table(aim, aim.results.rows[0])
    assert list(map(str, shares.rows[0]))[2:] == ["20.00%", "33.33% (missed at 2 of 3 seeds)"]
    assert "mean over seeds" in shares.note


def test_a_group_of_users_that_is_harmed_counts_though_the_worst_one_gains():
    dataset, _ = made_up(20, 0)
    dataset = replace(dataset, user_attributes={"age": ["old", "young"] * 10})
    targets = compute_targets(dataset, fairness=[FLOOR | {"within": "age"}])
    before, after = (
        recount_aims(cases.lists([[int(user in of_b)] for user in range(20)]), targets, 1)[0]
        for of_b in ({0, 2}, {0, 1})
    )
    assert before["disparities"] == pytest.approx([0, 0.2])
    assert after["disparities"] == pytest.approx([0.1, 0.1])


def test_a_share_never_prints_like_the_bound_that_it_misses():
    assert [percent(0.19996, [0.2]), percent(0.0004), percent(0.2)] == ["19.996%", "0.04%", "20%"]
