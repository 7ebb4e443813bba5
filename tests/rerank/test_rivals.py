"""PMMF, FAIR and xQuAD, against literal versions and cases worked by hand. All data is made up."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import minimize

from moregin import api
from moregin.core.targets import compute_targets
from moregin.rerank import fa_ir, max_min
from support import cases, literal, literal_rivals
from support.cases import rows_of
from support.components import reranked, trained
from support.tables import ITEMS, TRAIN, table

RIVALS, SEEDS = ["PMMF", "FAIR", "xQuAD"], range(15)


def tagged_case(seed, **fairness):
    """Return a case whose first entry is on `tag`, of which an item has none, one or two."""
    dataset, candidates = cases.random_case(seed, ties=seed % 2)
    tags = np.random.default_rng(seed).permutation(["0", "0", "0", "1", "2", "0|2", "1|2", ""] * 4)
    dataset = replace(dataset, item_attributes={"tag": tags[:30].tolist()})
    labels = [{int(tag) for tag in cell.split("|") if tag} for cell in tags]
    targets = compute_targets(dataset, fairness=[{"attribute": "tag", **fairness}])
    plain = literal.Case(dataset, candidates, "first").candidates
    return dataset, candidates, targets, plain, labels


@pytest.fixture(scope="module")
def larger():
    dataset = cases.synthetic_split(users=600, items=300, ratings=15_000)
    dataset = replace(dataset, user_attributes={"side": ["l", "r", "r", ""] * 150})
    return dataset, trained(dataset, "ItemKNN")


@pytest.mark.parametrize("measure", ["visibility", "exposure"])
@pytest.mark.parametrize(
    "values", [(0.003, 0.5, 1, 0), (1, 0.2, 30, 0), (1, 0, 0.3, 0.3), (0.3, 0.8, 0, 0.1)]
)
def test_pmmf_equals_its_literal_version(measure, values):
    settings, changed = dict(zip(["lr", "momentum", "weight", "slack"], values, strict=True)), 0
    discounts = 1 / np.log2(np.arange(4) + 2) if measure == "exposure" else np.ones(4)
    for seed in SEEDS:
        dataset, candidates, targets, plain, labels = tagged_case(seed, measure=measure)
        shares = targets.fairness[0].low
        expected = literal_rivals.pmmf(plain, labels, shares, discounts / discounts.mean(), *values)
        found = reranked("PMMF", dataset, candidates, 4, targets, **settings).lists
        assert rows_of(found) == expected, seed
        changed += expected != rows_of(candidates.head(4))
    assert changed > len(SEEDS) / 2


@pytest.mark.parametrize("seed", range(6))
def test_pmmf_projects_as_a_solver_does_with_a_constraint_for_every_set_of_labels(seed):
    random = np.random.default_rng(seed)
    shares, duals = random.dirichlet([5] * 4), random.normal(-1, 3, 4)
    sets = [list(one) for size in range(1, 5) for one in combinations(range(4), size)]
    solved = minimize(
        lambda moved: ((shares * (moved - duals)) ** 2).sum(),
        np.zeros(4),
        constraints={"type": "ineq", "fun": lambda x: [shares[s] @ x[s] + 0.4 for s in sets]},
        tol=1e-12,
    )
    max_min._project(duals, shares, 0.4)
    assert duals == pytest.approx(solved.x, abs=1e-4)


@pytest.mark.parametrize(
    "entry",
    [
        {"attribute": "groups"},
        {"attribute": "groups", "measure": "exposure"},
        {"attribute": "groups", "within": "side"},
        {"attribute": "popularity"},
        {"attribute": "popularity", "at_least": {"tail": 0.3}, "at_most": {"head": 0.1}},
    ],
)
def test_pmmf_meets_its_entry_and_fair_comes_nearer(entry, larger):
    targets = compute_targets(larger[0], fairness=[entry])
    results = [reranked(method, *larger, 10, targets) for method in ("OR", "FAIR", "PMMF")]
    original, fair, pmmf = (
        np.abs(targets.fairness[0].disparities(one.lists, 10)[0]).sum(axis=1).max()
        for one in results
    )
    assert pmmf < 0.01 < original and fair < original
    assert not any("ignored" in one.facts for one in results[1:])
    if "within" in entry:
        assert rows_of(results[2].lists)[3::4] == rows_of(results[0].lists)[3::4]


@pytest.mark.parametrize(("top_n", "n_users"), [(300, 600), (60, 600), (60, 150)])
def test_pmmf_finds_a_step_that_no_other_beats_on_both_counts(top_n, n_users, larger):
    dataset, candidates = larger[0], larger[1].head(top_n).only(np.arange(n_users))
    targets = compute_targets(dataset, fairness=[{"attribute": "popularity"}])

    def run(**settings):
        result = reranked("PMMF", dataset, candidates, 10, targets, **settings)
        disparity = targets.fairness[0].summed_disparity(result.lists, 10)
        scale = [literal_rivals.scaled(own) if own else {} for own in plain]
        rows = zip(scale, rows_of(result.lists), strict=True)
        return result, disparity, sum(values[item] for values, own in rows for item in own)

    plain = literal.Case(dataset, candidates, "first").candidates
    found, disparity, score = run()
    others = {lr: run(lr=lr) for lr in (0.003, 0.03, 0.3)}
    for _, other_disparity, other_score in others.values():
        assert disparity < other_disparity + 0.0011
        assert score >= other_score or disparity < other_disparity
    assert score > 1.01 * others[0.003][2] or disparity < others[0.003][1] / 2
    assert rows_of(run(lr=found.facts["lr"])[0].lists) == rows_of(found.lists)


@pytest.mark.parametrize(("measure", "count"), [("visibility", 5), ("exposure", 4)])
def test_pmmf_spends_a_budget_in_the_unit_of_its_measure(measure, count):
    # Of ten ranks, the first three have 47% of the exposure, and the first four 56%.
    dataset = cases.dataset("A" * 10 + "B" * 11, "x" * 21, [(0, 20, 1)])
    entry = {"attribute": "groups", "measure": measure, "targets": {"A": 0.5, "B": 0.5}}
    targets = compute_targets(dataset, fairness=[entry])
    result = reranked("PMMF", dataset, cases.lists([range(20)]), 10, targets)
    assert rows_of(result.lists) == [[*range(count), *range(10, 20 - count)]]


def test_pmmf_lists_a_label_with_a_share_of_0_only_for_want_of_others():
    dataset = cases.dataset("AABBA", "xxxxx", [(0, 4, 1), (1, 4, 1)])
    targets = compute_targets(dataset, {"A": 1, "B": 0})
    result = reranked("PMMF", dataset, cases.lists([[2, 3, 1, 0], [2, 3, 0]]), 2, targets)
    assert rows_of(result.lists) == [[1, 0], [2, 0]]


@pytest.mark.parametrize("adjust", [False, True])
def test_fair_has_the_minimums_that_counting_all_rankings_gives(adjust):
    for k, p, alpha in product([1, 4, 6], [0.1, 0.35, 0.5, 0.9], [0.1, 0.25, 0.6]):
        expected = literal_rivals.fair_minimums(k, p, alpha, adjust)
        assert fa_ir.minimum_counts(k, p, alpha, adjust).tolist() == expected, (k, p, alpha)
    assert fa_ir.minimum_counts(3, 1, 0.1, adjust).tolist() == [1, 2, 3]
    assert fa_ir.minimum_counts(3, 0, 0.1, adjust).tolist() == [0, 0, 0]


def test_the_adjustment_relaxes_a_table_worked_by_hand():
    # At p = 1/2, [0, 0, 0, 1, 1, 1, 2] rejects 1/16 + 4/16 x 1/8 = 0.094 of all rankings.
    assert fa_ir.minimum_counts(7, 0.5, 0.07, False).tolist() == [0, 0, 0, 1, 1, 1, 2]
    assert fa_ir.minimum_counts(7, 0.5, 0.095, True).tolist() == [0, 0, 0, 1, 1, 1, 2]
    assert fa_ir.minimum_counts(7, 0.5, 0.07, True).tolist() == [0, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("p", [0.65, 0.85])
def test_fair_equals_its_literal_version(p):
    minimums = literal_rivals.fair_minimums(6, p, 0.1, True)
    for seed in SEEDS:
        dataset, candidates, targets, plain, labels = tagged_case(seed)
        found = reranked("FAIR", dataset, candidates, 6, targets, p=p, protected=["1"]).lists
        expected = literal_rivals.fair(plain, labels, {1}, minimums)
        assert rows_of(found) == expected != rows_of(candidates.head(6)), seed


@pytest.mark.parametrize(
    ("bounds", "protected", "expected"),
    [
        ({"targets": {"A": 0.5, "B": 0.25, "C": 0.25}}, ["B", "C"], {0, 1, 4, 5}),
        ({"at_least": {"C": 0.25}}, ["C"], {0, 1, 2, 5}),
        ({"at_most": {"A": 0.75}}, ["B", "C"], {0, 1, 2, 4}),
        ({"at_least": {"A": 0.5}}, [], {0, 1, 2, 3}),
    ],
)
def test_fair_finds_the_protected_labels_and_p_from_its_entry(bounds, protected, expected):
    dataset = cases.dataset("AAAABCBA", "x" * 8, [(0, 7, 1)])
    targets = compute_targets(dataset, fairness=[{"attribute": "groups", **bounds}])
    result = reranked("FAIR", dataset, cases.lists([range(7)]), 4, targets)
    assert result.facts["protected"] == protected and set(result.lists.items) == expected
    assert not result.facts["misses"]


def test_fair_says_when_lists_fail_its_test_and_when_it_asks_for_nothing(caplog):
    dataset = cases.dataset("AAABA", "xxxxx", [(0, 4, 1), (1, 4, 1)])
    candidates = cases.lists([[0, 1, 2, 3], [0, 1, 2]])
    result = reranked("FAIR", dataset, candidates, 2, p=0.8, protected=["B"])
    assert rows_of(result.lists) == [[0, 3], [0, 1]] and result.facts["failing_lists"] == 1
    assert "1 users have too few protected" in caplog.text and "nothing" not in caplog.text
    reranked("FAIR", dataset, candidates, 2, p=0.2, protected=["B"])
    assert "FAIR changes nothing" in caplog.text


@pytest.mark.parametrize("classes", ["two", "labels"])
@pytest.mark.parametrize("variant", ["binary", "smooth", "product"])
def test_xquad_equals_its_literal_version(variant, classes):
    for seed in SEEDS:
        dataset, candidates, targets, plain, labels = tagged_case(seed)
        if classes == "two":
            labels = [own and {2 in own} for own in labels]
        rated = [dataset.train.items[dataset.train.users == user] for user in range(12)]
        weight = [0.4, 0.7, 1][seed % 3]
        settings = {"weight": weight, "variant": variant, "classes": classes}
        settings |= {"protected": ["2"]} if classes == "two" else {}
        found = reranked("xQuAD", dataset, candidates, 5, targets, **settings).lists
        expected = literal_rivals.xquad(plain, labels, rated, 5, weight, variant)
        assert rows_of(found) == expected != rows_of(candidates.head(5)), seed


def test_xquad_on_popularity_favours_the_tail(larger):
    tail = compute_targets(larger[0], fairness=[{"attribute": "popularity"}]).fairness[0]
    result = reranked("xQuAD", *larger, 10, attribute="popularity")
    assert result.facts["protected"] == ["tail"]
    assert tail.counts(result.lists, 10)[0, 2] > 1.5 * tail.counts(larger[1].head(10), 10)[0, 2]


@pytest.mark.parametrize("method", RIVALS)
def test_the_lists_are_the_same_at_any_scale_of_scores(method, larger):
    dataset, candidates = larger
    plain, scaled = (
        reranked(method, dataset, replace(candidates, scores=scores), 5).lists
        for scores in (candidates.scores, candidates.scores.astype(float) * 2.0**900)
    )
    assert rows_of(plain) == rows_of(scaled) != rows_of(candidates.head(5))


@pytest.mark.parametrize("method", RIVALS)
def test_only_the_attribute_in_use_is_needed(method):
    candidates = table(
        "user item score", *((u, i, -n) for u in "uv" for n, i in enumerate("cezdf"))
    )
    tagged = ITEMS.assign(tag=list("ppqqppq"))

    def lists(items, **options):
        return api.rerank(TRAIN, items, candidates, method, 2, **options)

    bare = tagged[["item", "tag"]]
    for attribute in ("tag", "popularity"):
        expected = lists(tagged, fairness=[{"attribute": attribute}])
        assert lists(bare, fairness=[{"attribute": attribute}]).equals(expected)
        assert lists(bare, settings={"attribute": attribute}).equals(expected)
    assert lists(tagged.drop(columns="categories")).equals(lists(tagged))
    with pytest.raises(api.InputError, match=f"'groups'.*{method}"):
        lists(bare)
    with pytest.raises(api.InputError, match="'tags'"):
        lists(tagged, settings={"attribute": "tags"})


@pytest.mark.parametrize("method", ["FAIR", "xQuAD"])
def test_an_unknown_protected_label_is_refused(method):
    dataset, candidates = cases.random_case(0)
    with pytest.raises(api.InputError, match="protected: unknown label .* did you mean 'tail'"):
        reranked(method, dataset, candidates, 3, attribute="popularity", protected=["tial"])


def test_xquad_refuses_protected_labels_where_each_label_is_a_class():
    with pytest.raises(api.InputError, match="protected: under `classes: labels`"):
        reranked("xQuAD", *cases.random_case(0), 3, classes="labels", protected=["0"])
