"""These tests check how ties and padding are read, wherever candidates or lists come in."""

import numpy as np
import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from support.tables import ITEMS, TRAIN, flags, measured, ratings, table

TIED = table("user item score rank", ("u", "b", 1, 2), ("u", "d", 1, 1))
CANDIDATES = table(
    "user item score",
    *[("u", "d", 9), ("u", "c", 1), ("u", "e", 0)],
    *[("v", "f", 9), ("v", "e", 8.9), ("v", "c", 0)],
)
LOWEST = -3.4028235e38  # The library `implicit` pads with this.


def padded(*items, score=LOWEST):
    return pd.concat(
        [CANDIDATES, table("user item score", *(("u", item, score) for item in items))]
    )


@pytest.mark.parametrize("method", ["OR", "CL", "PF", "MOReGIn", "Joint"])
def test_ties_follow_rank_in_every_reranker(method):
    assert api.rerank(TRAIN, ITEMS, TIED, method, 1)["item"].tolist() == ["d"]


def test_ties_follow_rank_on_the_command_line(tmp_path):
    files, out = flags(tmp_path, train=TRAIN, items=ITEMS, candidates=TIED), tmp_path / "out.csv"
    assert main(["rerank", *files, "--method=OR", "--k=1", f"--out={out}"]) == 0
    assert pd.read_csv(out)["item"].tolist() == ["d"]


def test_ties_follow_a_models_rank():
    assert api.recommend(TRAIN, ITEMS, lambda data, top_n: TIED, 1)["item"].tolist() == ["d"]


def test_in_lists_equal_ranks_go_by_score_and_without_ranks_equal_scores_by_row():
    assert measured(ratings(d=5), TIED.assign(score=[1, 2], rank=1), 1)["ndcg"] == 1
    assert measured(ratings(d=5), TIED[::-1].drop(columns="rank"), 1)["ndcg"] == 1


def test_a_rank_that_disagrees_with_the_score_is_reported(caplog):
    api.rerank(TRAIN, ITEMS, TIED.assign(score=[1, 2]), "OR", 1)
    assert "disagrees" not in caplog.text
    partly = TIED.assign(score=[2, 1]), table("user item score rank", ("u", "c", 0, 3))
    assert api.rerank(TRAIN, ITEMS, pd.concat(partly), "OR", 1)["item"].tolist() == ["b"]
    assert "for 1 users, `rank` disagrees with `score`" in caplog.text


def test_a_distance_in_place_of_the_score_is_refused_with_the_setting():
    distances = CANDIDATES.assign(score=[0.1, 0.4, 0.4, 0.2, 0.3, 0.9], rank=[1, 2, 3] * 2)
    for call in (
        lambda: api.rerank(TRAIN, ITEMS, distances, "OR", 1),
        lambda: api.recommend(TRAIN, ITEMS, lambda data, top_n: distances),
    ):
        with pytest.raises(api.InputError, match="as a distance does.*score: null"):
            call()
    by_rank = api.rerank(TRAIN, ITEMS, distances, "OR", 1, columns={"score": None})
    assert by_rank["item"].tolist() == ["d", "f"]


def test_an_unreadable_rank_does_not_stop_a_reranker(caplog):
    assert api.rerank(TRAIN, ITEMS, TIED.assign(rank="top"), "OR", 1)["item"].tolist() == ["b"]
    assert "The column is not used" in caplog.text


@pytest.mark.parametrize("score", [LOWEST, -3.4e38, np.finfo(float).min, -1e30, -(2.0**31)])
def test_padding_does_not_change_the_lists(score, caplog):
    lists = api.rerank(TRAIN, ITEMS.assign(categories="X"), padded("z", score=score), "Joint", 1)
    assert lists["item"].tolist() == ["d", "e"]
    assert "dropped 1 candidates scored" in caplog.text and "padding" in caplog.text


def test_padding_may_repeat_an_item_or_name_none():
    rows = padded("-1", "-1", "d", None)
    for found in (
        api.rerank(TRAIN, ITEMS, rows, "OR", 9),
        api.recommend(TRAIN, ITEMS, lambda data, top_n: rows),
    ):
        assert "".join(found["item"]) == "dcefec"


def test_padding_is_no_hit():
    assert measured(ratings(z=5), padded("z"), 4)["ndcg"] == 0


def test_only_scores_far_below_all_others_are_padding():
    huge = padded("z").assign(score=[-1e31, -2e31, -3e31, -1e31, -2e31, -3e31, LOWEST])
    assert "".join(api.rerank(TRAIN, ITEMS, huge, "OR", 9)["item"]) == "dcefec"


def test_nothing_but_padding_is_refused():
    rows = CANDIDATES.assign(score=LOWEST)
    with pytest.raises(api.InputError, match="nothing is left after dropping 6 candidates"):
        api.rerank(TRAIN, ITEMS, rows)
    with pytest.raises(api.InputError, match="returned only 6 candidates .* padding"):
        api.recommend(TRAIN, ITEMS, lambda data, top_n: rows)


def test_an_error_after_padding_names_its_own_row():
    rows = pd.concat([padded("z"), CANDIDATES[:1]])
    with pytest.raises(api.InputError, match="row 8, .* twice; it is also on row 1"):
        api.rerank(TRAIN, ITEMS, rows.replace({"item": {"z": "d"}}))


@pytest.mark.parametrize("model", ["ItemKNN", "UserKNN", "BPRMF"])
def test_one_user_can_have_no_candidates(model):
    with pytest.raises(api.InputError, match="no candidates, because every user has rated every"):
        api.recommend(ratings(a=5, b=4), ITEMS, model)
