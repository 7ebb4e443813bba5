"""These functions convert a table's columns to ids, numbers, times and labels.

A column is named by its role, such as "user" or "rating". A bad cell raises an `InputError` that
says where it is.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from moregin import limits
from moregin.core import Array
from moregin.errors import InputError
from moregin.files.table import Table

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
ROUNDED_BY_A_SPREADSHEET = r"^\d([.,]\d{1,5})?E\+\d\d$"


@dataclass(frozen=True)
class Coded:
    """This class holds a text column as its distinct values and each row's index among them."""

    values: list[str]
    codes: Array

    def at(self, row: int) -> str:
        """Return the text in one row."""
        return self.values[self.codes[row]]

    def positions_in(self, known: list[str]) -> Array:
        """Return the index in `known` of each row's text, or -1 where it is not there."""
        index = {name: position for position, name in enumerate(known)}
        return np.array([index.get(name, -1) for name in self.values], np.int32)[self.codes]


def in_id_order(ids: Iterable[str]) -> list[str]:
    """Sort the distinct ids, with whole numbers first by value, and then the others as text.

    This is the "item order" that breaks ties between scores.
    """

    def key(name: str) -> tuple[bool, int, str, str]:
        digits = name.isascii() and name.isdigit()
        number = name.lstrip("0") if digits else ""
        return not digits, len(number), number, name

    return sorted(set(ids), key=key)


def texts(table: Table, role: str, separator: str = "|") -> Coded:
    """Read a column as trimmed text. A cell that holds a list is joined with `separator`."""
    column = _column(table, role)
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        values = _as_text(table, role, column.values)
        lists = type(column).from_arrays(column.offsets, values.cast(pa.string()))
        column = pc.binary_join(lists, separator)
    return _coded(_text(table, role, column))


def ids(table: Table, role: str) -> Coded:
    """Read a column of ids as text, and refuse one that is missing, rounded or unfit for a file."""
    column = _column(table, role)
    if pa.types.is_floating(column.type):
        exact = 2 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
        column = column.cast(pa.float64()) if pa.types.is_float16(column.type) else column
        _refuse(table, role, pc.is_null(column, nan_is_null=True), "the id is missing")
        _refuse(
            table, role, pc.greater(pc.abs(column), float(exact)), "{} has lost digits as a float"
        )
        if pc.all(pc.equal(pc.floor(column), column)).as_py():
            column = column.cast(pa.int64())
    encoded = _text(table, role, column).dictionary_encode()
    names = encoded.dictionary
    for fault, cause in (
        (pc.equal(names, ""), "the id is missing"),
        (pc.match_substring(names, "\0"), "the id {} holds a NUL character"),
        (
            pc.greater(pc.utf8_length(names), limits.LINE_LENGTH),
            f"the id is above the limit of {limits.LINE_LENGTH:,} characters",
        ),
        (
            pc.match_substring_regex(names, ROUNDED_BY_A_SPREADSHEET),
            "a spreadsheet has rounded the id {}",
        ),
    ):
        if pc.any(fault).as_py():
            _refuse(table, role, fault.take(encoded.indices), cause)
    # Whole numbers that were once stored as floats end in ".0", which is no part of the id.
    if pc.all(pc.match_substring_regex(names, r"^\d+[.,]0$")).as_py():
        names = pc.utf8_slice_codeunits(names, 0, -2)
    return Coded(names.to_pylist(), encoded.indices.to_numpy())


def numbers(table: Table, role: str, allow_minus_infinity: bool = False) -> Array:
    """Read a column as floats, which must be finite unless minus infinity is allowed."""
    column = _column(table, role)
    if not _is_numeric(column):
        column = _text(table, role, column)
        if table.decimal_comma and pc.any(pc.match_substring(column, ",")).as_py():
            _refuse(table, role, pc.match_substring(column, "."), "{} has a point, others a comma")
            column = pc.replace_substring(column, ",", ".")
        _refuse(table, role, pc.equal(column, ""), "the number is missing")
        _refuse(
            table, role, pc.invert(pc.match_substring_regex(column, NUMBER)), "{} is not a number"
        )
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    bad = ~np.isfinite(values) & ~(np.isneginf(values) & allow_minus_infinity)
    _refuse(table, role, pa.array(bad), "{} is not a finite number")
    return values


def times(table: Table, role: str) -> Array:
    """Read a column of numbers or ISO 8601 dates as seconds since 1970.

    A date without a time zone is taken as UTC.
    """
    import pandas as pd

    column = _column(table, role)
    if _is_numeric(column):
        return numbers(table, role)
    column = _text(table, role, column)
    rounded = pc.match_substring_regex(column, ROUNDED_BY_A_SPREADSHEET)
    _refuse(table, role, rounded, "a spreadsheet has rounded the time {}")
    if pc.match_substring_regex(column[:1], r"^[+-]?\d+([.,]\d*)?([eE]\+?\d+)?$")[0].as_py():
        return numbers(table, role)
    dates = pd.to_datetime(column.to_pandas(), format="ISO8601", utc=True, errors="coerce")
    dated = pc.match_substring_regex(column, r"^\d{4}[-/]?\d\d")
    unread = pc.or_(pa.array(dates.isna()), pc.invert(dated))
    _refuse(
        table,
        role,
        unread,
        "{} is not an ISO date (2024-12-31 23:59:59); use those or epoch seconds",
    )
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def _column(table: Table, role: str) -> Any:
    """Return a column as one plain Arrow array, without chunks or dictionary encoding."""
    column = table.columns[role]
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _is_numeric(column: Any) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _as_text(table: Table, role: str, values: Any) -> Any:
    """Cast values to text, with an empty string for each null."""
    try:
        return values.cast(pa.large_string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        raise InputError(
            f"{table.source}, column {table.headers[role]!r}: {values.type} cannot be read as text"
        ) from None


def _text(table: Table, role: str, column: Any) -> Any:
    """Cast a column to trimmed text, and refuse a quote that a leading space left unparsed."""
    text = _as_text(table, role, column)
    _refuse(table, role, pc.starts_with(text, ' "'), "remove the space before the quote in {}")
    return pc.utf8_trim_whitespace(text)


def _coded(text: Any) -> Coded:
    encoded = text.dictionary_encode()
    return Coded(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())


def _refuse(table: Table, role: str, faults: Any, cause: str) -> None:
    """Raise an error for the first row where `faults` is true; its cell fills `{}` in `cause`."""
    if (row := pc.index(faults, True).as_py()) >= 0:
        cell = table.columns[role][row].as_py()
        raise table.error(row, role, cause.format(repr("NaN" if cell is None else str(cell)[:60])))
