"""A cache of format 1, spelled out as docs/omdb.md describes it. It must always open whole."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from moregin.core.errors import InputError
from moregin.datasets.omdb.cache import open_cache
from moregin.datasets.omdb.client import Client
from moregin.datasets.omdb.lookup import Movie, look_up
from support.servers import KEY, Omdb, film, serving

LONG_AGO = "2020-01-02T03:04:05+00:00"
MOVIES = [
    Movie("1", "Harbour, The (1990)", "tt0000001"),
    Movie("2", "Dust (1991)", "tt0000002"),
    Movie("3", "Café by Night (1992)", None),
    Movie("4", "Lost (1993)", None),
    Movie("5", "Flicker (1995)", None),
]
ANSWERS = {
    "i=tt0000001": film("tt0000001", "The Harbour", 1990, "USA, UK"),
    "i=tt0000002": {"Response": "False", "Error": "Incorrect IMDb ID."},
    "t=Dust&y=1991": film("tt0000022", "Dust", 1991, "Turkey"),
    "t=Caf%C3%A9+by+Night&y=1992": film("tt0000003", "Café by Night", 1992, "Mexico"),
    "t=Lost&y=1993": {"Response": "False", "Error": "Movie not found!"},
    "t=Flicker&y=1995": {"Response": "False", "Error": "Error getting data."},
}
COUNTRIES = [["USA", "UK"], ["Turkey"], ["Mexico"], []]


def stored(folder, fetched=LONG_AGO, version=1):
    with closing(sqlite3.connect(path := folder / "omdb.sqlite")) as database, database:
        database.execute(f"PRAGMA user_version = {version}")
        database.execute(
            "CREATE TABLE answers "
            "(query TEXT PRIMARY KEY, fetched TEXT NOT NULL, answer TEXT NOT NULL)"
        )
        rows = [(query, fetched, json.dumps(answer)) for query, answer in ANSWERS.items()]
        database.executemany("INSERT INTO answers VALUES (?, ?, ?)", rows)
    return path


def countries(path, server, key=KEY):
    with serving(server) as url, open_cache(path) as cache:
        return [found.countries for found in look_up(MOVIES, Client(url, key), cache).values()]


def test_nothing_is_asked_again_within_a_day(tmp_path):
    path, server = stored(tmp_path, datetime.now(UTC).isoformat(timespec="seconds")), Omdb([])
    assert countries(path, server) == [*COUNTRIES, []] and not server.asked


def test_only_an_old_passing_error_is_asked_again_and_no_answer_is_lost(tmp_path):
    path, server = stored(tmp_path), Omdb([film("tt0000005", "Flicker", 1995, "Russia")])
    assert countries(path, server) == countries(path, server, None) == [*COUNTRIES, ["Russia"]]
    assert server.asked == ["Flicker"]


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    before = (path := stored(tmp_path, version=9999)).read_bytes()
    with pytest.raises(InputError, match="format 9999"):
        countries(path, Omdb([]))
    assert path.read_bytes() == before
