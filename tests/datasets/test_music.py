"""AMBAR and Songs. But for the tests marked `realdata`, their files are made up."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from moregin.core.errors import InputError
from moregin.core.outline import Outline
from moregin.datasets import ambar, songs
from moregin.datasets.download import download
from moregin.datasets.filters import MinRatings, filtered
from moregin.datasets.share_changes import share_changes, warn_of_share_changes
from support.servers import serving
from support.workflow import SHARED

AMBAR = {
    "ratings": "user_id,track_id,rating\n70.0,1,5.0\n80.0,2,1.0\n90.0,2,2.0\n",
    "items": "track_id,artist_id,duration,styles,category_styles\n1,6,9,a|b,A|B\n2,5,0,b,B\n",
    "providers": "artist_id,gender,country,styles,category_styles,continent\n"
    "5,female,Oz,c,C,Oceania\n6,undefined,Utopia,a,A,Europe\n",
    "users": "user_id,country,gender,continent\n70,None,M,\n80,Oz,F,Oceania\n90,Oz,F,Oceania\n"
    "80,Utopia,F,Europe\n",
}
SONGS = "user_id,song_id,rating,timestamp,artist,continent,genre\n" + "".join(
    f"{user},{song},5,{song},Band,{'EU' if song % 2 else 'NA'},Genre {song % 3}\n"
    for user in range(10)
    for song in range(6)
)
SONGS_BLOB = "ba9e19aabd0acb874ea4677855adcd1b4f026699"  # This is from `git hash-object`.


def test_ambars_files_are_joined_and_have_the_columns_of_its_outline(write, caplog):
    paths = [write(name, AMBAR[role]) for role, (name, _) in ambar.FOLDER.files.items()]
    files = ambar.inputs(ambar.Keys(str(Path(paths[0]).parent)), "").files
    dataset = ambar.read(files, {})
    items = dataset.item_columns()
    assert [items[name] for name in ("groups", "continent", "categories", "gender", "country")] == [
        *[["Europe", "Oceania"]] * 2,
        ["A|B", "B"],
        ["undefined", "female"],
        ["Utopia", "Oz"],
    ]
    assert dataset.user_attributes == {
        "country": ["", "", "Oz"],
        "gender": ["M", "F", "F"],
        "continent": ["", "", "Oceania"],
    }
    assert "1 users have rows that disagree" in caplog.text
    found, promised = Outline.of(dataset), ambar.outline()
    assert {*promised.items} - {*found.items} == {"category_styles"}  # Here it is `categories`.
    assert {*found.items} <= {*promised.items} and {*found.users} == {*promised.users}
    assert ambar.read(files, {"groups": ["gender"]}).groups.names == ["female", "undefined"]


@pytest.mark.realdata
def test_a_real_part_of_ambar_against_a_join_in_pandas(caplog):
    files = ambar.inputs(ambar.Keys(str(SHARED / "data/ambar")), "").files
    dataset = filtered(whole := ambar.read(files, {}), MinRatings(5, 5), 16_380)
    warn_of_share_changes(share_changes(whole, dataset), [{"attribute": "gender"}])
    assert "'gender' among the ratings: 'female' from 50.6% to 70.1%, 'undefined'" in caplog.text
    ratings, tracks, artists = (pd.read_csv(files[role]) for role in list(files)[:3])
    ratings, before = ratings.drop_duplicates(["user_id", "track_id"], keep="last"), None
    while len(ratings) != before:
        before = len(ratings)
        for side in ("user_id", "track_id"):
            ratings = ratings.groupby(side).filter(lambda rows: len(rows) >= 5)
    expected = ratings.merge(tracks).merge(artists, on="artist_id", suffixes=("", "_of_artist"))
    found = pd.DataFrame(dataset.item_columns()).iloc[dataset.train.items]
    assert len(found) == 60_489 and dataset.train.ratings.tolist() == expected["rating"].tolist()
    same = {"groups": "continent", "categories": "category_styles", "gender": "gender"}
    for ours, theirs in same.items():
        assert found[ours].tolist() == expected[theirs].tolist()


@pytest.fixture
def read_songs(write, monkeypatch):
    monkeypatch.setattr(songs, "PAPERS_COUNTS", {"ratings": 60, "users": 10, "songs": 6})

    def read_songs(text, **columns):
        keys = songs.Keys(write("songs.csv", text))
        return songs.read(songs.inputs(keys, "").files, columns)

    return read_songs


def test_a_download_is_checked_by_its_git_blob_id(tmp_path):
    def fetch(body):
        with serving(lambda _: (200, body.encode())) as url:
            source = replace(songs.PUBLIC_FILES["songs.csv"], url=url, digest=SONGS_BLOB)
            download(source, tmp_path / "songs.csv")

    with pytest.raises(InputError, match=f"its git blob id is .*, not {SONGS_BLOB}.*songs_file: P"):
        fetch(SONGS + "\n")
    fetch(SONGS)
    assert (tmp_path / "songs.csv").read_text() == SONGS


@pytest.mark.parametrize("name", ["song_id", "item", "Track ID"])
def test_songs_columns_are_found_by_their_usual_names(read_songs, name, caplog):
    dataset = read_songs(SONGS.replace("song_id", name))
    assert dataset.item_columns()["groups"] == ["NA", "EU"] * 3 and len(dataset.train) == 60
    assert list(dataset.item_attributes) == ["artist"] and not caplog.text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("user_id,song_id", "song_id,user_id", "it has 60 ratings, 6 users, 10 songs, and the pap"),
        ("song_id", "tune", "name the item column"),
        ("continent", "home", "name the groups column"),
        ("rating", "plays", "name the rating column"),
        ("9,5,5,5,Band,EU", "9,5,5,5,Band,NA", "line 61, column 'continent'"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_its_header(read_songs, old, new, cause):
    with pytest.raises(InputError, match=f"{cause}.*header has 'user_id', .*'artist', .*'genre'"):
        read_songs(SONGS.replace(old, new))


def test_columns_may_be_named_and_small_differences_are_reported(read_songs, caplog):
    text = (
        SONGS.replace("song_id", "tune").replace("timestamp", "heard") + "0,0,1,0,Band,NA,Genre 0\n"
    )
    assert len(read_songs(text, item=["tune"]).item_ids) == 6
    assert "it has 61 ratings" in caplog.text and "is taken for a timestamp" in caplog.text
