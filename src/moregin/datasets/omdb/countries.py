"""The continent of each country.

Where a country spans two continents, the table follows the authors of the MOReGIn paper.
"""

import html
from collections.abc import Iterable
from pathlib import Path

from moregin.files import cells
from moregin.files.atomic import PathLike
from moregin.files.columns import Layout
from moregin.files.table import read_table

COUNTRY_TABLE = Layout(required=("country", "continent"))


def countries_in(field: str) -> list[str]:
    """Return the distinct countries in the `Country` field of an answer from OMDb."""
    names = (name.strip() for name in html.unescape(field).split(","))
    return list(dict.fromkeys(name for name in names if name not in ("", "N/A")))


class CountryTable:
    """The continent of each country, whatever the case of its name.

    The rows of the `overrides` file add to the shipped table, or replace its rows.
    """

    def __init__(self, overrides: PathLike | None = None) -> None:
        self._continents: dict[str, str] = {}
        for path in filter(None, (Path(__file__).with_name("countries.csv"), overrides)):
            table = read_table(path, COUNTRY_TABLE)
            countries, continents = cells.texts(table, "country"), cells.texts(table, "continent")
            spelling = {name.casefold(): name for name in self._continents.values()}
            for row in range(len(table)):
                if not (name := continents.at(row)):
                    raise table.error(row, "continent", "it is empty")
                self._continents[countries.at(row).casefold()] = spelling.get(name.casefold(), name)

    def unknown(self, countries: Iterable[str]) -> list[str]:
        """Return, in sorted order, those of the countries that the table lacks."""
        return sorted({name for name in countries if name.casefold() not in self._continents})

    def continents(self, countries: Iterable[str]) -> list[str]:
        """Return the distinct continents of these countries, in order of first appearance."""
        return list(dict.fromkeys(self._continents[name.casefold()] for name in countries))
