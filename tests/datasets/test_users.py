"""These tests check where the users' attributes come from, and that methods are given them."""

import zipfile

import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from moregin.datasets import movielens, synthetic
from moregin.files.store import load_dataset, save_dataset
from support.tables import ITEMS, TRAIN, flags, ranked, ratings, table

USERS = table("user gender age", ("v", "F", 30), ("u", "M", 20), ("other", "F", 50))
CANDIDATES = ranked("cd").assign(score=[2, 1])
# These are made up, in MovieLens's format.
MOVIELENS = {"movies.dat": "1::One (1995)::Drama\n", "ratings.dat": "1::1::5::10\n2::1::3::12\n"}


def users_given(users):
    seen = []

    def mine(candidates, data, k):
        seen.append(data.users)
        return candidates

    api.rerank(TRAIN, ITEMS, CANDIDATES, mine, 1, users)
    return seen[0]


def test_rerankers_and_metrics_get_the_users_columns():
    expected = {"user": ["u", "v"], "gender": ["M", "F"], "age": [20, 30]}
    assert users_given(USERS).to_dict("list") == expected | {"activity": ["high", "high"]}
    metrics = {"age": lambda lists, data, k: data.users["age"].mean()}
    found = api.evaluate(TRAIN, ratings(c=5), ITEMS, CANDIDATES, 1, metrics, USERS)
    assert found["value"].iloc[-1] == 25


def test_a_user_who_is_not_in_the_table_has_unknown_attributes(caplog):
    assert users_given(USERS[:1])["gender"].isna().tolist() == [True, False]
    assert "1 users are not in it" in caplog.text


@pytest.mark.parametrize(
    ("users", "cause"),
    [
        (USERS[2:], "none of its users .* do the ids match"),
        (pd.concat([USERS, USERS[:1].assign(age=31)]), "row 4, column 'age': user 'v' has '31'"),
        (USERS.drop(columns="user"), "no column 'user'"),
    ],
)
def test_a_bad_table_of_users_is_refused(users, cause):
    with pytest.raises(api.InputError, match=cause):
        users_given(users)


def test_users_on_the_command_line(tmp_path, write, capsys):
    code = write("ages.py", "def age(lists, data, k):\n    return data.users['age'].max()\n")
    files = flags(tmp_path, train=TRAIN, items=ITEMS, users=USERS)
    more = flags(tmp_path, test=ratings(c=5), lists=CANDIDATES)
    assert main(["evaluate", *files, *more, f"--metric={code}:age"]) == 0
    assert "age,30.0" in capsys.readouterr().out
    more = flags(tmp_path, candidates=CANDIDATES)
    assert main(["rerank", *files, *more, "--method=OR", f"--out={tmp_path}/users.csv"]) == 1
    assert "would overwrite an input" in capsys.readouterr().err


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("users", "expected"),
    [
        (
            {"users.dat": "2::M::56::16::00000\n1::F::18::4::00000\n"},
            {"gender": ["F", "M"], "age": ["18", "56"], "occupation": ["4", "16"]},
        ),
        ({}, {}),
        ({"users.dat": "1::F\n"}, {}),
    ],
)
def test_movielens_reads_users_where_it_can(tmp_path, write, zipped, users, expected):
    with zipfile.ZipFile(tmp_path / "ml.zip", "w") as archive:
        for name, text in (MOVIELENS | users).items():
            archive.write(write(f"ml/{name}", text), f"ml/{name}")
    continents = write("continents.csv", "movie_id,continent\n1,Asia\n")
    source = str(tmp_path / ("ml.zip" if zipped else "ml"))
    files = movielens.inputs(movielens.Keys(movielens=source, continents=continents), "").files
    assert movielens.read(files, {}).user_attributes == expected


def test_the_demos_attributes_are_stored_and_leave_its_ratings_alone(tmp_path):
    save_dataset(tmp_path / "demo.npz", synthetic.read({}, {}), {})
    demo, _ = load_dataset(tmp_path / "demo.npz")
    assert set(demo.user_attributes["gender"]) == {"female", "male"}
    assert len(demo.user_attributes["age"]) == len(demo.user_ids)
    assert set(demo.item_attributes["publisher_size"]) == {"large", "medium", "small"}
    generated, _ = synthetic.generate(synthetic.Settings())
    assert demo.train.ratings.tolist() == list(generated["rating"])
