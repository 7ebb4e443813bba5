"""A fitted re-ranker, through the API. All data is synthetic."""

import copy
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from moregin import api
from moregin.datasets import synthetic
from moregin.files.store import load_arrays, save_arrays
from support.workflow import ROOT

K = 10
FAIRNESS = [
    {"attribute": "groups", "within": "side"},
    {"attribute": "popularity", "measure": "exposure", "at_least": {"tail": 0.15}},
]


class World:
    def __init__(self):
        settings = synthetic.Settings(users=900, items=300, ratings=27_000)
        ratings, self.items = map(pd.DataFrame, synthetic.generate(settings)[:2])
        ratings = ratings.astype({"user": str, "item": str})
        self.test = ratings.groupby("user").tail(3)
        self.train = ratings.drop(self.test.index)
        self.candidates = api.recommend(self.train, self.items, "ItemKNN", 200)
        self.of_user = dict(list(self.candidates.groupby("user", sort=False)))
        ids = list(self.of_user)
        self.users = pd.DataFrame({"user": ids, "side": np.resize(list("llr"), len(ids))})
        self.sample, self.others = ids[:100], ids[100:]

    def fit(self, items=None, **options):
        sample = self.candidates[self.candidates["user"].isin(self.sample)]
        return api.fit(
            self.train, self.items if items is None else items, sample, "Joint", K, **options
        )

    def request(self, user):
        return user, self.of_user[user]["item"], self.of_user[user]["score"]

    def serve(self, fitted, users):
        return [fitted.rerank(*self.request(user)) for user in users]

    def metrics(self, lists, items=None, **options):
        frame = pd.DataFrame({"user": self.others, "item": lists}).explode("item")
        items = self.items if items is None else items
        test = self.test[self.test["user"].isin(self.others)]
        found = api.evaluate(self.train, test, items, frame, K, **options)
        return dict(zip(found["metric"], found["value"], strict=True))


@pytest.fixture(scope="module")
def world():
    return World()


@pytest.fixture(scope="module")
def fresh(world):
    return world.fit()


@pytest.fixture
def fitted(fresh):
    return copy.deepcopy(fresh)


def test_served_lists_are_nearly_as_good_as_those_made_together(world, fitted, monkeypatch):
    fixed = copy.deepcopy(fitted)
    served = world.metrics(world.serve(fitted, world.others))
    theirs = world.candidates[world.candidates["user"].isin(world.others)]
    together = api.rerank(world.train, world.items, theirs, "Joint", K)
    best = world.metrics(together.groupby("user")["item"].agg(list)[world.others].tolist())
    assert served["delta_total"] < 0.004 and served["delta_genre"] < 0.006
    assert served["user_miscalibration"] < best["user_miscalibration"] + 0.02
    monkeypatch.setattr("moregin.rerank.joint.ledger.STEP", 0)
    assert (
        world.metrics(world.serve(fixed, world.others))["delta_total"] > 3 * served["delta_total"]
    )


def test_every_entry_and_keep_hold_when_served(world):
    options = {"users": world.users, "fairness": FAIRNESS}
    lists = world.serve(world.fit(settings={"keep": 0.7}, **options), world.others)
    found = world.metrics(lists, **options)
    assert found["delta_total[groups within side]"] < 0.01
    assert found["delta_exposure[popularity]"] < 0.002
    for user, own in zip(world.others, lists, strict=True):
        scores = world.of_user[user].set_index("item")["score"]
        scores -= scores.min()
        assert scores[own].sum() >= 0.7 * scores[:K].sum() - 1e-6


def test_unlabelled_items_keep_their_share_when_served_and_after_loading(world, tmp_path):
    items, random = world.items.astype({"item": str}), np.random.default_rng(0)
    for column in ("groups", "categories"):
        items[column] = items[column].mask(random.random(len(items)) < 0.4, "")
    world.fit(items, settings={"weight": 16}).save(tmp_path / "joint")
    fitted = api.load(tmp_path / "joint")
    lists = world.serve(fitted, world.others)
    first = [item for user in world.others for item in world.of_user[user]["item"][:K]]
    for column in ("groups", "categories"):
        lacks = items.set_index("item")[column] == ""
        assert 0.85 < lacks[np.concatenate(lists)].mean() / lacks[first].mean() < 1.02
    found = world.metrics(lists, items)
    assert found["delta_total"] < 0.01 and found["delta_genre"] < 0.02

    fitted.save(tmp_path / "joint")
    loaded, later = api.load(tmp_path / "joint"), world.sample[:30]
    assert world.serve(loaded, later) == world.serve(fitted, later)
    # A history without any category says nothing of the user, like an empty one.
    _, candidates, scores = world.request(later[0])
    history = sorted(set(lacks.index[lacks]) - set(candidates))
    assert loaded.rerank("new", candidates, scores, history) == fitted.rerank(
        "new", candidates, scores, []
    )


def test_without_calibration_it_needs_no_categories_and_no_history(world):
    fitted = world.fit(world.items.drop(columns="categories"), settings={"calibrate": False})
    lists = [fitted.rerank("new", *world.request(user)[1:]) for user in world.others]
    assert world.metrics(lists)["delta_total"] < 0.004


def test_an_earlier_entry_wins_when_served_and_the_fit_names_the_rest(world, caplog):
    caps = [{"attribute": "groups", "at_most": {"EU": cap}} for cap in (0.1, 0.15, 0.2)]
    fairness = [{"attribute": "groups", "at_least": {"EU": 0.45}}, *caps]
    lists = world.serve(world.fit(fairness=fairness, category_counting="first"), world.others)
    assert world.metrics(lists, fairness=fairness[:1])["delta_total[groups]"] < 0.005
    assert "group 'EU' is over by 0.35" in caplog.text


def test_items_rated_in_training_are_dropped(world, fitted, caplog):
    user, items, scores = world.request(world.others[0])
    seen = list(world.train["item"][world.train["user"] == user][:2])
    plain = copy.deepcopy(fitted).rerank(user, items, scores)
    assert fitted.rerank(user, [*seen, *items], [99, 98, *scores]) == plain
    assert "dropped 2 of `items` that they rated in training" in caplog.text


def test_a_history_stands_for_the_users_training_ratings(world, fitted, caplog):
    user, items, scores = world.request(world.others[0])
    history = world.train["item"][world.train["user"] == user]
    known = copy.deepcopy(fitted).rerank(user, items, scores)
    assert copy.deepcopy(fitted).rerank("new", items, scores, history) == known
    assert copy.deepcopy(fitted).rerank("new", items, scores, []) != known
    assert known[0] not in fitted.rerank(user, items, scores, [known[0]])
    assert not caplog.text


def test_a_request_may_come_in_any_order_and_form(world, fitted, caplog):
    user, items, scores = world.request(world.others[1])
    scores = scores - np.arange(len(scores)) * 1e-4
    plain = copy.deepcopy(fitted).rerank(user, items, scores)
    numbers = items.astype(int).to_numpy()
    served = copy.deepcopy(fitted).rerank(int(user), numbers[::-1], iter(scores[::-1]))
    assert served == list(map(int, plain))
    padded = [*items, -1, -1, "unheard of"], [*scores, -np.inf, -3.4028235e38, 1e3]
    assert fitted.rerank(user, *padded) == plain
    assert "dropped 1 of `items` that are not in the catalogue: 'unheard of'" in caplog.text
    assert fitted.rerank(user, items[:3], scores[:3]) == list(items[:3])
    assert fitted.rerank(user, [], []) == []


@pytest.mark.parametrize(
    ("user", "items", "scores", "cause"),
    [
        ("new", ["1"], [1], "user 'new' is new, and needs a `history`"),
        ("1", ["1", "2"], [1], "there are 2 items, but `scores` has the shape"),
        ("1", ["1", 1], [1, 2], "has item '1' twice"),
        ("1", ["1", "2"], [1, np.nan], "item '2' has the score nan"),
        ("1", ["1"], ["high"], "`scores` should be numbers"),
        ("1", "12", [1, 2], "`items` should be a flat sequence"),
        ("1", [["1"]], [1], "`items` should be a flat sequence"),
    ],
)
def test_a_bad_request_is_refused(fitted, user, items, scores, cause):
    with pytest.raises(api.InputError, match=cause):
        fitted.rerank(user, items, scores)


def test_only_a_method_that_can_be_served_is_fitted(world):
    with pytest.raises(api.InputError, match="PF cannot make lists one by one"):
        api.fit(world.train, world.items, world.candidates, "PF")


def test_a_loaded_one_goes_on_exactly_where_the_saved_one_was(world, tmp_path):
    fitted = world.fit(users=world.users, fairness=FAIRNESS, settings={"scores": "rank"})
    world.serve(fitted, world.others[:50])
    fitted.save(tmp_path / "joint")
    assert [path.name for path in tmp_path.iterdir()] == ["joint"]
    assert all(array.dtype != object for array in np.load(tmp_path / "joint").values())
    loaded, later = api.load(tmp_path / "joint"), world.others[50:150]
    assert world.serve(loaded, later) == world.serve(fitted, later)


def test_a_file_of_format_1_still_opens():
    fitted = api.load(Path(__file__).with_name("stored") / "fitted-format-1.npz")
    # The user likes x and y alike, and half of what is listed should be S's.
    assert fitted.rerank("u", ["c", "d", "e", "f"], [4, 3, 2.9, 0]) == ["c", "e"]


def test_a_shared_scale_stays_the_samples_after_loading(tmp_path):
    items = pd.DataFrame({"item": list("abc"), "groups": "N", "categories": list("xyx")})
    train = pd.DataFrame({"user": ["u"], "item": "a", "rating": 5})
    sample = pd.DataFrame({"user": "u", "item": ["b", "c"], "score": [10, 0]})
    settings = {"scores": "shared", "weight": 1, "tolerance": 1}
    api.fit(train, items, sample, k=1, settings=settings).save(tmp_path / "joint.npz")
    fitted = api.load(tmp_path / "joint.npz")
    # The wrong category costs 2, which is 20 points of score.
    assert [fitted.rerank("u", ["b", "c"], [lead, 0]) for lead in (19, 21)] == [["c"], ["b"]]


def test_a_failed_save_leaves_the_earlier_file(fitted, tmp_path, monkeypatch):
    fitted.save(path := tmp_path / "joint.npz")
    before = path.read_bytes()

    def fill_the_disk(file, **_):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(api.InputError, match="No space left"):
        fitted.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_other_files_are_refused_with_the_cause(fitted, tmp_path):
    fitted.save(tmp_path / "good")
    arrays, header = load_arrays(tmp_path / "good")
    save_arrays(tmp_path / "later", arrays, header | {"version": 4})
    save_arrays(tmp_path / "other", arrays, {})
    save_arrays(tmp_path / "lacking", {}, header)
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-100])
    (tmp_path / "pickled").write_bytes(pickle.dumps(fitted))
    with zipfile.ZipFile(tmp_path / "zipped", "w") as archive:
        archive.writestr("header", "no JSON")
    causes = {"later": "it has format 4", "other": "should be a file", "absent": "cannot be read"}
    for name in (*causes, "lacking", "cut", "pickled", "zipped"):
        with pytest.raises(api.InputError, match=f"{name}: .*{causes.get(name, 'damaged')}"):
            api.load(tmp_path / name)


def test_threads_share_one_state(world, fitted):
    with ThreadPoolExecutor(4) as pool:
        lists = list(pool.map(lambda user: fitted.rerank(*world.request(user)), world.others))
    assert world.metrics(lists)["delta_total"] < 0.004


def test_the_example_in_the_docs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec((ROOT / "docs/serving.md").read_text().split("```")[1].removeprefix("python"), {})
    assert capsys.readouterr().out == "['c', 'd']\n['c', 'e']\n"
