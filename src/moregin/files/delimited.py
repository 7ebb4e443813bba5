"""This module reads CSV and TSV files as people save them.

The delimiter may be a tab, a comma or a semicolon. Titles may stand above the header, and rows may
be blank.
"""

import csv
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from moregin import limits
from moregin.errors import InputError
from moregin.files.columns import ColumnNames, Layout, columns_for, find_columns

log = logging.getLogger(__name__)

DELIMITERS = "\t,;"
HEADER_WITHIN_LINES = 30


@dataclass(frozen=True)
class DelimitedFile:
    """This class describes a text table whose header has been found by `open_delimited`.

    Attributes:
        path: This is where the file lies.
        lines_before_data: This many lines, the header included, come before the first row.
        delimiter: This character separates the fields.
        header: This gives the name of each column.
        found: This maps each role, such as "user", to the index of its column.
    """

    path: Path
    lines_before_data: int
    delimiter: str
    header: list[str]
    found: dict[str, int]

    def read(self) -> Any:
        """Read the rows that are not blank into an Arrow table of text."""
        labels = [str(index) for index in range(len(self.header))]
        try:
            with pa.input_stream(self.path, compression=None) as stream:
                cells = pyarrow.csv.read_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        skip_rows=self.lines_before_data, column_names=labels, use_threads=False
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.delimiter,
                        newlines_in_values=True,
                        invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
                    ),
                    pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.string())),
                )
        except pa.ArrowInvalid as error:
            self._check_each_row()
            cause = error if next(self._rows(), None) else "there are no rows"
            raise InputError(f"{self.path}: {cause}") from None
        # A stray quote joins the rows below it into one cell, and Arrow reports no error.
        if any(pc.any(pc.match_substring_regex(cell, "[\r\n]")).as_py() for cell in cells.columns):
            self._check_each_row()
        return _without_blank_rows(cells)

    def place(self, row: int) -> str:
        """Say where a row of the table stands in the file, as in "line 12"."""
        return f"line {next(itertools.islice(self._rows(), row, None))[0]}"

    def _check_each_row(self) -> None:
        """Raise an error at the first row with a stray quote or the wrong number of fields."""
        for line, row in self._rows(strict=True):
            if len(row) != len(self.header):
                self._check_line_ends(line)
                raise InputError(
                    f"{self.path}, line {line}: {len(row)} fields in a table of "
                    f"{len(self.header)} columns"
                )
            if any(self._holds_rows(column, cell) for column, cell in enumerate(row)):
                raise InputError(
                    f"{self.path}, line {line}: a stray quote joins it to the next rows"
                )

    def _check_line_ends(self, line: int) -> None:
        """Raise an error if a carriage return has split a row at the start or end of `line`."""
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            ends = [text[-1] for text in itertools.islice(file, line)]
        if ends[0] == "\n" and "\r" in ends[-2:]:
            number = ends[:-1].count("\n") + 1
            raise InputError(
                f"{self.path}, line {number}: a carriage return splits the row; remove it, or put "
                "its field in quotes"
            )

    def _holds_rows(self, column: int, cell: str) -> bool:
        """Tell whether a multi-line cell looks like rows that a stray quote has joined."""
        counts = [line.count(self.delimiter) for line in cell.splitlines()]
        return (
            len(counts) > 1 and counts[0] >= len(self.header) - 1 - column and counts[-1] == column
        )

    def _rows(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not blank, with the number of its first line.

        This is slow, and serves only to locate a fault.
        """
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            lines = itertools.islice(file, self.lines_before_data, None)
            reader = csv.reader(lines, delimiter=self.delimiter, strict=strict)
            line = self.lines_before_data + 1
            try:
                for row in reader:
                    if "".join(row).strip():
                        yield line, row
                    line = self.lines_before_data + reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self.path}, line {line}: a stray quote or an endless field ({error})"
                ) from None


def _without_blank_rows(cells: Any) -> Any:
    blank = pa.scalar(True)
    for column in cells.columns:
        blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not pc.any(blank).as_py():
            return cells
    return cells.filter(pc.invert(blank))


def open_delimited(path: Path, layout: Layout, names: ColumnNames) -> DelimitedFile:
    """Find a file's delimiter, its header and the column of each role.

    The header is the line that has the most required columns when it is split at one of the
    delimiters. A file without a header is accepted, with a warning, if it fits `layout.headerless`.
    """
    parses = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter)))
        for number, line in _first_lines(path)
        for delimiter in DELIMITERS
    ]

    def n_required(row: list[str]) -> int:
        return sum(bool(columns_for(row, role, names)) for role in layout.required)

    # The width tells a header from a title that happens to be the one required name.
    number, delimiter, header = max(parses, key=lambda parse: (n_required(parse[2]), len(parse[2])))
    if not n_required(header):
        for number, delimiter, row in parses[: len(DELIMITERS)]:
            roles = layout.headerless[: len(row) - (not row[-1].strip())]
            if len(roles) >= 3 and not "".join(row[len(roles) :]).strip() and _is_number(row[2]):
                log.warning(f"{path}: no header, so the columns are taken as {', '.join(roles)}")
                header = [*roles, *row[len(roles) :]]
                found = {role: index for index, role in enumerate(roles)}
                return DelimitedFile(path, number - 1, delimiter, header, found)
        number, delimiter, header = max(parses, key=lambda parse: len(parse[2]))
    found = find_columns(f"{path}, line {number}", header, layout, names)
    for above, used, row in parses:
        filled = len(row) == len(header) and all(row[index].strip() for index in found.values())
        if above < number and used == delimiter and filled:
            raise InputError(
                f"{path}, line {above}: looks like data, but line {number} is the header"
            )
    return DelimitedFile(path, number, delimiter, header, found)


def _first_lines(path: Path) -> list[tuple[int, str]]:
    """Return the numbered lines among which the header may be, leaving out blank ones."""
    with path.open(encoding="utf-8-sig") as file:
        lines = [file.readline(limits.LINE_LENGTH) for _ in range(HEADER_WITHIN_LINES)]
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise InputError(
                f"{path}, line {number}: it holds a NUL character. Remove that or, if the text is "
                "UTF-16 and not UTF-8, save the file as UTF-8"
            )
        if len(line) == limits.LINE_LENGTH:
            raise InputError(f"{path}, line {number}: above the limit of {len(line):,} characters")
    if not "".join(lines).strip():
        raise InputError(f"{path}: there are no rows")
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
