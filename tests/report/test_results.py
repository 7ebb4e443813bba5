"""What captions say of gaps in the lists, the paired tests, and means over seeds."""

import numpy as np
import pytest
from scipy import stats

from moregin.files.output import write_columns
from moregin.metrics.user_groups import by_user_group
from moregin.report.per_user import paired_tests
from moregin.report.results import Record, Results, Row
from moregin.report.user_groups import COLUMNS, UserGroups

ROW = Row("builtin", "M")


def note(*by_seed):
    """Each seed has X's unlisted users and its share of items without a group. The model has 10%."""
    runs = [
        {"like_chance": False, "training": {}, "unlabelled": {"groups": 0.1}}
        | {
            "rerankers": {
                "X": {"facts": {}, "unlisted_users": users, "unlabelled": {"groups": share}}
            }
        }
        for users, share in by_seed
    ]
    table = [Record("d", *ROW, "X", str(seed), "ndcg", 0.5) for seed in range(len(runs))]
    return Results("d", "d", table, {}, details={ROW: runs}).method_note()


def test_missing_lists_are_stated_at_whichever_seed():
    assert "For M, X has no list for 1 tested user, which counts as the worst" in note((1, 0.1))
    assert "no list for up to 3 tested users" in note((0, 0.1), (3, 0.1))


def test_only_many_more_unlabelled_items_than_the_models_are_stated():
    sentence = (
        "For M, X fills 16% of its places with items that count for none of the groups, where the "
        "model has 10%."
    )
    assert sentence in note((0, 0.16)) and sentence in note((0, 0.1), (0, 0.22))
    assert "For M" not in note((0, 0.14)) + note((0, 0.0))


def test_an_experiments_tests_are_corrected_together_by_holm(tmp_path):
    base, noise = np.random.default_rng(0).random((2, 30))
    values = {"OR": base, "A": base + noise - 0.3, "B": base + noise - 0.4}
    write_columns(path := tmp_path / "users.parquet", {"m": np.concatenate([*values.values()])})
    table = [Record("d", *ROW, name, "1", "m", users.mean()) for name, users in values.items()]
    details = {ROW: [{"per_user": path, "rerankers": values}]}
    results = Results("d", "d", table, {"m": {}}, pairs=[("A", "OR"), ("B", "OR")], details=details)
    smaller, larger = (stats.ttest_rel(values[name], base).pvalue for name in "AB")
    *tests, other = paired_tests(results)
    assert (other["reranker"], other["against"], other["in_table"]) == ("B", "A", False)
    assert [test["p"] for test in tests] == pytest.approx([smaller, larger])
    assert [test["p_holm"] for test in tests] == pytest.approx([2 * smaller, larger])


def test_what_a_table_leaves_out_is_no_part_of_holms_family(tmp_path):
    base, noise = np.random.default_rng(0).random((2, 30))
    values = {"OR": base, "A": base + noise - 0.3, "B": base + noise - 0.4}
    columns = dict.fromkeys("mn", np.concatenate([*values.values()]))
    write_columns(path := tmp_path / "users.parquet", columns)
    rows = [ROW, Row("builtin", "Other")]
    table = [Record("d", *row, name, "1", "m", 0) for row in rows for name in values]
    details = {row: [{"per_user": path, "rerankers": values}] for row in rows}
    layout = {"metrics": ["n"], "models": ["M"], "rerankers": ["B", "OR"]}
    about = {"pairs": [("A", "OR"), ("B", "OR")], "details": details, "layout": layout}
    tests = paired_tests(Results("d", "d", table, {"m": {}, "n": {}}, **about))
    (test,) = (test for test in tests if test["in_table"])
    assert test["p_holm"] == pytest.approx(stats.ttest_rel(values["B"], base).pvalue)
    # Of all twelve tests, the four of B against A have the smallest p, and A against OR the next.
    assert len(tests) == 12 and tests[0]["reranker"] == "A"
    assert tests[0]["p_holm"] == pytest.approx(8 * stats.ttest_rel(values["A"], base).pvalue)


def test_a_paired_test_takes_each_users_mean_over_seeds(tmp_path):
    # At each seed, A's three users come before OR's. The means are 2, 4, 9 and 1, 2, 3.
    by_seed = {"1": [1, 6, 8, 0, 3, 3], "2": [3, 2, 10, 2, 1, 3]}
    runs = [{"per_user": tmp_path / f"{seed}.parquet", "rerankers": ["A", "OR"]} for seed in "12"]
    for run, values in zip(runs, by_seed.values(), strict=True):
        write_columns(run["per_user"], {"m": np.array(values, float)})
    table = [Record("d", *ROW, name, seed, "m", 0) for name in ("A", "OR") for seed in by_seed]
    results = Results("d", "d", table, {"m": {}}, pairs=[("A", "OR")], details={ROW: runs})
    (test,) = paired_tests(results)
    expected = 3, 3, stats.ttest_rel([2, 4, 9], [1, 2, 3]).pvalue
    assert (test["users"], test["difference"], test["p"]) == pytest.approx(expected)


def test_a_group_of_users_has_its_mean_over_seeds_and_the_gap_is_between_those_means():
    def run(**values):
        about = {"metric": "m", "attribute": "age", "users": 5, "standard_error": 0}
        means = [about | {"group": group, "value": value} for group, value in values.items()]
        return {"rerankers": {"X": {"user_groups": means}}}

    runs = [run(young=0.1, old=0.5), run(young=0.2, old=0.5), run(young=0.9, old=0.8)]
    table = [Record("d", *ROW, "X", seed, "m", 0) for seed in "123"]
    rows = UserGroups(Results("d", "d", table, {"m": {}}, details={ROW: runs})).rows()
    found = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    assert {row["group"]: row["value"] for row in found} == pytest.approx(
        {"young": 0.4, "old": 0.6}
    )
    assert [row["gap"] for row in found] == pytest.approx([0.2, 0.2])


def groups_of(values, codes):
    groupings = {"age": (("1", "18", "25"), codes)}
    outcome = {"facts": {}, "unlisted_users": 0, "unlabelled": {}}
    outcome["user_groups"] = by_user_group(groupings, {"m": values}, with_errors=True)
    details = {ROW: [{"like_chance": False, "rerankers": {"X": outcome}}]}
    about = {"accuracy": "m", "details": details, "user_codes": {"age": {"1": "under 18"}}}
    table = [Record("d", *ROW, "X", "1", "m", 0)]
    return UserGroups(Results("d", "d", table, {"m": {"label": "m"}}, **about))


def test_a_group_has_scipys_interval_and_a_handful_of_users_is_in_no_gap():
    codes = np.repeat([0, 1, 2], [40, 60, 5])
    values = np.random.default_rng(0).normal(np.array([1, 0, 9])[codes])
    groups, young = groups_of(values, codes), values[:40]
    first, _, handful = groups.group_tables()[0].rows
    low, high = stats.ttest_1samp(young, 0).confidence_interval()
    assert first[0].text == "under 18, for M" and first[2].remarks == [f"{low:.4f} to {high:.4f}"]
    assert handful[2].remarks == ["too few users"]
    ((_, gap),) = groups.gap_tables()[0].rows
    assert gap.text == f"{young.mean() - values[40:100].mean():.4f}"
    assert gap.remarks[1] == "under 18 above 18"


def test_groups_that_do_not_differ_are_seldom_said_to():
    rng, codes = np.random.default_rng(0), np.repeat([0, 1, 2], 40)
    gaps = [groups_of(rng.normal(size=120), codes).gap_tables()[0].rows[0][1] for _ in range(400)]
    assert 0.01 < np.mean([gap.remarks[1] != "may be noise" for gap in gaps]) < 0.06
