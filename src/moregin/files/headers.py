"""A table's header among its first rows, or names for its columns if it has none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from moregin.core.errors import InputError
from moregin.files.columns import ROLES, columns_for
from moregin.files.grid import NoRows
from moregin.files.reading import overruled_by
from moregin.files.table_file import TableFile

HEADER_WITHIN_LINES = 30
Rows = Mapping[int, list[str]]  # the first rows that are not blank, by their line.


@dataclass(frozen=True)
class Header:
    """The names of the columns of a text file or of a sheet.

    Attributes:
        line: The header's, or 0 if the file has none.
        is_guessed: The names come from the shape of the rows.
        is_comment: The names are the words of a comment, as NumPy writes them.
        has_row_names: The file's header lacks the first column, as R's `write.table` has it.
    """

    names: list[str]
    delimiter: str
    lines_before_data: int
    line: int = 0
    is_guessed: bool = False
    is_comment: bool = False
    has_row_names: bool = False


def find_header(file: TableFile, splits: Mapping[str, Rows], lines: Mapping[int, str]) -> Header:
    """Choose a delimiter and a header, given the first lines and how each delimiter splits them.

    The header is the row that has the most required columns. A file that has none gets the names
    in the setting `header`, or else those of the shape in `layout.headerless` that it fits.
    """
    data = {
        delimiter: {line: row for line, row in rows.items() if not re.match("#( |$)", row[0])}
        for delimiter, rows in splits.items()
    }

    def merit(header: Header) -> tuple[int, ...]:
        # A title may hold a required name too, but it is narrow, or is split only by spaces.
        width, count = len(header.names), len(_columns(file, header.names, file.layout.required))
        if count:
            is_split = width > 1 and header.delimiter != " "
            return count, is_split, not header.is_comment, width, -header.line
        fits = width > 1 and any(len(row) == width for row in _below(header, data)[:1])
        return 0, len(_columns(file, header.names, ROLES)), fits, -header.line

    if not (best := max(_possible_headers(splits, data), key=merit, default=None)):
        raise NoRows(file.path)
    is_header = has_required(file, best.names) and _is_header(file, best)
    if file.reading.header and not is_header:
        best = _stated(file, data, file.reading.header)
    elif not _columns(file, best.names, file.layout.required):
        best = _guessed(file, data) or best
    elif "titles" not in file.reading.trust:
        found = _columns(file, best.names, file.layout.required + file.layout.optional)
        for line, row in data[best.delimiter].items():
            filled = len(row) == len(best.names) and all(row[index].strip() for index in found)
            if filled and line < best.line and not (best.is_comment and row[0].startswith("#")):
                cause = f"looks like data, but line {best.line} is the header"
                raise file.error(line, f"{cause}. {overruled_by('titles')}")
    return _as_wide_as_the_rows(best, _below(best, splits), lines)


def has_required(file: TableFile, header: list[str]) -> bool:
    """Tell whether a header has each required role that is not to be computed."""
    return all(
        columns_for(header, role, file.names) or file.layout.computes(role, file.names)
        for role in file.layout.required
    )


def if_headerless(file: TableFile) -> str:
    """Say, for the end of a message, what settles a file without a header."""
    names = file.reading.setting("header", "[NAME, ...]", "NAME,...")
    advice = f"If the file has no header, name its columns with {names}; see also `delimiter`"
    rows = (
        f"If each row is a user and their items, set {file.reading.setting('layout', 'user_rows')}"
    )
    return f"{advice}. {rows}" if file.reading.holds_pairs else advice


def _columns(file: TableFile, header: list[str], roles: tuple[str, ...]) -> set[int]:
    """Return the columns of those roles that a header has."""
    return {at for role in roles for at in columns_for(header, role, file.names)[:1]}


def _below(header: Header, splits: Mapping[str, Rows]) -> list[list[str]]:
    return [row for at, row in splits[header.delimiter].items() if at > header.lines_before_data]


def _possible_headers(splits: Mapping[str, Rows], data: Mapping[str, Rows]) -> Iterator[Header]:
    """Yield each row as a header, but a comment only if it has a word for each field below it."""
    for delimiter, rows in splits.items():
        for line, row in rows.items():
            if not row[0].startswith("#") or (delimiter != " " and len(_filled(row)) > 1):
                yield Header(row, delimiter, line, line)
                continue
            words = " ".join(row).lstrip("#").split()
            below = {number: later for number, later in data[delimiter].items() if number > line}
            if below and all(
                len(_filled(later)) <= len(words) <= len(later) for later in below.values()
            ):
                last_comment = max(number for number in rows if number < min(below))
                yield Header(words, delimiter, last_comment, line, is_comment=True)


def _is_header(file: TableFile, row: Header) -> bool:
    """Tell whether a row with the required names is the header, and refuse one that leaves doubt."""
    stated, required = list(file.reading.header or ()), file.layout.required
    known = _columns(file, row.names, (*ROLES, *required, *file.layout.optional))
    ids = _columns(file, stated, required) if len(stated) == len(row.names) else set()
    if row.is_comment and stated:
        return len(known) == len(row.names)
    if row.is_comment and len(known) <= max(known):  # Another word comes before a name.
        doubt = "a comment or the header. Remove the comment, or the header's '#'"
    elif any(row.names[index].strip().isdigit() for index in ids):
        return False
    elif len(known) == 1 and ids and ids != known:
        doubt = "data or the header. Put the names that `header` gives in a first line"
    else:
        return True
    raise file.error(row.line, f"it may be {doubt}")


def _stated(file: TableFile, splits: Mapping[str, Rows], names: tuple[str, ...]) -> Header:
    for delimiter, rows in splits.items():
        if rows and len(_filled(rows[line := min(rows)])) <= len(names) <= len(rows[line]):
            return Header(list(names), delimiter, line - 1)
    raise InputError(
        f"{file.path}: its first row does not have the {len(names)} fields that `header` names. Mend "
        "that, or set `delimiter`"
    )


def _guessed(file: TableFile, splits: Mapping[str, Rows]) -> Header | None:
    """Return the header of the shape that fits the first row, and the most of the others."""
    fitting = []
    for shape in (s for s in file.layout.headerless if s.file_name in file.path.name.lower()):
        for delimiter, numbered in splits.items():
            rows = [_filled(row) for row in numbered.values()]
            if not rows or not shape.fits(rows[0]) or _starts_with_names(rows):
                continue
            # Spaces, or any one mark, cut many a row into text that fits by chance.
            by_chance = len(shape.columns) == 2 or (
                delimiter == " " and "iteration" not in shape.columns
            )
            likelier = list(splits)[: list(splits).index(delimiter)]
            if by_chance and any(mark in "".join(rows[0]) for mark in likelier):
                continue
            header = Header(list(shape.columns), delimiter, min(numbered) - 1, is_guessed=True)
            if 2 * (count := sum(map(shape.fits, rows))) >= len(rows):
                fitting.append((count, header))
    return max(fitting, key=lambda fit: fit[0])[1] if fitting else None


def _starts_with_names(rows: list[list[str]]) -> bool:
    """Tell whether the first row has no digit, above a column that has one in every cell."""
    first, *others = ([bool(re.search(r"\d", cell)) for cell in row] for row in rows)
    return not any(first) and any(map(all, zip(*others, strict=False)))


def _as_wide_as_the_rows(header: Header, rows: list[list[str]], lines: Mapping[int, str]) -> Header:
    """Allow for R's row names, and for a delimiter at the end of the header or of the rows alone."""
    width, first = len(header.names), rows[0] if rows else []
    if header.line and len(first) == width + 1 and any(len(_filled(row)) > width for row in rows):
        # R puts both its header and its row names in quotes, or else numbers the rows.
        is_quoted = all(lines.get(header.line + at, "").startswith('"') for at in (0, 1))
        is_numbered = all(len(row) == width + 1 and row[0].isdigit() for row in rows)
        if is_quoted or (is_numbered and len(rows) > 1):
            return replace(header, names=["", *header.names], has_row_names=True)
    if len(first) < len(_filled(header.names)) or len(_filled(first)) > width:
        return header
    return replace(header, names=[*header.names, *[""] * len(first)][: len(first)])


def _filled(row: list[str]) -> list[str]:
    """Return a row without the blank cells at its end."""
    return row[: max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)]
