"""Steam. But for the tests marked `realdata`, its files are made up."""

import html
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from moregin.core.errors import InputError
from moregin.core.outline import Outline
from moregin.datasets import steam
from moregin.datasets.download import download
from support.servers import serving
from support.workflow import SHARED

HEADER = (
    "user_id:token\tproduct_id:token\thistory_behaviors\tlabel:float\tpublisher:token\t"
    "timestamp:float\n"
)
FILES = {
    "fairdiverse/steam.train": f"{HEADER}7\t0\t[4, 3]\t1\t5\t10.0\n8\t1\t[4, 0]\t0\t6\t20.0\n",
    "fairdiverse/steam.valid.CTR": f"{HEADER}7\t2\t[3, 0]\t0\t5\t30.0\n",
    "fairdiverse/steam.test.CTR": f"{HEADER}8\t3\t[4, 0]\t1\t6\t40.0\n",
    "fairdiverse/iid2pid.json": '{"1": "6", "0": "5", "2": "5", "3": "6"}',
    "fairdiverse/iid2text.json": r"""{"0": "Salt & Pepper", "1": "u\"Anns Ship\\u2122 II\\xae\"",
        "2": "Unlisted", "3": "Twin", "4": "\"Go\", Go, Go"}""",
    "leaprec/genres_dict.txt": "genre_id,genre_name\n0,Hide &amp; Seek\n1,Maze\n",
    "leaprec/item_genres.txt": "item_id,genre_id\n1,1\n2,0|1\n3,0\n4,1\n5,0\n",
    "leaprec/item_names.txt": "item_id,item_name\n1,Ann's Ship™ II®\n2,Salt &amp; Pepper\n3,Twin\n"
    '4,Twin\n5,"Go", Go, Go\n',
}


def read(folder, reviews="all", **columns):
    given = steam.inputs(steam.Keys(reviews, str(folder)), "")
    return steam.read(given.files, columns, **given.options)


def rows(dataset):
    rated = dataset.train
    return [
        (int(dataset.user_ids[user]), int(dataset.item_ids[item]), time)
        for user, item, time in zip(rated.users, rated.items, rated.times, strict=True)
    ]


@pytest.fixture
def folder(write):
    return Path([write(name, text) for name, text in FILES.items()][0]).parents[1]


def test_games_get_their_publishers_and_by_title_their_genres(folder):
    dataset = read(folder)
    assert dataset.item_columns() == {
        "item": ["0", "1", "2", "3", "4"],
        "groups": ["p5", "p6", "p5", "p6", ""],
        "categories": ["Hide & Seek|Maze", "Maze", "", "", "Hide & Seek"],
        "title": ["Salt & Pepper", "Anns Ship™ II®", "Unlisted", "Twin", '"Go", Go, Go'],
    }
    assert {*Outline.of(dataset).items} <= {*steam.outline().items}
    by_popularity = read(folder, groups=["popularity"])
    assert by_popularity.item_attributes["publisher"] == dataset.item_columns()["groups"]


def test_each_row_counts_as_1_or_only_those_of_played_games(folder):
    every, played = read(folder), read(folder, "played")
    assert rows(every) == [(7, 0, 10), (8, 1, 20), (7, 2, 30), (8, 3, 40)]
    assert rows(played) == [(7, 0, 10), (8, 3, 40)]
    assert {*every.train.ratings, *played.train.ratings} == {1}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("fairdiverse/iid2pid.json", '{"1": ', "iid2pid.json: it is no table of ids"),
        ("fairdiverse/iid2text.json", "[1]", "iid2text.json: it is no table of ids"),
        ("fairdiverse/iid2text.json", "{}", "iid2text.json: there are no rows"),
        ("leaprec/item_names.txt", "id,name\n1,a\nb\n", "item_names.txt: .*line 3 has no comma"),
        ("leaprec/item_genres.txt", "id,genre\n1,9\n", "item_genres.txt: game '1' has no genres"),
        ("fairdiverse/steam.test.CTR", f"{HEADER}8\t3\t[]\t1\t6\tsoon\n", "line 2 of .*test.CTR"),
    ],
)
def test_a_damaged_file_is_named(folder, write, name, text, cause):
    write(name, text)
    with pytest.raises(InputError, match=cause):
        read(folder)


@pytest.mark.realdata
def test_the_real_files_have_their_checksums_and_agree_with_another_join(tmp_path, monkeypatch):
    real = SHARED / "data/steam"
    monkeypatch.chdir(tmp_path)
    paths = steam.FOLDER.paths(str(real)).values()
    for path, (name, file) in zip(paths, steam.FOLDER.downloads.items(), strict=True):
        with serving(lambda _, path=path: (200, Path(path).read_bytes())) as url:
            download(replace(file, url=url), f"cache/downloads/{name}")
    dataset = read("downloaded")
    assert (len(dataset.train), len(dataset.user_ids)) == (33_605, 4446)
    assert (len(dataset.groups.names), len(dataset.item_ids)) == (43, 1238)
    ratings = pd.read_csv(real / "ratings.csv").drop_duplicates(["user", "item"])
    assert rows(dataset) == list(ratings.itertuples(index=False, name=None))

    # The other join holds only games with a publisher, and misses the titles with escapes.
    ours = pd.DataFrame(dataset.item_columns()).set_index("item")
    theirs = pd.read_csv(real / "items.csv", dtype=str, index_col="item")
    assert len(ours) - len(theirs) == 269
    theirs["title"] = theirs["title"].map(html.unescape)
    assert ours.loc[theirs.index].to_numpy().tolist() == theirs.to_numpy().tolist()
    assert (ours == "").sum().to_dict() == {"groups": 32, "categories": 5, "title": 0}
