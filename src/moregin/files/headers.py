"""This module finds a table's header among its first rows, or names the columns if it has none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from moregin.errors import InputError
from moregin.files.columns import ROLES, ColumnNames, Layout, columns_for
from moregin.files.reading import Reading, overruled_by

HEADER_WITHIN_LINES = 30
Rows = Mapping[int, list[str]]  # These are the first rows that are not blank, by their line.


@dataclass(frozen=True)
class Header:
    """A header names the columns of a text file or of a sheet.

    Attributes:
        names: This gives the name of each column.
        delimiter: The rows were split at this.
        lines_before_data: This many lines, the header's included, come before the first row.
        is_guessed: This says that the names come from the shape of the rows.
        is_comment: This says that the names are the words of a comment, as NumPy writes them.
    """

    names: list[str]
    delimiter: str
    lines_before_data: int
    is_guessed: bool = False
    is_comment: bool = False


def find_header(
    path: Path, splits: Mapping[str, Rows], layout: Layout, names: ColumnNames, reading: Reading
) -> Header:
    """Choose a delimiter and a header, given the first rows as each delimiter splits them.

    The header is the row that has the most required columns. A file that has none gets the names
    in `reading.header`, or else those of the shape in `layout.headerless` that it fits.
    """

    def merit(header: Header) -> tuple[int, ...]:
        # A title may hold a required name too, but it is narrow, or is split only by spaces.
        is_split = len(header.names) > 1 and header.delimiter != " "
        count = len(_required_in(header.names, layout, names))
        return count, is_split, not header.is_comment, len(header.names), -header.lines_before_data

    data = {
        delimiter: {line: row for line, row in rows.items() if not re.match("#( |$)", row[0])}
        for delimiter, rows in splits.items()
    }
    if not (best := max(_possible_headers(splits, data), key=merit, default=None)):
        raise InputError(f"{path}: there are no rows")
    found = _required_in(best.names, layout, names)
    is_own = has_required(best.names, layout, names) and _is_own(path, best, layout, names, reading)
    if reading.header and not is_own:
        best = _stated(path, data, reading.header)
    elif not found:
        best = _guessed(path, data, layout) or best
    elif "titles" not in reading.trust:
        for role in layout.optional:
            found += columns_for(best.names, role, names)
        for line, row in data[best.delimiter].items():
            filled = len(row) == len(best.names) and all(row[index].strip() for index in found)
            is_comment = best.is_comment and row[0].startswith("#")
            if filled and line < best.lines_before_data and not is_comment:
                raise InputError(
                    f"{path}, line {line}: looks like data, but line {best.lines_before_data} is "
                    f"the header. {overruled_by('titles')}"
                )
    return _as_wide_as_the_rows(best, splits[best.delimiter])


def has_required(header: list[str], layout: Layout, names: ColumnNames) -> bool:
    """Tell whether a header has each required role that is not to be computed."""
    return all(
        columns_for(header, role, names) or layout.computes(role, names) for role in layout.required
    )


def _possible_headers(splits: Mapping[str, Rows], data: Mapping[str, Rows]) -> Iterator[Header]:
    """Yield each row as a header, but a comment only if it has a word for each field below it."""
    for delimiter, rows in splits.items():
        for line, row in rows.items():
            if not row[0].startswith("#") or (delimiter != " " and len(_filled(row)) > 1):
                yield Header(row, delimiter, line)
                continue
            words = " ".join(row).lstrip("#").split()
            below = {number: own for number, own in data[delimiter].items() if number > line}
            if below and all(len(_filled(own)) <= len(words) <= len(own) for own in below.values()):
                last_comment = max(number for number in rows if number < min(below))
                yield Header(words, delimiter, last_comment, is_comment=True)


def _is_own(path: Path, row: Header, layout: Layout, names: ColumnNames, reading: Reading) -> bool:
    """Tell whether a row with the required names is the header, and refuse one that leaves doubt."""
    roles, stated = (*ROLES, *layout.required, *layout.optional), list(reading.header or ())
    known = {index for role in roles for index in columns_for(row.names, role, names)}
    ids = _required_in(stated, layout, names) if len(stated) == len(row.names) else []
    if row.is_comment and stated:
        return len(known) == len(row.names)
    if row.is_comment and len(known) <= max(known):  # Another word comes before a name.
        doubt = "a comment or the header. Remove the comment, or the header's '#'"
    elif any(row.names[index].strip().isdigit() for index in ids):
        return False
    elif len(known) == 1 and ids and set(ids) != known:
        doubt = "data or the header. Put the names that `header` gives in a first line"
    else:
        return True
    raise InputError(f"{path}, line {row.lines_before_data}: it may be {doubt}")


def _required_in(header: list[str], layout: Layout, names: ColumnNames) -> list[int]:
    """Return the column of each required role that a header has."""
    return [own[0] for role in layout.required if (own := columns_for(header, role, names))]


def _stated(path: Path, splits: Mapping[str, Rows], names: tuple[str, ...]) -> Header:
    for delimiter, rows in splits.items():
        for line, row in list(rows.items())[:1]:
            if len(_filled(row)) <= len(names) <= len(row):
                return Header(list(names), delimiter, line - 1)
    raise InputError(
        f"{path}: its first row does not have the {len(names)} fields that `header` names. Mend "
        "that, or set `delimiter`"
    )


def _guessed(path: Path, splits: Mapping[str, Rows], layout: Layout) -> Header | None:
    """Return the header of the shape that fits the first row, and the most of the others."""
    fitting = []
    for shape in layout.headerless:
        for delimiter, numbered in splits.items():
            rows = [_filled(row) for row in numbered.values()]
            if not rows or shape.file_name not in path.name.lower() or not shape.fits(rows[0]):
                continue
            # Spaces, or any one mark, cut many a row into text that fits by chance.
            by_chance = len(shape.columns) == 2 or (
                delimiter == " " and "iteration" not in shape.columns
            )
            likelier = list(splits)[: list(splits).index(delimiter)]
            if by_chance and any(mark in "".join(rows[0]) for mark in likelier):
                continue
            if _starts_with_names(rows):
                continue
            header = Header(list(shape.columns), delimiter, min(numbered) - 1, is_guessed=True)
            if 2 * (count := sum(map(shape.fits, rows))) >= len(rows):
                fitting.append((count, header))
    return max(fitting, key=lambda fit: fit[0])[1] if fitting else None


def _starts_with_names(rows: list[list[str]]) -> bool:
    """Tell whether the first row has no digit, above a column that has one in every cell."""
    first, *others = ([bool(re.search(r"\d", cell)) for cell in row] for row in rows)
    return not any(first) and any(map(all, zip(*others, strict=False)))


def _as_wide_as_the_rows(header: Header, rows: Rows) -> Header:
    """Allow for a delimiter at the end of the header alone, or of the rows alone."""
    row = next((row for line, row in rows.items() if line > header.lines_before_data), [])
    if len(row) < len(_filled(header.names)) or len(_filled(row)) > len(header.names):
        return header
    return replace(header, names=[*header.names, *[""] * len(row)][: len(row)])


def _filled(row: list[str]) -> list[str]:
    """Return a row without the blank cells at its end."""
    return row[: max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)]
