"""Each kind of dataset and of split at the release d0c0dbd, seen through the `splits` target."""

import shutil

import pytest

from released import made_up
from released.as_a_user import DOWNLOADS, read_text_table, run_offline, starts_with
from support.workflow import snakemake

pytestmark = pytest.mark.slow

RATINGS, ITEMS = made_up.library()


def exported(folder, dataset):
    return (
        read_text_table(folder / f"results/{dataset}/data/{name}.tsv")
        for name in ("train", "test", "items")
    )


def pairs(table):
    return set(zip(table["user"], table["item"], strict=True))


def write_films(folder):
    """The sixth movie has no continent."""
    made_up.write_movielens(folder / "ml", [f"Film {letter} (1990)" for letter in "ABCDEF"])
    (folder / "continents.csv").write_text(
        "movie_id,continent\n1,Europe\n2,Asia\n3,Europe|Asia\n4,Europe\n5,Asia\n"
    )


def assert_films_were_split(folder, dataset):
    train, test, items = exported(folder, dataset)
    assert pairs(train) == {(user, item) for user in "12" for item in "1234"}
    assert pairs(test) == {("1", "5"), ("2", "5")}
    assert set(items.set_index("item")["groups"]["3"].split("|")) == {"Europe", "Asia"}
    assert set(items["categories"]) == {"Drama|War"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    names = {"user": "reader", "item": "isbn", "rating": "stars", "timestamp": "read_on"}
    names |= {"groups": "language", "categories": "subjects"}
    made_up.save(folder, {"ratings": RATINGS, "items": ITEMS})
    made_up.save(
        folder, {"both": RATINGS.merge(ITEMS).replace(r"\|", ";", regex=True).rename(columns=names)}
    )
    write_films(folder)
    shutil.make_archive(
        folder / "ml-1m", "zip", folder, shutil.copytree(folder / "ml", folder / "ml-1m").name
    )
    files = {"ratings": "ratings.csv", "items": "items.csv"}
    datasets = {
        "movies": files,
        "demo": files | {"split": {"method": "global_temporal", "test_fraction": 0.25}},
        "named": {"ratings": "both.csv", "columns": names, "separator": ";"},
        "drawn": files | {"split": {"method": "random", "test_fraction": 0.5, "seed": 1}},
        "redrawn": files | {"split": {"method": "random", "test_fraction": 0.5, "seed": 2}},
        "zipped": {"movielens": "ml-1m.zip", "continents": "continents.csv"},
        "made": {"synthetic": {"users": 30, "items": 50, "ratings": 450, "genres": 3}},
    }
    assert run_offline(folder, {"run": list(datasets), "datasets": datasets}, "splits") == []
    return folder


@pytest.mark.parametrize("dataset", ["movies", "named"])
def test_own_files_are_split_at_each_users_latest_fifth(folder, dataset):
    """Also under the name `movies`, and from one file with its own headers and separator."""
    train, test, items = exported(folder, dataset)
    latest = RATINGS.sort_values("timestamp").groupby("user").tail(2)
    assert pairs(test) == pairs(latest) and pairs(train) == pairs(RATINGS) - pairs(latest)
    for part in (train, test):
        assert starts_with(part, "user item rating timestamp")
        assert len(
            part[RATINGS.columns].astype({"rating": float, "timestamp": float}).merge(RATINGS)
        ) == len(part)
    assert starts_with(items, "item groups categories")
    labels = items[ITEMS.columns].replace(";", "|", regex=True)
    assert sorted(labels.to_numpy().tolist()) == ITEMS.to_numpy().tolist()


def test_own_files_named_demo_are_split_at_the_latest_of_all_ratings(folder):
    train, test, _ = exported(folder, "demo")
    latest = RATINGS.nlargest(60, "timestamp")
    assert pairs(test) == pairs(latest) and pairs(train) == pairs(RATINGS) - pairs(latest)


def test_a_random_split_follows_its_fraction_and_its_seed(folder):
    train, test, _ = exported(folder, "drawn")
    _, other_test, _ = exported(folder, "redrawn")
    assert list(test.groupby("user").size()) == [5] * 24
    assert pairs(train) == pairs(RATINGS) - pairs(test)
    assert pairs(test) != pairs(other_test)


def test_synthetic_data_has_the_size_asked_for(folder):
    train, _, items = exported(folder, "made")
    assert train["user"].nunique() == 30 and len(items) <= 50
    assert items["categories"].str.split("|").explode().nunique() == 3


def test_movielens_may_be_a_zip(folder):
    assert_films_were_split(folder, "zipped")


def test_a_local_movielens_is_run_by_default_and_needs_no_download(tmp_path):
    write_films(tmp_path)
    config = {"datasets": {"movies": {"movielens": "ml", "continents": "continents.csv"}}}
    assert run_offline(tmp_path, config, "splits") == []
    assert_films_were_split(tmp_path, "movies")
    assert "cache/" not in snakemake(tmp_path, config, "--dry-run")


def test_downloads_come_from_the_mirrors_and_the_checksums_still_apply(tmp_path):
    config = {"datasets": {"movies": {"continents": "omdb"}}}
    asked = run_offline(tmp_path, config, "--keep-going", fails=True, OMDB_API_KEY="")
    assert set(asked) == set(DOWNLOADS)
    kept = [path for path in tmp_path.glob("cache/**/*") if path.is_file()]
    assert not [path for path in kept if path.read_bytes() == b"not the file"]
