"""A table's columns as ids, numbers, times and labels.

A column is named by its role, such as "user" or "rating". A bad cell raises an `InputError` that
says where it is.
"""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from moregin.core import limits
from moregin.core.errors import InputError
from moregin.core.types import Array
from moregin.files import dates
from moregin.files.grid import TYPED, is_list
from moregin.files.printed import printed_lists
from moregin.files.reading import overruled_by
from moregin.files.table import Table

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
ROUNDED_BY_A_SPREADSHEET = r"^\d([.,]\d{1,5}|\.\d{14})?E\+\d\d$|^\d\.\d{5}e\+\d\d$"
SPREADSHEET_ERROR = r"^#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)$"
BETWEEN_VALUES = "\x1f"
SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"

_composed = partial(unicodedata.normalize, "NFC")


@dataclass(frozen=True)
class Coded:
    """A text column, as its distinct values and each row's index among them."""

    values: list[str]
    codes: Array

    def at(self, row: int) -> str:
        """Return the text in one row."""
        return self.values[self.codes[row]]

    def positions_in(self, known: list[str]) -> Array:
        """Return the index in `known` of each row's text, or -1 where it is not there."""
        return find_positions(self.values, known)[self.codes]

    @cached_property
    def first_rows(self) -> Array:
        """The row in which each of the values first occurs."""
        rows = np.full(len(self.values), len(self.codes), np.int32)
        np.minimum.at(rows, self.codes, np.arange(len(self.codes), dtype=np.int32))
        return rows

    def disagreeing(self, column: Array) -> Array:
        """Return the rows in which `column` is not as in the first row of the same value here."""
        return np.flatnonzero(column != column[self.first_rows][self.codes])


def find_positions(names: list[str], known: list[str]) -> Array:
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


def texts(table: Table, role: str, separator: str = "|") -> Coded:
    """Read a column as trimmed text. A cell that holds a list is joined with `separator`."""
    values, codes = texts_or_lists(table, role, separator)
    index: dict[str, int] = {}
    joined = (cell if isinstance(cell, str) else separator.join(cell) for cell in values)
    codes = np.array([index.setdefault(text, len(index)) for text in joined], np.int32)[codes]
    return Coded(list(index), codes)


def texts_or_lists(table: Table, role: str, separator: str) -> tuple[list[Any], Array]:
    """Return a column's distinct cells, and each row's index among them.

    A cell is a list where the source itself keeps its values apart, and otherwise text. Under the
    layout `long`, each row has the values of all the rows of its id.
    """
    column = _in_one_chunk(_decoded(table.columns[role]))
    if are_lists := is_list(column):
        column = column.cast(pa.large_list(column.type.value_type))
        values = _text(table, role, column.values).cast(pa.string())
        lists = pa.LargeListArray.from_arrays(column.offsets, values)
        column = pc.binary_join(lists, BETWEEN_VALUES)
    encoded = _as_text(table, role, column).dictionary_encode()
    text = pc.replace_substring_regex(_text(table, role, encoded.dictionary), SPREADSHEET_ERROR, "")
    cells, codes = text.to_pylist(), encoded.indices.to_numpy()
    if are_lists:
        cells = [cell.split(BETWEEN_VALUES) for cell in cells]
    elif table.headers[role] in table.sequences:  # RecBole's, unless another mark splits them.
        if not any(mark in cell for cell in cells for mark in (separator, ",", ";")):
            cells = [cell.replace("(no genres listed)", "").split() for cell in cells]
    elif "labels" not in table.reading.trust:
        cells = [
            cell if any(isinstance(value, list) for value in read) else read
            for cell, read in zip(cells, printed_lists(cells), strict=True)
        ]
    if table.reading.layout != "long":
        return cells, codes
    owners = ids(table, next(iter(table.columns)))
    held: list[dict[str, None]] = [{} for _ in owners.values]
    for owner, code in dict.fromkeys(zip(owners.codes.tolist(), codes.tolist(), strict=True)):
        held[owner] |= dict.fromkeys([cell] if isinstance(cell := cells[code], str) else cell)
    joined = [list(filter(None, own)) for own in held]
    return joined if are_lists else list(map(separator.join, joined)), owners.codes


def ids(table: Table, role: str) -> Coded:
    """Read a column of ids as text, and refuse one that is missing, rounded or unfit for a file."""
    if role not in table.parsed:
        table.parsed[role] = _ids(table, role)
    return table.parsed[role]


def _ids(table: Table, role: str) -> Coded:
    column, codes = _distinct(table, role)
    guarded = "ids" not in table.reading.trust

    def refuse(faults: Any, cause: str) -> None:
        if pc.any(faults).as_py():
            _refuse(table, role, faults.take(codes), cause)

    if pa.types.is_floating(column.type):
        exact = 2 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
        column = column.cast(pa.float64()) if pa.types.is_float16(column.type) else column
        refuse(pc.is_null(column, nan_is_null=True), "the id is missing")
        if guarded:
            cause = f"{{}} has lost digits as a float. {overruled_by('ids')}"
            refuse(pc.greater(pc.abs(column), float(exact)), cause)
        with suppress(pa.ArrowInvalid):  # Unless all are whole numbers, they stay floats.
            column = column.cast(pa.int64())
    encoded = _text(table, role, column).dictionary_encode()
    if len(encoded.dictionary) < len(column):
        codes = encoded.indices.to_numpy()[codes]
    names = without_exponents(encoded.dictionary)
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
        refuse(fault, cause)
    # Whole numbers that were once stored as floats end in ".0", which is no part of the id.
    if _all_match(names, r"^\d+[.,]0$"):
        names = pc.utf8_slice_codeunits(names, 0, -2)
    spelled = Coded(names.to_pylist(), codes)
    distinct = _one_spelling_each(spelled.values)
    return (
        Coded(distinct, spelled.positions_in(distinct)) if len(distinct) < len(names) else spelled
    )


def check_numbering(table: Table, known: list[str]) -> None:
    """Refuse a matrix whose columns fit the known items better if they are numbered otherwise."""
    if not (numbers := table.item_numbers) or table.reading.first_id is not None:
        return
    items, used = {*known}, list(map(int, ids(table, "item").values))

    def fit(shift: int) -> tuple[int, int]:
        ends = (0, len(numbers))  # Only these ids are in one numbering and not in the other.
        held = sum(str(end) in items for end in ends if end - shift in numbers)
        return sum(str(item + shift) in items for item in used), held

    other = 1 - numbers.start
    if fit(other - numbers.start) > fit(0):
        raise InputError(
            f"{table.source}: its rows and columns are numbered from {numbers.start}, but the items' "
            f"ids fit a start at {other}. State the first id, as in "
            + table.reading.setting("first_id", str(other))
        )


def numbers(table: Table, role: str, allow_minus_infinity: bool = False) -> Array:
    """Read a column as floats, which must be finite unless minus infinity is allowed."""
    if not _is_numeric(column := _decoded(table.columns[role])):
        column = _parsed_numbers(table, role, column)
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if not (finite := np.isfinite(values)).all():
        bad = ~finite & ~(np.isneginf(values) & allow_minus_infinity)
        _refuse(table, role, pa.array(bad), "{} is not a finite number")
    return values


def times(table: Table, role: str) -> Array:
    """Read a column of times. Numbers stay in their own unit, and dates become seconds since 1970.

    A date without a time zone is taken as UTC.
    """
    column, stated = _decoded(table.columns[role]), table.reading.time_format
    is_digits = column.type == pa.string() and pc.all(pc.ascii_is_decimal(column)).as_py()
    if (is_digits or _is_numeric(column)) and not stated:
        return numbers(table, role)
    is_typed = pa.types.is_temporal(column.type)
    column = _text(table, role, _in_one_chunk(column))
    if "times" not in table.reading.trust and pc.any(pc.match_substring(column, "E+")).as_py():
        rounded = pc.match_substring_regex(column, ROUNDED_BY_A_SPREADSHEET)
        cause = f"a spreadsheet has rounded the time {{}}. {overruled_by('times')}"
        _refuse(table, role, rounded, cause)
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
    if (mark := table.reading.decimal) is None and table.delimiter != ";":
        with suppress(pa.ArrowInvalid):
            if column.type == pa.string() and not column.null_count:  # Most need no trimming.
                return column.cast(pa.float64())
        with suppress(pa.ArrowInvalid):
            return _text(table, role, column).cast(pa.float64())
    text = pc.replace_substring(_text(table, role, column), "\N{MINUS SIGN}", "-")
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


def without_exponents(ids: Any) -> Any:
    """Write out the ids that a program has given an exponent, unless digits may be lost."""
    # R shortens round numbers, as in 1e+05, and Java all from 1.0E7 on.
    shortened = r"^\d(\.\d{1,4})?e\+(0[5-9]|1[0-4])$|^\d\.\d+E([7-9]|1[0-4])$"
    has_exponent = pc.match_substring_regex(ids, shortened)
    if not _all_match(ids, rf"^(\d+(\.0)?)?$|{shortened}"):
        # `numpy.savetxt` gives every id one.
        if not _all_match(ids, r"^\d\.\d+[eE]\+(0\d|1[0-4])$"):
            return ids
        decimals = pc.utf8_length(ids).to_numpy() - len("1.e+00")
        exponents = pc.utf8_slice_codeunits(ids, -2).cast(pa.int64()).to_numpy()
        # A spreadsheet rounds to a fixed number of decimals, or from twelve digits on.
        is_exact = (decimals >= exponents).all() or (np.ptp(decimals) and exponents.max() < 11)
        has_exponent = pa.repeat(bool(is_exact), len(ids))
    if pc.any(has_exponent).as_py():
        with suppress(pa.ArrowInvalid):
            whole = pc.if_else(has_exponent, ids, None).cast(pa.float64()).cast(pa.int64())
            return pc.coalesce(whole.cast(ids.type), pc.replace_substring(ids, ".0", ""))
    return ids


def _decoded(column: Any) -> Any:
    is_coded = pa.types.is_dictionary(column.type)
    return _in_one_chunk(column).dictionary_decode() if is_coded else column


def _distinct(table: Table, role: str) -> tuple[Any, Array]:
    """Return a column's distinct cells as they first occur, and each row's index among them."""
    column = _in_one_chunk(table.columns[role])
    is_coded = pa.types.is_dictionary(column.type)
    try:
        encoded = pc.dictionary_encode(column.indices if is_coded else column, "encode")
    except pa.ArrowNotImplementedError:  # Lists and the like, which are refused as ids later.
        return column, np.arange(len(column))
    cells = column.dictionary.take(encoded.dictionary) if is_coded else encoded.dictionary
    return cells, encoded.indices.to_numpy()


def _in_one_chunk(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _is_numeric(column: Any) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _as_text(table: Table, role: str, values: Any) -> Any:
    """Cast values to text, with an empty string for each null."""
    try:
        return values.cast(pa.large_string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        raise InputError(f"{table.where(role)}: {values.type} cannot be read as text") from None


def _text(table: Table, role: str, column: Any) -> Any:
    return pc.utf8_trim_whitespace(_as_text(table, role, column))


def _refuse(table: Table, role: str, faults: Any, cause: str) -> None:
    """Raise an error for the first row where `faults` is true; its cell fills `{}` in `cause`."""
    if (row := pc.index(faults, True).as_py()) >= 0:
        cell = table.columns[role][row].as_py()
        shown = "NaN" if cell is None else str(cell).removeprefix(TYPED)[:60]
        raise table.error(row, role, cause.replace("{}", repr(shown), 1))
