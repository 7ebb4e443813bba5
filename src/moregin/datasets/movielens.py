"""MovieLens (Harper and Konstan 2015), joined to a table of continents.

MovieLens-1M has `.dat` files. The *later* releases, 20M, 25M and 32M, have CSV files, with the
movies' IMDb ids and without the users' attributes.
"""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from moregin.core.errors import InputError, KeyedError, quoted
from moregin.core.notes import NONE, WHOLE, warn
from moregin.core.outline import Outline
from moregin.core.types import Dataset
from moregin.datasets import authors_table
from moregin.datasets.catalogue import ITEMS, build_catalogue
from moregin.datasets.ratings import STANDARD, Cleaning, build_dataset
from moregin.datasets.source import CONFIGRE, DOWNLOADS, Download, Inputs, Source
from moregin.datasets.users import with_user_attributes
from moregin.files import cells
from moregin.files.archive import (
    holds_member,
    is_the_member,
    member_path,
    member_table,
    read_member,
)
from moregin.files.atomic import PathLike
from moregin.files.columns import ColumnNames, Layout, stated_names
from moregin.files.reading import Reading
from moregin.files.table import Table, read_table

log = logging.getLogger(__name__)

OFFICIAL_RATINGS_MD5 = "a89aa3591bc97d6d4e0c89459ff39362"
CONTINENT_TABLE = Layout(required=("item", "continent"), optional=("country",))
# In the authors' table, `item_id` is only a row number.
MOVIE_ID: ColumnNames = {"item": ("movie_id", "item")}
RATING_ROLES = ("user", "item", "rating", "timestamp")
USER_ATTRIBUTES = ("gender", "age", "occupation")
AGES = {1: "under 18", 18: "18–24", 25: "25–34", 35: "35–44", 45: "45–49", 50: "50–55", 56: "56+"}
OCCUPATIONS = (
    *("other", "academic/educator", "artist", "clerical/admin", "college/grad student"),
    *("customer service", "doctor/health care", "executive/managerial", "farmer", "homemaker"),
    *("K-12 student", "lawyer", "programmer", "retired", "sales/marketing", "scientist"),
    *("self-employed", "technician/engineer", "tradesman/craftsman", "unemployed", "writer"),
)
AUTHORS_VERSIONS = ("realigned", "authors")  # `authors` is their table as published.
AUTHORS_CONTINENTS = ("Africa", "Asia", "Europe", "North America", "Oceania", "South America")
USUAL_COLUMNS = {"groups": "continent", "categories": "genre"}
PUBLIC_FILES = {
    "ml-1m.zip": Download(
        "https://files.grouplens.org/datasets/movielens/ml-1m.zip",
        "sha256",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        10**7,
        "movielens",
    ),
    # Only for its links.csv. Later releases have lost ids, and given one to another film.
    "ml-20m.zip": Download(
        "https://files.grouplens.org/datasets/movielens/ml-20m.zip",
        "md5",
        "cd245b17a1ae2cc31bb14903e1204af3",
        4 * 10**8,
        "links",
    ),
    "authors-continents.csv": Download(
        f"{CONFIGRE}/Movies/items.csv",
        "sha256",
        "edda82115af44c19366583741b229fd7993db846b241a50b33ecce1d7806ab42",
        10**7,
        "authors_table",
    ),
}


@dataclass(frozen=True)
class Keys:
    """The keys of a MovieLens entry. A file that is not named is downloaded.

    Attributes:
        movielens: A folder or a zip of MovieLens-1M, 20M, 25M or 32M.
        continents: `realigned`, `authors`, `omdb` or the path of a table.
        authors_table: A local copy of the authors' table, as they published it.
        links: The movies' IMDb ids, for OMDb.
        country_overrides: A table that gives countries from OMDb their continents.
        compare_with: The table from OMDb is compared with `realigned`, `authors` or a path.
    """

    movielens: str | None = None
    continents: str | None = None
    authors_table: str | None = None
    links: str | None = None
    country_overrides: str | None = None
    compare_with: str | None = "realigned"

    @property
    def version(self) -> str:
        """`continents`, with its default filled in."""
        return self.continents or AUTHORS_VERSIONS[0]

    @cached_property
    def is_later(self) -> bool:
        """Whether it names a release after MovieLens-1M."""
        return self.movielens is not None and _is_later(self.movielens)

    @property
    def compared_with(self) -> str | None:
        """What the table from OMDb is compared with. The authors' table is of MovieLens-1M alone."""
        lacking = self.is_later and self.compare_with in AUTHORS_VERSIONS
        return self.compare_with if self.continents == "omdb" and not lacking else None

    def table(self, wanted: str) -> tuple[str, str | None]:
        """Return the path of a table of continents, and which version of the authors' it is."""
        if wanted not in AUTHORS_VERSIONS:
            return wanted, None
        return self.authors_table or f"{DOWNLOADS}/authors-continents.csv", wanted

    def file(self, stem: str) -> str:
        """Return the path of one of MovieLens's files, or of the zip that holds it."""
        name = f"{stem}.csv" if self.is_later else f"{stem}.dat"
        return _file_in(self.movielens or f"{DOWNLOADS}/ml-1m.zip", name)

    def omdb_files(self) -> dict[str, str]:
        """Return the files, by role, from which the movies are looked up in OMDb."""
        own = self.movielens if self.is_later else None
        links = _file_in(self.links or own or f"{DOWNLOADS}/ml-20m.zip", "links.csv")
        overrides = {"overrides": self.country_overrides} if self.country_overrides else {}
        return {"movies": self.file("movies"), "links": links, **overrides}


def inputs(keys: Keys, folder: str) -> Inputs:
    """Return MovieLens's files and the table of continents."""
    wanted = keys.version
    if keys.is_later and wanted in AUTHORS_VERSIONS:
        raise KeyedError(
            ["continents"],
            f"the authors' table has only the movies of MovieLens-1M, and {keys.movielens} is a "
            "later release. Set `continents` to `omdb`, or to the path of a table",
        )
    table, version = keys.table(f"{folder}/omdb-continents.csv" if wanted == "omdb" else wanted)
    files = {"ratings": keys.file("ratings"), "movies": keys.file("movies")}
    if keys.is_later:
        return Inputs(files | {"continents": table}, label_options={"authors_version": None})
    if not is_the_member(files["ratings"], "ratings.dat"):
        files["users"] = files["ratings"]  # The zip may not have been downloaded yet.
    elif (users := Path(files["ratings"]).with_name("users.dat")).is_file():
        files["users"] = str(users)
    return Inputs(files | {"continents": table}, label_options={"authors_version": version})


def read(
    files: Mapping[str, str],
    columns: ColumnNames,
    cleaning: Cleaning = STANDARD,
    authors_version: str | None = None,
) -> Dataset:
    """Join the ratings to the movies with their continents, and to the users' attributes."""
    continents = read_continents(files["continents"], authors_version)
    if authors_table.is_as_published(continents):
        warn(
            log,
            f"{files['continents']} is the authors' table, used as published. That gives the "
            "paper's cells, but gives movies other movies' countries; `continents: realigned` "
            "restores the order. See docs/findings.md",
            WHOLE,
        )
    items = item_table(read_movies(files["movies"]), continents, columns)
    dataset = build_dataset(
        build_catalogue(items), {"train": read_ratings(files["ratings"])}, columns, cleaning
    )
    try:
        if "users" in files:
            return with_user_attributes(dataset, read_users(files["users"]))
    except InputError as error:  # The paper's experiment does not need this file.
        warn(log, "users.dat cannot be read, so the users get no attributes", NONE, f": {error}")
    return dataset


def outline(keys: Keys, columns: ColumnNames, _: Mapping[str, str]) -> Outline:
    """Read the movies and their continents if both are on disk, or else say what is fixed."""
    given = inputs(keys, "")
    movies, table = given.files["movies"], given.files["continents"]
    version = given.label_options["authors_version"]
    users = dict.fromkeys(USER_ATTRIBUTES if "users" in given.files else ())
    if keys.version != "omdb" and Path(movies).exists() and Path(table).exists():
        items = item_table(read_movies(movies), read_continents(table, version), columns)
        return build_catalogue(items).outline(users)
    fixed = {"continent": list(AUTHORS_CONTINENTS)} if version else {}
    labels = {role: fixed.get(name) for role, name in _label_columns(columns).items()}
    return Outline(labels | {"country": None, "title": None}, users)


def read_ratings(source: PathLike) -> Table:
    """Read the file of ratings, or the one in a zip. Warn if ratings.dat is not the official one."""
    if _is_later(source):
        return member_table(source, "ratings.csv", Layout(RATING_ROLES))
    table = _read_dat(source, "ratings.dat", RATING_ROLES)
    found = hashlib.md5(read_member(source, "ratings.dat"), usedforsecurity=False).hexdigest()
    if found != OFFICIAL_RATINGS_MD5:
        log.warning(
            f"{table.source} has md5 {found}, not the official {OFFICIAL_RATINGS_MD5}. It is used "
            "as it is."
        )
    return table


def read_movies(source: PathLike) -> Table:
    """Read the file of movies, or the one in a zip."""
    if _is_later(source):
        movies = member_table(source, "movies.csv", Layout(("item", "title", "genres")))
        return replace(movies, columns=movies.columns | {"genre": movies.columns["genres"]})
    return _read_dat(source, "movies.dat", ("item", "title", "genre"))


def read_users(source: PathLike) -> Table:
    """Read users.dat, or the one in a zip."""
    table = _read_dat(source, "users.dat", ("user", *USER_ATTRIBUTES, "zip"))
    return replace(table, others={name: table.columns[name] for name in USER_ATTRIBUTES})


def read_continents(path: PathLike, authors_version: str | None = None) -> Table:
    """Read any table of continents, or the authors' table in one of its two versions."""
    table = read_table(path, CONTINENT_TABLE, MOVIE_ID)
    if authors_version:
        authors_table.require_as_published(table)
    return authors_table.realigned(table) if authors_version == "realigned" else table


def item_table(movies: Table, continents: Table, names: ColumnNames) -> Table:
    """Give each movie groups and categories, from any of its continent, country, genre and decade."""
    movie_ids, listed = cells.ids(movies, "item"), cells.ids(continents, "item")
    if len(listed.values) < len(continents):
        row = next(row for row, code in enumerate(listed.codes) if code < row)
        raise continents.error(row, "item", f"movie {listed.at(row)!r} is listed twice")
    rows = movie_ids.positions_in(listed.values)
    years = pc.extract_regex(movies.columns["title"], r"\((?P<decade>\d{3})\d\)\s*$")
    decades = [year and f"{year['decade']}0s" for year in years.to_pylist()]
    offered = {"genre": movies.columns["genre"], "decade": pa.array(decades, pa.string())}
    for role in continents.columns.keys() - {"item"}:
        offered[role] = continents.columns[role].take(pa.array(rows, mask=rows < 0))
    label_columns = {
        role: name
        for role, name in _label_columns(names).items()
        if not ITEMS.computes(role, names)
    }
    for role, name in label_columns.items():
        if name not in offered:
            raise InputError(f"columns.{role}: {name!r} is not one of {quoted(sorted(offered))}")
    headers = {"item": "movie_id", **label_columns}
    columns = {role: offered.get(name, movies.columns["item"]) for role, name in headers.items()}
    others = {"country": offered["country"]} if "country" in offered else {}
    others["title"] = movies.columns["title"]
    source = f"{movies.source} with {continents.source}"
    return Table(source, columns, headers, movies.place, others, names=names)


def _label_columns(names: ColumnNames) -> dict[str, str]:
    """Return the column of the groups and of the categories, unless it is stated that there is none."""
    stated = {role: stated_names({**USUAL_COLUMNS, **names}, role) for role in USUAL_COLUMNS}
    return {role: found[0].lower() for role, found in stated.items() if found}


def _is_later(source: PathLike) -> bool:
    """Tell whether a file, a folder or a zip is of a later release."""
    if holds_member(source, "ratings.dat"):
        return False
    return is_the_member(source, "ratings.csv") or holds_member(source, "ratings.csv")


def _file_in(source: str, name: str) -> str:
    """Return the file itself where `source` is a folder, since Snakemake does not look inside."""
    return str(member_path(Path(source), name)) if Path(source).is_dir() else source


def _read_dat(source: PathLike, name: str, roles: tuple[str, ...]) -> Table:
    reading = Reading(encoding="latin-1", delimiter="::", header=roles)
    try:
        return member_table(source, name, Layout(roles), reading)
    except InputError as error:
        fixed = f"MovieLens's {name} is always read as {'::'.join(roles)}"
        raise InputError(f"{error}. {fixed}, whatever the settings") from None


SOURCE = Source(
    Keys,
    inputs,
    read,
    outline,
    path_keys={
        "movielens": (),
        "continents": (*AUTHORS_VERSIONS, "omdb"),
        "authors_table": (),
        "links": (),
        "country_overrides": (),
        "compare_with": AUTHORS_VERSIONS,
    },
    downloads=PUBLIC_FILES,
    # On true continents the experiment is another one, and is kept apart from the paper's.
    printed_cells=lambda keys: None if keys.version == "realigned" or keys.is_later else "movies",
    user_codes={
        "age": {str(code): name for code, name in AGES.items()},
        "occupation": {str(code): name for code, name in enumerate(OCCUPATIONS)},
    },
)
