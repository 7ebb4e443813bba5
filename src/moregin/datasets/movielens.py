"""MovieLens-1M (Harper and Konstan 2015), joined to a table of continents."""

import hashlib
import logging

import pyarrow as pa
import pyarrow.compute as pc

from moregin.errors import InputError, quoted
from moregin.files import cells
from moregin.files.archive import is_the_member, read_member
from moregin.files.atomic import PathLike
from moregin.files.columns import ColumnNames, Layout
from moregin.files.table import Table, read_table

log = logging.getLogger(__name__)

OFFICIAL_RATINGS_MD5 = "a89aa3591bc97d6d4e0c89459ff39362"
CONTINENT_TABLE = Layout(required=("item", "continent"), optional=("country",))
# In the authors' table, `item_id` is only a row number.
MOVIE_ID: ColumnNames = {"item": ("movie_id", "item")}


def read_ratings(source: PathLike) -> Table:
    content = read_member(source, "ratings.dat")
    if (found := hashlib.md5(content, usedforsecurity=False).hexdigest()) != OFFICIAL_RATINGS_MD5:
        log.warning(
            f"{_label(source, 'ratings.dat')} has md5 {found}, not the official "
            f"{OFFICIAL_RATINGS_MD5}. It is used as it is."
        )
    return _parse(content, _label(source, "ratings.dat"), ("user", "item", "rating", "timestamp"))


def read_movies(source: PathLike) -> Table:
    content = read_member(source, "movies.dat")
    return _parse(content, _label(source, "movies.dat"), ("item", "title", "genre"))


def read_continents(path: PathLike) -> Table:
    return read_table(path, CONTINENT_TABLE, MOVIE_ID)


def item_table(movies: Table, continents: Table, names: ColumnNames) -> Table:
    """Groups and categories of each movie: any of its continent, country, genre and decade."""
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
    headers = {"item": "movie_id"}
    for role, default in (("groups", "continent"), ("categories", "genre")):
        headers[role] = str(names.get(role, default)).lower()
        if headers[role] not in offered:
            raise InputError(
                f"columns.{role}: {headers[role]!r} is not one of {quoted(sorted(offered))}"
            )
    columns = {role: offered.get(name, movies.columns["item"]) for role, name in headers.items()}
    return Table(f"{movies.source} with {continents.source}", columns, headers, movies.place)


def _label(source: PathLike, name: str) -> str:
    return str(source) if is_the_member(source, name) else f"{source}: {name}"


def _parse(content: bytes, path: str, roles: tuple[str, ...]) -> Table:
    text = content.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").flatten())
    filled = pc.not_equal(lines, "")

    def place(row: int) -> str:
        return f"line {pc.indices_nonzero(filled)[row].as_py() + 1}"

    fields = pc.split_pattern(lines.filter(filled), "::")
    if not len(fields):
        raise InputError(f"{path}: there are no rows")
    if (row := pc.index(pc.not_equal(pc.list_value_length(fields), len(roles)), True).as_py()) >= 0:
        raise InputError(f"{path}, {place(row)}: expected {'::'.join(roles)}")
    columns = {role: pc.list_element(fields, index) for index, role in enumerate(roles)}
    return Table(path, columns, {role: role for role in roles}, place)
