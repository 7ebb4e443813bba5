"""Floors and caps in service, when the requests differ from the sample. All data is synthetic."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest

from moregin import api
from moregin.rerank.joint.ledger import CATCH_UP_LISTS
from support.traffic import ITEMS, RATED, fit, requests, serve

STORED = Path(__file__).with_name("stored")


def size(**bounds):
    return {"attribute": "size", **bounds}


def small_share(lists):
    return (lists < 40).mean()


@pytest.mark.parametrize("spelling", [7.0, np.float32(7), "7.0", " 7.00", np.int8(7)])
def test_a_known_id_is_known_as_a_float_column_spells_it(spelling, caplog):
    fitted = fit([size(at_least={"small": 0.5}, within="side")])
    _, items, scores = list(requests(8, 1))[7]
    plain = copy.deepcopy(fitted).rerank(7, items, scores)
    as_floats = [f"{item}.0" for item in (RATED[7, 0], *items)]
    served = fitted.rerank(spelling, as_floats, [9, *scores], history=None)
    assert served == [f"{item}.0" for item in plain]
    assert "dropped 1 of `items` that they rated" in caplog.text


def test_a_missing_id_is_no_new_user():
    with pytest.raises(api.InputError, match="the id is missing"):
        fit(None).rerank(np.nan, [1], [1], history=[])


@pytest.mark.parametrize("measure", ["visibility", "exposure"])
def test_a_floor_that_the_sample_could_not_meet_is_met_once_requests_can(measure):
    fitted = fit([{"attribute": "groups"}, size(at_least={"small": 0.4}, measure=measure)], False)
    lists = serve(fitted, 500)
    weights = 1 / np.log2(np.arange(10) + 2) if measure == "exposure" else None
    assert np.average((lists < 40).mean(axis=0), weights=weights) == pytest.approx(0.4, abs=0.005)


@pytest.mark.parametrize("bounds", [{"at_least": {"small": 0.2}}, {"targets": "catalogue"}])
def test_the_catch_up_is_bounded_and_the_shortfall_is_told(bounds, caplog):
    fitted = fit([size(**bounds)])
    lacking = serve(fitted, 1000, small=False)
    assert caplog.text.count("size 'small'") == 1 and "fallen far" in caplog.text
    usual = serve(fitted, 200, seed=2)
    assert 0.2 < small_share(usual) < 0.2 + (CATCH_UP_LISTS + 5) / 200
    assert small_share(usual[30:]) == pytest.approx(0.2, abs=0.02)
    row = fitted.shares().set_index("label").loc["small"]
    assert row["share"] == pytest.approx(small_share(np.vstack([lacking, usual])))
    assert (row["entry"], row["out_of"], row["at_least"]) == ("size", 12_000, pytest.approx(0.2))


def test_requests_that_can_make_up_for_those_that_cannot():
    fitted = fit([size(at_least={"small": 0.2})])
    lists = [serve(fitted, 10, seed, small=seed % 2 == 1) for seed in range(60)]
    assert small_share(np.vstack(lists)) == pytest.approx(0.2, abs=0.003)


@pytest.mark.parametrize("small_in_sample", [True, False])
@pytest.mark.parametrize(
    "bounds",
    [
        {"at_most": {"small": 0}},
        {"at_most": {"small": 0}, "measure": "exposure", "within": "side"},
        {"at_least": {"large": 1}},
        {"targets": {"small": 0, "large": 1}},
    ],
)
def test_a_share_of_0_is_exactly_0(bounds, small_in_sample):
    assert not small_share(
        serve(fit([size(**bounds), {"attribute": "groups"}], small_in_sample), 500)
    )


def test_the_shares_so_far_are_those_of_the_lists_and_are_saved(tmp_path):
    fitted = fit([{"attribute": "groups", "within": "side"}])
    assert fitted.shares().empty
    lists = serve(fitted, 100)
    fitted.save(tmp_path / "joint")
    shares = api.load(tmp_path / "joint").shares().set_index(["entry", "users", "label"])["share"]
    is_south = (ITEMS["groups"] == "S").to_numpy()[lists]
    assert shares["groups within side", "l", "S"] == pytest.approx(is_south[::2].mean())
    assert shares["groups within side", "r", "S"] == pytest.approx(is_south[1::2].mean())
    of_w = (ITEMS["categories"] == "w").to_numpy()[lists].mean()
    assert shares["categories", "", "w"] == pytest.approx(of_w)


@pytest.mark.parametrize("name", ["settings", "conflict"])
def test_a_file_of_the_first_release_goes_on_as_that_release_did(name, tmp_path):
    """That release served 30 requests, saved the file, and then made these lists."""
    expected = json.loads((STORED / "fitted-format-1-lists.json").read_text())[name]
    fitted = api.load(STORED / f"fitted-format-1-{name}.npz")
    fitted.save(tmp_path / "again")
    assert serve(fitted, 40, seed=2).tolist() == expected
    assert serve(api.load(tmp_path / "again"), 40, seed=2).tolist() == expected


def test_a_floor_that_the_first_release_waived_holds_after_loading():
    fitted = api.load(STORED / "fitted-format-1-waived.npz")
    assert small_share(serve(fitted, 500)) == pytest.approx(0.4, abs=0.005)
