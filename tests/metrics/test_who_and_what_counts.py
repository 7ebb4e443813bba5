"""The dataset decides which users, items and places are measured. No method can change that."""

from math import log, log2

import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from support.tables import ITEMS, TRAIN, flags, measured, ranked, ratings, table

HITS = ["ndcg", "ndcg_list", "precision", "recall", "hit_rate", "mrr", "map"]
DIVERGENCES = ["kl_miscalibration", "js_miscalibration"]
BARE = ITEMS.assign(groups=[*"NSNSNS", ""], categories=[*"XYXYXY", ""])


def pairs(*texts):
    return table("user item", *map(tuple, texts))


def test_the_order_of_an_items_categories_does_not_matter(caplog):
    items = ITEMS.assign(categories=["Comedy|Romance", "War", "Romance|Comedy", *"XYXY"])
    assert measured(ratings(c=5), ranked("c"), 1, items=items)["user_miscalibration"] == 0
    options = {"train": TRAIN[:1], "items": items, "protocol": "paper"}
    assert measured(ratings(c=5), ranked("c"), 1, **options)["user_miscalibration"] == 2
    assert "Only one category" not in caplog.text


@pytest.mark.parametrize("protocol", ["standard", "paper"])
def test_a_tested_user_without_a_list_has_the_worst_one(protocol):
    options = {"metrics": HITS + DIVERGENCES, "protocol": protocol}
    found = measured(pairs("uc", "vd"), ranked("c"), 1, **options)
    assert {found[name] for name in HITS} == {0.5}
    names = "user_miscalibration", "delta_genre", *DIVERGENCES
    assert [found[name] for name in names] == pytest.approx([1, 0.5, log(100) / 2, 0.5])
    alone = measured(pairs("uc"), ranked("c"), 1, **options)
    assert (alone["ndcg"], alone["user_miscalibration"]) == (1, 0)


@pytest.mark.parametrize("lists", [["uc"], ["uc", "wd"], ["uc", "we"]])
def test_a_user_whom_no_model_could_know_counts_for_no_method(lists):
    assert measured(pairs("uc", "wd"), pairs(*lists), 1)["ndcg"] == 1


def test_a_test_pair_that_is_in_training_is_no_hit_and_no_miss(caplog):
    assert measured(ratings(a=5, c=5), ranked("a"), 1)["ndcg"] == 0
    assert "1 of its 2 ratings overlap with train" in caplog.text
    assert measured(ratings(a=5, c=5), ranked("c"), 1, metrics="recall")["recall"] == 1


@pytest.mark.parametrize("items", [BARE, BARE[:-1]], ids=["empty cells", "no row"])
def test_an_item_without_labels_stays_and_counts_for_none(items):
    def found(listed, train=TRAIN, **options):
        return measured(
            ratings(c=5, z=5), ranked(listed), 2, train, items, metrics="recall", **options
        )

    assert (found("ce")["recall"], found("cz")["recall"]) == (0.5, 1)
    for name in ("delta_total", "delta_genre", "user_miscalibration"):
        assert found("cz")[name] == found("c")[name] and found("dz")[name] == found("d")[name]
    history = pd.concat([TRAIN, ratings(z=1)])
    assert measured(ratings(c=5), ranked("c"), 1, history, items)["user_miscalibration"] == 0
    assert found("ce", unlabelled="drop")["recall"] == 1
    with pytest.raises(api.InputError, match="'z' is not in the dataset"):
        found("cz", protocol="paper")


def test_a_list_of_unlabelled_items_is_as_miscalibrated_as_any(caplog):
    found = measured(ratings(z=5), ranked("z"), 1, items=BARE, metrics=DIVERGENCES)
    names = "user_miscalibration", *DIVERGENCES, "delta_total"
    assert [found[name] for name in names] == pytest.approx([2, log(100), 1, 1])
    assert "100.0% of the listed items have none of the categories" in caplog.text


def test_ranks_with_gaps_need_an_order(tmp_path, capsys):
    test, lists = pairs("uc", "vd"), pairs("uc", "vd").assign(rank=[412, 97])
    with pytest.raises(api.InputError, match="row 1, column 'rank': .*gap.*`positions`.*`rank`"):
        measured(test, lists, 1)
    files = flags(tmp_path, train=TRAIN, test=test, items=ITEMS, lists=lists)
    for order, value in (("positions", 0.0), ("rank", 1.0)):
        assert main(["evaluate", *files, "--k=1", "--order", order]) == 0
        assert f"ndcg,{value}" in capsys.readouterr().out.split()


@pytest.mark.parametrize("ranks", [[0, 1, 2], [1, 1, 3], [1, 1, 2], [1.5, 1.5, 3], [1, 2, 9]])
def test_ties_a_start_at_0_and_a_gap_beyond_k_need_none(ranks):
    assert measured(ratings(c=1), ranked("cde").assign(rank=ranks), 2)["ndcg"] == 1


def test_positions_leave_places_empty_in_every_metric():
    def last_rank(lists, data, k):
        return lists["rank"].max()

    lists, metrics = ranked("dce").assign(rank=[1, 3, 5]), ["mrr", "precision", last_rank]
    found = measured(ratings(c=1, e=1), lists, 4, metrics=metrics, order="positions")
    names = "ndcg", "mrr", "precision", "last_rank", "delta_exposure"
    expected = [0.5 / (1 + 1 / log2(3)), 1 / 3, 1 / 4, 3, 2 * (1 / 1.5 - 1 / 2)]
    assert [found[name] for name in names] == pytest.approx(expected)
    with pytest.raises(api.InputError, match="column 'rank': .* none twice"):
        measured(ratings(c=1), lists.assign(rank=1), 4, order="positions")
