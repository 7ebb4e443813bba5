"""This module holds the settings that say how to read a table, where the table cannot tell."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from moregin.errors import KeyedError, quoted, unknown

# This maps a setting to its value for all tables, or to a mapping from tables to values.
ReadingSettings = Mapping[str, Any]

PARTS_OF_RATINGS = ("train", "validation", "test")
TABLES = ("ratings", *PARTS_OF_RATINGS, "items", "providers", "users", "candidates", "lists")
GUARDS = ("ids", "times", "labels", "titles", "quotes")
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """A reading says how one table is read. What is None is told from the file.

    Attributes:
        table: This is one of `TABLES`, or empty.
        encoding: This is the encoding of a text file.
        delimiter: This separates the fields of a text file. A space stands for any white space.
        quote: This character may enclose a field. If it is empty, none does.
        header: These are the names of the columns, for a file that has no header.
        sheet: This is the sheet of a workbook.
        decimal: This is the decimal mark. The other of "." and "," may then group thousands.
        time_format: This is the format of the times, as for `strptime`.
        trust: These `GUARDS` refuse nothing.
    """

    table: str = ""
    encoding: str = "utf-8"
    delimiter: str | None = None
    quote: str = '"'
    header: tuple[str, ...] | None = None
    sheet: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    trust: tuple[str, ...] = ()

    def setting(self, name: str, value: str, plain: str | None = None) -> str:
        """Spell a setting of this table for a message, as in a config and on the command line."""
        in_config, flag = f"{{{self.table}: {value}}}", f"{self.table}={plain or value}"
        if not self.table:
            in_config, flag = value, plain or value
        return f"`{name}: {in_config}` (--{name.replace('_', '-')} {flag})"


USUAL = Reading()
SETTINGS = tuple(field.name for field in fields(Reading) if field.name != "table")


def reading_of(settings: ReadingSettings | None, table: str) -> Reading:
    """Return how one table is read. What is set for `ratings` holds for each part of them."""
    own = {}
    for name, value in (settings or {}).items():
        if isinstance(value, Mapping):
            value = value.get(table, value.get("ratings") if table in PARTS_OF_RATINGS else None)
        if value is not None:
            own[name] = _checked(name, value)
    return Reading(table, **own)


def checked_reading(settings: ReadingSettings) -> ReadingSettings:
    """Return the settings as they are, or raise a `KeyedError` at the first bad one."""
    for name, given in settings.items():
        if name not in SETTINGS:
            raise KeyedError([name], unknown("option", name, SETTINGS))
        for table in given if isinstance(given, Mapping) else ():
            if table not in TABLES:
                raise KeyedError([name, table], unknown("table", table, TABLES))
    for table in TABLES:
        reading_of(settings, table)
    return settings


def overruled_by(guard: str) -> str:
    """Say, for the end of a message, how a guard is overruled."""
    return f"If it is meant as it stands, set `trust: [{guard}]` (--trust {guard})"


def _checked(name: str, value: Any) -> Any:
    if name in ("header", "trust"):
        names = value.split(",") if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(one, str) for one in names):
            raise KeyedError([name], f"{value!r} should be a list of names")
        if name == "trust" and (strangers := set(names) - set(GUARDS)):
            raise KeyedError([name], f"{min(strangers)!r} is not one of {quoted(GUARDS)}")
        return tuple(names)
    if not isinstance(value, str):
        raise KeyedError([name], f"{value!r} should be text")
    value = DELIMITER_NAMES.get(value, value) if name == "delimiter" else value
    printable = value.isascii() and value.replace("\t", "").isprintable()
    fits, wanted = {
        "encoding": (_is_encoding(value), "an encoding, such as cp1252, latin-1 or utf-16"),
        "delimiter": (value and not {*value} & {*'\r\n\0"'}, "a delimiter, such as ';' or tab"),
        "quote": (printable and len(value.strip()) == len(value) <= 1, "one character, or empty"),
        "decimal": (value in (".", ","), "'.' or ','"),
        "time_format": ("%" in value, "a format such as '%d/%m/%Y %H:%M'"),
    }.get(name, (True, ""))
    if not fits:
        raise KeyedError([name], f"{value!r} is not {wanted}")
    return value


def _is_encoding(name: str) -> bool:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        return False
    return True
