import json
import sqlite3
from contextlib import closing

import pytest

from moregin.core.errors import InputError
from moregin.datasets.omdb.cache import open_cache
from moregin.datasets.omdb.client import Client
from moregin.datasets.omdb.countries import CountryTable
from moregin.datasets.omdb.enrich import continent_rows
from moregin.datasets.omdb.lookup import Finding, Movie, look_up
from moregin.datasets.omdb.titles import Film
from moregin.datasets.web import ATTEMPTS
from support.servers import KEY, Omdb, film, refusal, self_signed, serving

# These films are made up.
FILMS = [
    film("tt01", "The Harbour", 1990, "USA, West Germany"),
    film("tt02", "Dust", 1991, "Côte d&#x27;Ivoire"),
    film("tt03", "Nowhere", 1992, "N/A"),
]
MOVIES = [
    Movie("1", "Harbour, The (1990)", "tt01"),
    Movie("2", "Dust (1991)", "tt02"),
    Movie("3", "Nowhere (1992)", "tt03"),
]


@pytest.fixture
def find(tmp_path, caplog):
    caplog.set_level("INFO")

    def find(server, movies=MOVIES, key=KEY, scheme="http", certificate=None):
        with serving(server, certificate) as url, open_cache(tmp_path / "omdb.sqlite") as cache:
            client = Client(url.replace("http", scheme), key, timeout=0.3, pause=0)
            return look_up(movies, client, cache)

    yield find
    assert not any(KEY in record.getMessage() for record in caplog.get_records("call"))
    assert KEY.encode() not in (tmp_path / "omdb.sqlite").read_bytes()


def test_countries_become_continents(find):
    found = find(Omdb(FILMS))
    assert continent_rows(found, CountryTable()) == [
        ["1", "tt01", "USA|West Germany", "North America|Europe"],
        ["2", "tt02", "Côte d'Ivoire", "Africa"],
    ]
    assert found[MOVIES[2]].why_not == "no country"


def test_the_daily_limit_stops_and_a_rerun_asks_only_for_the_rest(find):
    server = Omdb(FILMS, allowance=1)
    with pytest.raises(InputError, match="daily limit.* 2 of 3 movies remain.*a rerun continues"):
        find(server)
    server.allowance = 2
    assert find(server) == find(server, key=None)
    assert server.asked == ["tt01", "tt02", "tt03"]


@pytest.mark.parametrize(
    ("key", "faults", "cause"),
    [
        ("wrong", [], "invalid; this is not the daily limit"),
        (None, [], "OMDB_API_KEY is not set. 3 of 3"),
        (KEY, [refusal("No API key provided.", 401)], "refuses the key"),
        (
            KEY,
            [(401, b'{"Response":"False","Error":"Request limit reached!"')],
            "daily limit for this key",
        ),
        (KEY, [(500, KEY.encode())] * ATTEMPTS, "HTTP 500, 5 times over. 3 of 3"),
        (KEY, ["cut"] * ATTEMPTS, "omdb.url: the connection was cut"),
        (KEY, [(200, b"<html>Please log in</html>")], "not OMDb's"),
    ],
)
def test_failures_are_told_apart_and_never_cached(find, key, faults, cause):
    server = Omdb(FILMS)
    server.faults = faults
    with pytest.raises(InputError, match=cause) as error:
        find(server, key=key)
    assert KEY not in str(error.value) and error.value.__cause__ is None
    assert find(server)[MOVIES[0]].imdb_id == "tt01"


def test_transient_failures_are_retried(find, caplog):
    server = Omdb(FILMS)
    server.faults = ["slow", (429, b""), (503, b""), "cut"]
    assert find(server)[MOVIES[0]].countries == ["USA", "West Germany"]
    assert "no answer within 0.3 s; trying again" in caplog.text


@pytest.mark.parametrize(
    "answer",
    [
        refusal("Incorrect IMDb ID."),
        refusal("Error getting data."),
        (
            200,
            b'{"Response":"False","Error":"Conversion from string "'
            + KEY.encode()
            + b'" failed."}',
        ),
        (200, json.dumps(FILMS[1]).encode()),  # another film
    ],
)
def test_a_failed_id_falls_back_to_the_title(find, answer):
    server = Omdb(FILMS)
    server.faults = [answer]
    assert find(server, MOVIES[:1])[MOVIES[0]].imdb_id == "tt01"
    assert server.asked == ["The Harbour"]


@pytest.mark.parametrize(
    "plot", ["a\tb", "a\r\nb", r"AC\sDC", r"C:\users", "ends in \\", 'a "big", "old" ship', "\x01"]
)
def test_a_film_is_kept_though_its_answer_is_not_valid_json(find, plot):
    ratings = [{"Source": "A site", "Value": "7/10"}]
    answer = json.dumps(
        {"Plot": "PLOT", "Ratings": ratings} | FILMS[0] | {"Country": "Curaçao, UK"}
    )
    server = Omdb([])
    server.faults = [(200, answer.replace("PLOT", plot).encode())]
    expected = {MOVIES[0]: Finding(["Curaçao", "UK"], "tt01")}
    assert find(server, MOVIES[:1]) == find(server, MOVIES[:1], key=None) == expected


def test_only_a_bad_certificate_is_called_one_and_not_retried(find, tmp_path, caplog):
    with pytest.raises(InputError, match="certificate could not be verified.*3 of 3") as error:
        find(Omdb(FILMS), certificate=self_signed(tmp_path))
    assert KEY not in str(error.value) and "trying again" not in caplog.text
    with pytest.raises(InputError, match=r"the connection failed \(SSLError\), 5 times over"):
        find(Omdb(FILMS), scheme="https")  # The server does not speak TLS.


def test_a_mistyped_address_is_named(find):
    with pytest.raises(InputError, match="omdb.url is not an HTTP or HTTPS address"):
        find(Omdb(FILMS), scheme="htp")


def test_an_answer_may_have_another_id(find):
    server = Omdb([])
    server.by_id["tt01"] = FILMS[0] | {"imdbID": "tt99"}
    assert find(server, MOVIES[:1])[MOVIES[0]].imdb_id == "tt99"


def test_a_film_without_an_id_is_found_by_its_other_name_and_never_as_another(find):
    server, seven = (
        Omdb([film("tt07", "Se7en", 1995, "USA")]),
        Movie("47", "Seven (a.k.a. Se7en) (1995)", None),
    )
    server.by_title["seven", "1995"] = film("tt08", "Seven Sundays", 1995, "France")
    assert find(server, [seven])[seven] == Finding(["USA"], "tt07")


def test_format_1_opens_and_its_old_transient_errors_are_retried(find, tmp_path):
    # The stored format, spelled out: every later release must pass this unchanged.
    with closing(sqlite3.connect(tmp_path / "omdb.sqlite")) as database, database:
        database.execute(
            "CREATE TABLE answers (query TEXT PRIMARY KEY, fetched TEXT NOT NULL, answer TEXT NOT NULL)"
        )
        database.execute("PRAGMA user_version = 1")
        for query, answer in (
            ("i=tt01", json.dumps(FILMS[0])),
            ("i=tt02", refusal("Error getting data.")[1].decode()),
        ):
            database.execute(
                "INSERT INTO answers VALUES (?, '2020-01-01T00:00:00+00:00', ?)", [query, answer]
            )
    server = Omdb(FILMS)
    assert [found.imdb_id for found in find(server, MOVIES[:2]).values()] == ["tt01", "tt02"]
    assert server.asked == ["tt02"]


def test_a_newer_or_damaged_cache_is_left_alone(find, tmp_path):
    with closing(sqlite3.connect(tmp_path / "omdb.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer moregin"):
        find(Omdb(FILMS))
    (tmp_path / "omdb.sqlite").write_bytes(b"rubbish" * 100)
    with pytest.raises(InputError, match="omdb.sqlite: the OMDb cache cannot be used"):
        find(Omdb(FILMS))
    assert (tmp_path / "omdb.sqlite").read_bytes() == b"rubbish" * 100


@pytest.mark.parametrize("column", ["answer", "fetched"])
def test_a_damaged_row_of_the_cache_is_named(find, tmp_path, column):
    find(Omdb(FILMS))
    with closing(sqlite3.connect(tmp_path / "omdb.sqlite")) as database, database:
        database.execute(f"UPDATE answers SET {column} = '{{' WHERE query = 'i=tt02'")
    with pytest.raises(InputError, match="omdb.sqlite: .*the answer to i=tt02 is damaged"):
        find(Omdb(FILMS))


def test_unknown_countries_are_listed_and_overrides_settle_them(write):
    found = {MOVIES[0]: Finding(["Atlantis", "Turkey", "Oz"])}
    with pytest.raises(InputError, match="'Atlantis', 'Oz'.*country_overrides"):
        continent_rows(found, CountryTable())
    overrides = write("own.csv", "Country;Continent\natlantis;europe\nOz;Oceania\nTurkey;Europe\n")
    assert continent_rows(found, CountryTable(overrides))[0][3] == "Europe|Oceania"


@pytest.mark.parametrize(
    ("title", "answer", "year", "by_id", "by_search"),
    [
        ("Harbour, The(1990)", "The Harbour", 1991, True, True),
        ("Harbour, The (1990)", "The Harbour", 1993, False, False),
        ("Salt &#38; Pepper (1990)", "Salt and Pepper", 1990, True, True),
        ("Summer, The (Été, L') (1990)", "L'ete", 1990, True, True),
        ("Harbour II (1990)", "Harbour Part 2", 1990, True, True),
        ("Harbour II (1990)", "Harbour III", 1990, False, False),
        ("Harbour (1990)", "Harbour 2", 1991, False, False),
        ("Harbour (1990)", "Harbour: The Last Ship", 1990, True, False),
        ("Harbour (1990)", "The Making of Harbour", 1990, False, False),
        ("Harbour of Shadows (1990)", "Harbor of Shadows", 1990, True, False),
        ("Harbour (1990)", "Ann Lee's Harbour", 1990, True, False),
        ("Harbour (1990)", "Dead Harbour", 1990, False, False),
        ("Harbour (1990)", "Harbour Business", 1990, False, False),
        ("Harbour (1990)", "Dust", 1990, False, False),
    ],
)
def test_the_same_film(title, answer, year, by_id, by_search):
    found = [
        Film.of(title).is_answered_by(film("", answer, year, ""), linked)
        for linked in (True, False)
    ]
    assert found == [by_id, by_search]
