"""An OMDb cache of format 1, as docs/omdb.md described it at the release d0c0dbd, opens whole."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from released import made_up
from released.as_a_user import read_text_table, run_offline, starts_with
from support.servers import KEY, Omdb, film, serving

pytestmark = pytest.mark.slow

TITLES = [
    "Harbour, The (1990)",
    "Dust (1991)",
    "Café by Night (1992)",
    "Lost (1993)",
    "Sunken (1994)",
    "Flicker (1995)",
]
LONG_AGO = "2020-01-02T03:04:05+00:00"
ANSWERS = {
    "i=tt0000001": film("tt0000001", "The Harbour", 1990, "USA, UK"),
    "i=tt0000002": {"Response": "False", "Error": "Incorrect IMDb ID."},
    "t=Dust&y=1991": film("tt0000022", "Dust", 1991, "Turkey"),
    # The release stores a query as it is sent, so percent-encoded.
    "t=Caf%C3%A9+by+Night&y=1992": film("tt0000003", "Café by Night", 1992, "Mexico"),
    "t=Lost&y=1993": {"Response": "False", "Error": "Movie not found!"},
    "i=tt0000005": film("tt0000005", "Sunken", 1994, "Atlantis"),
    "t=Flicker&y=1995": {"Response": "False", "Error": "Error getting data."},
}
CONTINENTS = {
    "1": {"North America", "Europe"},
    "2": {"Asia"},
    "3": {"North America"},
    "5": {"Oceania"},
}
MOVIES = {
    "movielens": "ml",
    "continents": "omdb",
    "links": "links.csv",
    "country_overrides": "countries.csv",
    "compare_with": "other.csv",
}
DATA = "results/movies/data"


@pytest.fixture
def folder(tmp_path, write, monkeypatch):
    monkeypatch.delenv("OMDB_API_KEY", raising=False)
    made_up.write_movielens(tmp_path / "ml", TITLES)
    write("links.csv", "movieId,imdbId,tmdbId\n1,0000001,\n2,0000002,\n5,0000005,\n")
    write("countries.csv", "country,continent\nAtlantis,Oceania\n")
    write(
        "other.csv",
        "movie_id,continent\n1,Europe|North America\n2,Europe\n3,North America\n5,Oceania\n",
    )
    return tmp_path


def write_cache(path, error_fetched=LONG_AGO, version=1):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"PRAGMA user_version = {version}")
        database.execute(
            "CREATE TABLE answers "
            "(query TEXT PRIMARY KEY, fetched TEXT NOT NULL, answer TEXT NOT NULL)"
        )
        for query, answer in ANSWERS.items():
            fetched = error_fetched if "Flicker" in query else LONG_AGO
            row = [query, fetched, json.dumps(answer)]
            database.execute("INSERT INTO answers VALUES (?, ?, ?)", row)


def run(folder, server, *options, omdb=None, **others):
    with serving(server) as url:
        config = {"datasets": {"movies": MOVIES}, "omdb": {"url": url} | (omdb or {})}
        assert run_offline(folder, config, "splits", *options, **others) == []


def continents_in(folder):
    table = read_text_table(folder / DATA / "omdb-continents.csv", ",")
    assert starts_with(table, "movie_id imdb_id country continent")
    return {row.movie_id: set(row.continent.split("|")) for row in table.itertuples()}


def test_the_cache_serves_a_run_without_a_key(folder):
    write_cache(folder / "cache/omdb.sqlite", datetime.now(UTC).isoformat(timespec="seconds"))
    requests = []
    run(folder, lambda query: requests.append(query) or (401, b""), f"{DATA}/omdb-differences.csv")
    assert requests == []
    assert continents_in(folder) == CONTINENTS
    assert set(read_text_table(folder / DATA / "items.tsv")["item"]) == set(CONTINENTS)

    not_found = read_text_table(folder / DATA / "omdb-not-found.csv", ",")
    assert starts_with(not_found, "movie_id title reason")
    assert list(not_found["movie_id"]) == ["4", "6"] and all(not_found["reason"])

    differences = read_text_table(folder / DATA / "omdb-differences.csv", ",")
    assert starts_with(
        differences, "movie_id omdb_continent other_continent omdb_country other_country"
    )
    assert differences.iloc[:, :4].to_numpy().tolist() == [["2", "Asia", "Europe", "Turkey"]]


def test_only_an_old_passing_error_is_asked_again_and_no_answer_is_lost(folder):
    write_cache(folder / "kept/answers.sqlite")
    omdb = {"cache": "kept/answers.sqlite"}
    server = Omdb([film("tt0000006", "Flicker", 1995, "Russia")])
    run(folder, server, omdb=omdb, OMDB_API_KEY=KEY)
    assert server.asked == ["Flicker"]
    # The second run has only the cache, in whatever format the first left it.
    (folder / DATA / "omdb-continents.csv").unlink()
    run(folder, server, "--forceall", omdb=omdb)
    assert continents_in(folder) == CONTINENTS | {"6": {"Europe"}}


def test_a_newer_format_is_refused_and_left_untouched(folder):
    write_cache(path := folder / "cache/omdb.sqlite", version=9999)
    before = path.read_bytes()
    run(folder, Omdb([]), fails=True, OMDB_API_KEY=KEY)
    assert path.read_bytes() == before
    assert not (folder / DATA / "omdb-continents.csv").exists()
