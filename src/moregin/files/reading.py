"""The settings that say how to read a table, where the table cannot tell."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from moregin.core.errors import KeyedError, quoted, unknown

# By setting, its value for all tables, or a mapping from tables to values.
ReadingSettings = Mapping[str, Any]

PARTS_OF_RATINGS = ("train", "validation", "test")
TABLES = ("ratings", *PARTS_OF_RATINGS, "items", "providers", "users", "candidates", "lists")
GUARDS = ("ids", "times", "labels", "titles", "quotes")
LAYOUTS = ("long", "user_rows")
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """How one table is read. What is None is told from the file.

    Attributes:
        table: One of `TABLES`, or empty.
        delimiter: A space stands for any white space.
        quote: The character that may enclose a field. If it is empty, none does.
        header: The names of the columns, for a file that has no header.
        decimal: The decimal mark. The other of "." and "," may then group thousands.
        time_format: As for `strptime`.
        layout: One of `LAYOUTS`.
        one_hot: For each column of labels, the 0/1 columns that it is made of.
        first_id: The id of a matrix's first row and column.
        trust: The `GUARDS` that refuse nothing.
    """

    table: str = ""
    encoding: str = "utf-8"
    delimiter: str | None = None
    quote: str = '"'
    header: tuple[str, ...] | None = None
    sheet: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    layout: str | None = None
    one_hot: Mapping[str, tuple[str, ...]] | None = None
    first_id: int | None = None
    trust: tuple[str, ...] = ()

    @property
    def holds_pairs(self) -> bool:
        """Whether the table is one of users and their items."""
        return self.table in ("ratings", *PARTS_OF_RATINGS, "candidates", "lists")

    def setting(self, name: str, value: str, plain: str | None = None) -> str:
        """Spell a setting of this table for a message, as in a config and on the command line."""
        in_config, flag = f"{{{self.table}: {value}}}", f"{self.table}={plain or value}"
        if not self.table:
            in_config, flag = value, plain or value
        return f"`{name}: {in_config}` (--{name.replace('_', '-')} {flag})"


USUAL = Reading()
SETTINGS = tuple(field.name for field in fields(Reading) if field.name != "table")


def table_reading(settings: ReadingSettings | None, table: str) -> Reading:
    """Return how one table is read. What is set for `ratings` holds for each part of them."""
    stated = {}
    for name, given in (settings or {}).items():
        values = _by_table(name, given)
        value = values.get(table, values.get("ratings") if table in PARTS_OF_RATINGS else None)
        if value is not None:
            stated[name] = _checked(name, value)
    return Reading(table, **stated)


def checked_reading(settings: ReadingSettings) -> ReadingSettings:
    """Return the settings as they are, or raise a `KeyedError` at the first bad one."""
    for name, given in settings.items():
        if name not in SETTINGS:
            raise KeyedError([name], unknown("option", name, SETTINGS))
        for table in _by_table(name, given):
            if table not in TABLES:
                raise KeyedError([name, table], unknown("table", table, TABLES))
    for table in TABLES:
        table_reading(settings, table)
    return settings


def overruled_by(guard: str) -> str:
    """Say, for the end of a message, how a guard is overruled."""
    return f"If it is meant as it stands, set `trust: [{guard}]` (--trust {guard})"


def _by_table(name: str, given: Any) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(TABLES, given)
    # The value of `one_hot` is a mapping itself, and is for the items unless it names a table.
    is_one = name == "one_hot" and not all(isinstance(one, Mapping) for one in given.values())
    return {"items": given} if is_one else given


def _checked(name: str, value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # such as a frame's columns.
    if name == "one_hot":
        if not isinstance(value, Mapping):
            raise KeyedError([name], f"{value!r} should be like {{categories: [War, Drama]}}")
        return {str(role): _checked(f"{name}.{role}", names) for role, names in value.items()}
    if name == "first_id":
        if str(value) not in ("0", "1"):
            raise KeyedError([name], f"{value!r} is neither 0 nor 1")
        return int(value)
    if name in ("header", "trust") or name.startswith("one_hot."):
        names = value.split(",") if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(word, str) for word in names):
            raise KeyedError([name], f"{value!r} should be a list of names")
        if not names and name.startswith("one_hot."):
            raise KeyedError([name], "it names no column")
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
        "layout": (value in LAYOUTS, f"one of {quoted(LAYOUTS)}"),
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
