"""These functions convert a table's columns to ids, numbers, times and labels.

A column is named by its role, such as "user" or "rating". A bad cell raises an `InputError` that
says where it is.
"""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from moregin import limits
from moregin.core import Array
from moregin.errors import InputError
from moregin.files import dates
from moregin.files.grid import TYPED
from moregin.files.reading import overruled_by
from moregin.files.table import Table

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
ROUNDED_BY_A_SPREADSHEET = r"^\d([.,]\d{1,5}|\.\d{14})?E\+\d\d$"
SPREADSHEET_ERROR = r"^#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)$"
SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"

_composed = partial(unicodedata.normalize, "NFC")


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
        return positions_of(self.values, known)[self.codes]


def positions_of(names: list[str], known: list[str]) -> Array:
    """Return each name's index in `known`, or -1. How an accent is composed makes no difference."""
    index = {_composed(name): position for position, name in enumerate(known)}
    return np.array([index.get(_composed(name), -1) for name in names], np.int32)


def in_id_order(ids: Iterable[str]) -> list[str]:
    """Sort the distinct ids, with whole numbers first by value, and then the others as text.

    This is the "item order" that breaks ties between scores.
    """

    def key(name: str) -> tuple[bool, int, str, str]:
        digits = name.isascii() and name.isdigit()
        number = name.lstrip("0") if digits else ""
        return not digits, len(number), number, name

    return sorted(_one_spelling_each(ids), key=key)


def texts(table: Table, role: str, separator: str = "|", joiner: str | None = None) -> Coded:
    """Read a column as trimmed text. A cell that holds a list is joined with `joiner` or `separator`."""
    column = _listed(table, role, separator)
    if _is_list(column):
        values = _as_text(table, role, column.values)
        lists = type(column).from_arrays(column.offsets, values.cast(pa.string()))
        column = pc.binary_join(lists, joiner or separator)
    return _coded(pc.replace_substring_regex(_text(table, role, column), SPREADSHEET_ERROR, ""))


def holds_lists(table: Table, role: str, separator: str) -> bool:
    """Tell whether the source itself keeps a cell's values apart, so that none is to be split."""
    return _is_list(_listed(table, role, separator))


def ids(table: Table, role: str) -> Coded:
    """Read a column of ids as text, and refuse one that is missing, rounded or unfit for a file."""
    column, guarded = _column(table, role), "ids" not in table.reading.trust
    if pa.types.is_floating(column.type):
        exact = 2 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
        column = column.cast(pa.float64()) if pa.types.is_float16(column.type) else column
        _refuse(table, role, pc.is_null(column, nan_is_null=True), "the id is missing")
        if guarded:
            cause = f"{{}} has lost digits as a float. {overruled_by('ids')}"
            _refuse(table, role, pc.greater(pc.abs(column), float(exact)), cause)
        with suppress(pa.ArrowInvalid):  # Unless all are whole numbers, they stay floats.
            column = column.cast(pa.int64())
    encoded = _text(table, role, column).dictionary_encode()
    names = _without_exponents(encoded.dictionary)
    faults = {
        "the id is missing": pc.equal(names, ""),
        "the id {} holds a NUL character": pc.match_substring(names, "\0"),
        f"the id is above the limit of {limits.LINE_LENGTH:,} characters": pc.greater(
            pc.utf8_length(names), limits.LINE_LENGTH
        ),
    }
    if guarded:
        cause = f"a spreadsheet has rounded the id {{}}. {overruled_by('ids')}"
        faults[cause] = pc.match_substring_regex(names, ROUNDED_BY_A_SPREADSHEET)
        cause = f"the id {{}} is the error of a formula. {overruled_by('ids')}"
        faults[cause] = pc.match_substring_regex(names, SPREADSHEET_ERROR)
    if guarded and table.delimiter and _all_match(names, _grouped(".,") + "|^0$"):
        cause = f"a spreadsheet has grouped the digits of the id {{}}. {overruled_by('ids')}"
        faults[cause] = pc.match_substring_regex(names, r"\D")
    for cause, fault in faults.items():
        if pc.any(fault).as_py():
            _refuse(table, role, fault.take(encoded.indices), cause)
    # Whole numbers that were once stored as floats end in ".0", which is no part of the id.
    if _all_match(names, r"^\d+[.,]0$"):
        names = pc.utf8_slice_codeunits(names, 0, -2)
    spelled = Coded(names.to_pylist(), encoded.indices.to_numpy())
    distinct = _one_spelling_each(spelled.values)
    return (
        Coded(distinct, spelled.positions_in(distinct)) if len(distinct) < len(names) else spelled
    )


def numbers(table: Table, role: str, allow_minus_infinity: bool = False) -> Array:
    """Read a column as floats, which must be finite unless minus infinity is allowed."""
    column = _column(table, role)
    if not _is_numeric(column):
        column = _parsed_numbers(table, role, column)
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    bad = ~np.isfinite(values) & ~(np.isneginf(values) & allow_minus_infinity)
    _refuse(table, role, pa.array(bad), "{} is not a finite number")
    return values


def times(table: Table, role: str) -> Array:
    """Read a column of times. Numbers stay in their own unit, and dates become seconds since 1970.

    A date without a time zone is taken as UTC.
    """
    column, stated = _column(table, role), table.reading.time_format
    if _is_numeric(column) and not stated:
        return numbers(table, role)
    is_typed = pa.types.is_temporal(column.type)
    column = _text(table, role, column)
    if "times" not in table.reading.trust and pc.any(pc.match_substring(column, "E+")).as_py():
        rounded = pc.match_substring_regex(column, ROUNDED_BY_A_SPREADSHEET)
        _refuse(
            table,
            role,
            rounded,
            f"a spreadsheet has rounded the time {{}}. {overruled_by('times')}",
        )
    if not stated and _all_match(
        column[:1], rf"{NUMBER}|^\d+,\d+$|{_grouped('.,', decimals=True)}"
    ):
        return numbers(table, role)
    setting = table.reading.setting("time_format", "'%d/%m/%Y %H:%M'")
    first, *others = dates.readings(column, None if is_typed else stated)
    unread = "does not fit `time_format`" if stated else "is not an ISO date (2024-12-31 23:59:59)"
    cause = f"{unread}; use those or epoch seconds, or state the format, as in {setting}"
    _refuse(table, role, pa.array(np.isnan(first)), f"{{}} {cause}")
    for other in others:
        cause = f"may have the day or the month first. State the format, as in {setting}"
        _refuse(table, role, pa.array(first != other), f"{{}} {cause}")
    return first


def _parsed_numbers(table: Table, role: str, column: Any) -> Any:
    """Read text as floats. Its decimal mark is a point or a comma, whichever it holds."""
    mark, text = table.reading.decimal, _text(table, role, column)
    if mark is None and table.delimiter != ";":
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64())
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    typed = pc.starts_with(_as_text(table, role, column), TYPED)
    typed = pc.or_(typed, pa.types.is_decimal(column.type))
    mark = mark or _decimal_mark(table, role, pc.if_else(typed, "0", text))
    text = pc.if_else(typed, pc.replace_substring(text, ".", mark), text)
    grouping = "." if mark == "," else ","
    digits = pc.replace_substring_regex(text, f"[{grouping}{SPACES}]", "")
    is_grouped = pc.match_substring_regex(text, _grouped(grouping, decimals=True))
    misplaced = pc.and_not(pc.match_substring(text, grouping), is_grouped)
    _refuse(table, role, misplaced, f"{{}} is not a number with {mark!r} as `decimal`")
    text = pc.replace_substring(pc.if_else(is_grouped, digits, text), ",", ".")
    _refuse(table, role, pc.equal(text, ""), "the number is missing")
    _refuse(table, role, pc.invert(pc.match_substring_regex(text, NUMBER)), "{} is not a number")
    return text.cast(pa.float64())


def _decimal_mark(table: Table, role: str, text: Any) -> str:
    """Return the mark after grouped thousands, or else the only one, unless that may group them."""
    for mark, grouping in (".,", ",."):
        if pc.any(pc.match_substring_regex(text, rf"[{grouping}]\d{{3}}[{mark}]")).as_py():
            return mark
    points, commas = (pc.match_substring(text, mark) for mark in ".,")
    mark, marked = (",", commas) if pc.any(commas).as_py() else (".", points)
    cure = f"State the decimal mark, as in {table.reading.setting('decimal', repr(mark))}"
    if mark == ",":
        _refuse(table, role, points, f"{{}} has a point, others a comma. {cure}")
    # Semicolons go with decimal commas, and three decimals in every cell are a fixed format.
    is_fixed = table.delimiter == ";" and _all_match(text, r"^-?\d+[.,]\d{3}$")
    if not is_fixed and _all_match(text, _grouped(mark) + "|^0$"):
        _refuse(table, role, marked, f"{{}} may have decimals, or thousands. {cure}")
    return mark


def _grouped(marks: str, decimals: bool = False) -> str:
    """Return the pattern of a number whose thousands are set off by spaces or by one of `marks`."""
    fraction = rf"([{'.' if marks == ',' else ','}]\d*)?" if decimals else ""
    return rf"^[+-]?[1-9]\d{{0,2}}([{marks}{SPACES}]\d{{3}})*{fraction}$"


def _all_match(text: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())


def _one_spelling_each(ids: Iterable[str]) -> list[str]:
    """Return the distinct ids. Of those that differ only in how accents are composed, one stays."""
    spelling: dict[str, str] = {}
    for name in ids:
        composed = _composed(name)
        if spelling.setdefault(composed, name) != name:
            spelling[composed] = composed
    return list(spelling.values())


def _without_exponents(ids: Any) -> Any:
    """Write out ids that all have an exponent, as from `numpy.savetxt`, unless digits may be lost."""
    if not _all_match(ids, r"^\d\.\d+[eE]\+(0\d|1[0-4])$"):
        return ids
    decimals = pc.utf8_length(ids).to_numpy() - len("1.e+00")
    exponents = pc.utf8_slice_codeunits(ids, -2).cast(pa.int64()).to_numpy()
    # A spreadsheet rounds to a fixed number of decimals, or from twelve digits on.
    if (decimals >= exponents).all() or (np.ptp(decimals) and exponents.max() < 11):
        with suppress(pa.ArrowInvalid):
            return ids.cast(pa.float64()).cast(pa.int64()).cast(pa.string())
    return ids


def _listed(table: Table, role: str, separator: str) -> Any:
    """Return a column, as lists if it is a RecBole sequence that no other mark already splits."""
    column = _column(table, role)
    if table.headers[role] not in table.sequences or _is_list(column):
        return column
    text = _text(table, role, column)
    if any(pc.any(pc.match_substring(text, mark)).as_py() for mark in (separator, ",", ";")):
        return column
    return pc.utf8_split_whitespace(pc.replace_substring(text, "(no genres listed)", ""))


def _is_list(column: Any) -> bool:
    return pa.types.is_list(column.type) or pa.types.is_large_list(column.type)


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
    return pc.utf8_trim_whitespace(_as_text(table, role, column))


def _coded(text: Any) -> Coded:
    encoded = text.dictionary_encode()
    return Coded(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())


def _refuse(table: Table, role: str, faults: Any, cause: str) -> None:
    """Raise an error for the first row where `faults` is true; its cell fills `{}` in `cause`."""
    if (row := pc.index(faults, True).as_py()) >= 0:
        cell = table.columns[role][row].as_py()
        shown = "NaN" if cell is None else str(cell).removeprefix(TYPED)[:60]
        raise table.error(row, role, cause.replace("{}", repr(shown), 1))
