"""The table of continents built from OMDb's answers, and its comparison with another."""

import logging
from collections.abc import Mapping
from pathlib import Path

from moregin.core.errors import InputError, quoted
from moregin.datasets import movielens
from moregin.datasets.omdb.countries import CountryTable
from moregin.datasets.omdb.lookup import Finding, Movie
from moregin.files import cells
from moregin.files.archive import member_table
from moregin.files.atomic import PathLike
from moregin.files.columns import Layout
from moregin.files.table import read_table

log = logging.getLogger(__name__)

LINKS = Layout(required=("item", "imdbId"))
TABLE_COLUMNS = ["movie_id", "imdb_id", "country", "continent"]
NOT_FOUND_COLUMNS = ["movie_id", "title", "reason"]
DIFFERENCE_COLUMNS = [
    "movie_id",
    "omdb_continent",
    "other_continent",
    "omdb_country",
    "other_country",
]


def movies_to_find(movies_source: PathLike, links_source: PathLike) -> list[Movie]:
    """Return the MovieLens movies to look up, each with its IMDb id if the links give one."""
    movies = movielens.read_movies(movies_source)
    if Path(links_source).suffix.lower() == ".zip":
        links = member_table(links_source, "links.csv", LINKS)
    else:
        links = read_table(links_source, LINKS)
    linked, numbers = cells.ids(links, "item"), cells.texts(links, "imdbId")
    imdb_ids = {}
    for row in range(len(links)):
        # A spreadsheet drops the leading zeros, and pandas may add ".0".
        if number := numbers.at(row).removeprefix("tt").removesuffix(".0"):
            if not number.isdecimal():
                raise links.error(row, "imdbId", f"{numbers.at(row)!r} is not an IMDb id")
            imdb_ids[linked.at(row)] = f"tt{int(number):07}"
    ids, titles = cells.ids(movies, "item"), cells.texts(movies, "title")
    return [
        Movie(ids.at(row), titles.at(row), imdb_ids.get(ids.at(row))) for row in range(len(movies))
    ]


def continent_rows(
    findings: Mapping[Movie, Finding], country_table: CountryTable
) -> list[list[str]]:
    """Return a row of `TABLE_COLUMNS` for each movie that has a country.

    A country whose continent is unknown is an error.
    """
    if unknown := country_table.unknown(
        name for finding in findings.values() for name in finding.countries
    ):
        raise InputError(
            f"no continent is known for {quoted(unknown, 100)}. List each in a CSV file with the "
            "columns country and continent, name it in the dataset's `country_overrides`, and "
            "run again; OMDb's answers are stored"
        )
    rows = []
    for movie, found in findings.items():
        if found.countries:
            continents = country_table.continents(found.countries)
            rows.append([movie.id, found.imdb_id, "|".join(found.countries), "|".join(continents)])
    log.info(
        f"OMDb: {len(rows):,} movies have a continent, and {len(findings) - len(rows):,} have none"
    )
    return rows


def not_found_rows(findings: Mapping[Movie, Finding]) -> list[list[str]]:
    """Return a row of `NOT_FOUND_COLUMNS` for each movie for which no country was found."""
    return [
        [movie.id, movie.title, found.why_not]
        for movie, found in findings.items()
        if not found.countries
    ]


def difference_rows(
    ours: PathLike, theirs: PathLike, authors_version: str | None
) -> list[list[str]]:
    """Return a row of `DIFFERENCE_COLUMNS` for each movie on which the two tables disagree.

    They disagree if its sets of continents differ, or if only one of them gives it any.
    """
    from_omdb, other = _by_movie(ours), _by_movie(theirs, authors_version)
    rows = []
    for movie in cells.in_id_order([*from_omdb, *other]):
        continents, countries = from_omdb.get(movie, ("", ""))
        other_continents, other_countries = other.get(movie, ("", ""))
        if set(continents.split("|")) != set(other_continents.split("|")):
            rows.append([movie, continents, other_continents, countries, other_countries])
    log.info(f"{len(rows):,} movies have other continents in {theirs}")
    return rows


def _by_movie(path: PathLike, authors_version: str | None = None) -> dict[str, tuple[str, str]]:
    """Read a table of continents, and return each movie's continents and countries as text."""
    table = movielens.read_continents(path, authors_version)
    ids, continents = cells.ids(table, "item"), cells.texts(table, "continent")
    countries = cells.texts(table, "country") if "country" in table.columns else None
    return {
        ids.at(row): (continents.at(row), countries.at(row) if countries else "")
        for row in range(len(table))
    }
