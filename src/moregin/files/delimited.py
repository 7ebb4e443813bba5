"""This module reads delimited text, such as CSV and TSV, as people and programs save it.

Arrow reads the rows. Where it fails, or may have misread a quote, Python's slower `csv` reads them,
which can also name the line of a fault.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from moregin import limits
from moregin.errors import InputError, is_out_of_memory
from moregin.files.columns import ColumnNames, Layout
from moregin.files.grid import Grid, text_columns
from moregin.files.headers import Header, find_header
from moregin.files.reading import Reading, overruled_by
from moregin.files.unpacking import arrow_stream, lines_of

DELIMITERS = ("::", "\t", ";", ",", "|", " ")
# Both parsers split at one byte, so this stands in for a longer delimiter.
STAND_IN = "\x1f"


def open_delimited(
    path: Path, first_lines: list[str], layout: Layout, names: ColumnNames, reading: Reading
) -> Grid:
    """Find a text file's delimiter and its header, from its first lines."""
    for number, line in enumerate(first_lines, 1):
        if "\0" in line:
            raise InputError(
                f"{path}, line {number}: it holds a NUL character. Remove that or, if the text is "
                f"UTF-16, set {reading.setting('encoding', 'utf-16-le')}"
            )
        if len(line) >= limits.LINE_LENGTH:
            raise InputError(f"{path}, line {number}: above the limit of {len(line):,} characters")
    splits = {
        delimiter: {
            number: row
            for number, line in enumerate(first_lines, 1)
            if "".join(row := next(Dialect.of(delimiter, reading).rows([line]))).strip()
        }
        for delimiter in ([reading.delimiter] if reading.delimiter else DELIMITERS)
    }
    if not all(splits.values()):
        raise InputError(f"{path}: there are no rows")
    header = find_header(path, splits, layout, names, reading)
    file = DelimitedFile(path, reading, header, Dialect.of(header.delimiter, reading))
    where = f"{path}, line {max(header.lines_before_data, 1)}"
    return Grid(where, header.names, file.read, file.place, header.delimiter, header.is_guessed)


@dataclass(frozen=True)
class Dialect:
    """A dialect holds the delimiter as it is written, the byte to split at, and the quote."""

    written: str
    delimiter: str
    quote: str

    @staticmethod
    def of(delimiter: str, reading: Reading) -> "Dialect":
        """Return the dialect of a delimiter. MovieLens's `::` comes without quoting."""
        one_byte = delimiter if len(delimiter.encode()) == 1 else STAND_IN
        quoted = delimiter not in ("::", reading.quote)
        return Dialect(delimiter, one_byte, reading.quote if quoted else "")

    def has_odd_quotes(self, lines: bytes) -> bool:
        """Tell whether a quoted field has text around it or several lines, which Arrow may misread."""
        if not self.quote or self.quote.encode() not in lines:
            return False
        q, end = re.escape(self.quote), rf"{re.escape(self.delimiter)}\r\n"
        field = rf"({q}([^{q}\r\n]|{q}{q})*{q}| *([^ {q}{end}][^{end}]*)?)"
        return not pc.match_substring_regex(lines, f"^({field}[{end}])*{field}$").as_py()

    def requoted(self, line: str) -> str:
        """Quote each field that goes on after its closing quote, so that it is read as it stands."""
        if not self.quote or self.quote not in line:
            return line

        def whole(field: re.Match[str]) -> str:
            if not (field[2] or "").strip():
                return field[0].rstrip() if field[2] else field[0]
            return self.quote + field[1].replace(self.quote, 2 * self.quote) + self.quote

        q, end = re.escape(self.quote), r"[ \t]" if self.written == " " else re.escape(self.written)
        quoted = rf"{q}(?:[^{q}]|{q}{q})*(?:{q}((?:(?!{end})[^\r\n])*))?"
        return re.sub(rf"(?:^|(?<={end})) *({quoted})", whole, line)

    def rows(self, lines: Iterable[str], strict: bool = False) -> Any:
        """Return a `csv` reader of the lines."""
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        elif self.delimiter != self.written:
            lines = (line.replace(self.written, self.delimiter) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )


@dataclass(frozen=True)
class DelimitedFile:
    """This class reads the rows of a text file whose header has been found."""

    path: Path
    reading: Reading
    header: Header
    dialect: Dialect

    def read(self) -> list[Any]:
        """Read the rows that are not blank, as columns of text."""
        try:
            if (cells := self._read_with_arrow()) is not None:
                return _without_blank_rows(cells).columns
        except pa.ArrowException as error:
            if is_out_of_memory(error):
                raise
        return text_columns(self._checked_rows(), len(self.header.names))

    def place(self, row: int) -> str:
        """Say where a row of the table stands in the file, as in "line 12"."""
        return f"line {next(itertools.islice(self._rows(), row, None))[0]}"

    def _read_with_arrow(self) -> Any:
        """Return Arrow's table, or None if the file has odd quotes or uneven white space."""
        labels, dialect = [str(index) for index in range(len(self.header.names))], self.dialect
        swap = None if dialect.written == dialect.delimiter else (dialect.written, STAND_IN)
        with arrow_stream(self.path, self.reading, swap) as stream:
            scanned = io.BufferedReader(stream)
            while lines := scanned.read(2**20) + scanned.readline():
                if dialect.has_odd_quotes(lines):
                    return None
            scanned.detach().seek(0)
            cells = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    skip_rows=self.header.lines_before_data, column_names=labels, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quote or False,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.string())),
            )
        uneven = (pc.any(pc.match_substring_regex(own, r"\t|^$")).as_py() for own in cells.columns)
        return None if dialect.delimiter == " " and any(uneven) else cells

    def _checked_rows(self) -> Iterator[list[str]]:
        """Yield the rows, and stop at one with a stray quote or the wrong number of fields."""
        width, trusted = len(self.header.names), "quotes" in self.reading.trust
        for line, row in self._rows(strict=True):
            if len(row) != width:
                self._check_line_ends(line)
                raise InputError(
                    f"{self.path}, line {line}: {len(row)} fields in a table of {width} columns, "
                    f"split at {self.dialect.written!r}. Mend the row, or set `delimiter`"
                )
            if not trusted and not "".join(row).isprintable() and self._holds_rows(row):
                raise InputError(
                    f"{self.path}, line {line}: a stray quote joins it to the next rows. "
                    f"{self._without_quoting()}. {overruled_by('quotes')}"
                )
            yield row

    def _without_quoting(self) -> str:
        return f"If quotes are ordinary characters there, set {self.reading.setting('quote', repr(''))}"

    def _check_line_ends(self, line: int) -> None:
        """Raise an error if a carriage return has split a row at the start or end of `line`."""
        with lines_of(self.path, self.reading) as lines:
            ends = [text[-1] for text in itertools.islice(lines, line)]
        if ends[0] == "\n" and "\r" in ends[-2:]:
            number = ends[:-1].count("\n") + 1
            raise InputError(
                f"{self.path}, line {number}: a carriage return splits the row; remove it, or put "
                "its field in quotes"
            )

    def _holds_rows(self, row: list[str]) -> bool:
        """Tell whether a multi-line cell looks like rows that a stray quote has joined."""
        for column, cell in enumerate(row):
            counts = [line.count(self.dialect.delimiter) for line in cell.splitlines()]
            if len(counts) > 1 and counts[0] >= len(row) - 1 - column and counts[-1] == column:
                return True
        return False

    def _rows(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not blank, with the number of its first line."""
        skipped = self.header.lines_before_data
        with lines_of(self.path, self.reading) as lines:
            line = skipped + 1
            # `line` moves on with the rows, so a line inside a quoted field stays as it is.
            requoted = (
                self.dialect.requoted(text) if number == line else text
                for number, text in enumerate(itertools.islice(lines, skipped, None), line)
            )
            reader = self.dialect.rows(requoted, strict)
            try:
                for row in reader:
                    if "".join(row).strip():
                        yield line, row
                    line = skipped + reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self.path}, line {line}: a stray quote or an endless field ({error}). "
                    f"{self._without_quoting()}"
                ) from None


def _without_blank_rows(cells: Any) -> Any:
    blank = pa.scalar(True)
    for column in cells.columns:
        blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not pc.any(blank).as_py():
            return cells
    return cells.filter(pc.invert(blank))
