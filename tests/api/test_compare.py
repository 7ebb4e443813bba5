"""Per-user values and paired tests, beside SciPy's. tests/workflow sets them beside a run."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from moregin import api
from moregin.datasets import synthetic


@pytest.fixture(scope="module")
def tables():
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(60, 80, 1200)))
    return *api.split(ratings), items


@pytest.fixture(scope="module")
def lists(tables):
    """One method skips a user, and another lists one who has no ratings."""
    train, _, items = tables
    popular = api.recommend(train, items, "MostPop", 30)
    stranger = popular.query("user == 1").assign(user=999)
    return {
        "Later": popular.query("rank > 5 and user > 1").drop(columns="rank"),
        "OR": popular,
        "Reversed": pd.concat([popular, stranger]).assign(rank=lambda rows: 31 - rows["rank"]),
    }


def test_a_metric_is_the_mean_of_its_users_values(tables, lists):
    train, test, items = tables
    given = train, test.query("user != 2"), items, lists["OR"]
    per_user = api.evaluate(*given, metrics="recall@5", per_user=True)
    assert list(per_user) == ["user", "metric", "value"] and per_user["value"].notna().all()
    assert 2 not in per_user.query("metric == 'ndcg'")["user"].tolist()
    means = per_user.groupby("metric")["value"].mean()
    assert set(means.index) == {"ndcg", "ndcg_list", "user_miscalibration", "recall@5"}
    overall = api.evaluate(*given, metrics="recall@5").set_index("metric")["value"]
    assert dict(means) == pytest.approx(dict(overall[means.index]))


def test_values_are_those_of_evaluate_and_differences_are_from_the_baseline(tables, lists):
    found = api.compare(*tables, lists, metrics=["coverage", "recall"])
    assert list(found) == ["name", "metric", "value", "difference", "p"]
    for name, rows in found.groupby("name"):
        alone = api.evaluate(*tables, lists[name], metrics=["coverage", "recall"])
        assert dict(rows[["metric", "value"]].values) == pytest.approx(dict(alone.values))
    later, base = (found[found["name"] == name].reset_index() for name in ("Later", "OR"))
    assert list(later["difference"]) == pytest.approx(list(later["value"] - base["value"]))
    assert not base["difference"].any() and base["p"].isna().all()


@pytest.mark.parametrize(
    ("options", "more"),
    [({}, []), ({"metrics": "ndcg_list"}, ["ndcg_list"]), ({"protocol": "paper"}, ["ndcg_list"])],
)
def test_p_is_scipys_after_holms_correction(tables, lists, options, more):
    found = api.compare(*tables, lists, baseline="Later", **options)
    values = {
        name: api.evaluate(*tables, rows, per_user=True, **options) for name, rows in lists.items()
    }
    plain = {}
    for name in ("OR", "Reversed"):
        both = values[name].merge(values["Later"], on=["user", "metric"])
        for metric in (*more, "ndcg", "user_miscalibration"):
            rows = both[both["metric"] == metric]
            plain[name, metric] = ttest_rel(rows["value_x"], rows["value_y"]).pvalue
    tests = {(test["name"], test["metric"]): test["p"] for test in found.attrs["tests"]}
    assert tests == pytest.approx(plain)
    ascending = pd.Series(plain).sort_values()
    corrected = (ascending * np.arange(len(plain), 0, -1)).cummax().clip(upper=1)
    assert dict(found.set_index(["name", "metric"])["p"].dropna()) == pytest.approx(dict(corrected))


def test_an_error_names_the_method(tables, lists):
    with pytest.raises(api.InputError, match=r"lists\['Twice'\], row \d+, column 'item'"):
        api.compare(*tables, lists | {"Twice": pd.concat([lists["OR"]] * 2)})
    with pytest.raises(api.InputError, match="baseline: unknown name 'or'; did you mean 'OR'"):
        api.compare(*tables, lists, baseline="or")


@pytest.mark.parametrize("names", [["OR", "Other"], [0, 1]])
def test_the_methods_may_have_their_names_from_numpy(tables, lists, names):
    given = dict(zip(np.array(names), [lists["OR"], lists["Later"]], strict=True))
    found = api.compare(*tables, given, baseline=names[0])
    assert set(found.dropna()["name"]) == {names[1]}


@pytest.mark.parametrize(("baseline", "difference"), [("OR", -6), ("Short", 6)])
def test_a_metric_is_not_tested_if_one_side_has_no_values_for_users(
    tables, lists, baseline, difference
):
    def length(lists, data, k):
        sizes = lists.groupby("user").size()
        return k if (sizes == k).all() else sizes

    given = {"OR": lists["OR"], "Short": lists["OR"].query("rank <= 4")}
    found = api.compare(*tables, given, metrics=length, baseline=baseline)
    row = found[(found["name"] != baseline) & (found["metric"] == "length")].iloc[0]
    assert row["difference"] == difference and np.isnan(row["p"])
