"""Delimited text, such as CSV and TSV."""

import csv
import io
import itertools
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from moregin.core import limits
from moregin.core.errors import InputError
from moregin.files.columns import columns_for
from moregin.files.dialect import Dialect
from moregin.files.grid import Grid
from moregin.files.headers import HEADER_WITHIN_LINES, Header, Rows, find_header, if_headerless
from moregin.files.layouts import user_rows
from moregin.files.reading import overruled_by
from moregin.files.table_file import IF_NOT_TEXT, TableFile, line_at

log = logging.getLogger(__name__)

DELIMITERS = ("::", "\t", ";", ",", "|", " ")


def read_delimited(file: TableFile) -> Grid:
    """Find the delimiter and the header in the first lines, and read the rows that are not blank."""
    reading = file.reading
    if file.has_user_rows:
        gap = {None: r"[\s,;]+", " ": r"\s+"}.get(reading.delimiter)
        gap = gap or re.escape(str(reading.delimiter))
        lines = enumerate(io.StringIO(file.text(), newline=""), 1)
        return user_rows(file, ((f"line {at}", re.split(gap, line.strip())) for at, line in lines))
    start = io.StringIO(file.text(HEADER_WITHIN_LINES * limits.LINE_LENGTH), newline="")
    first = dict(enumerate(itertools.islice(start, HEADER_WITHIN_LINES), 1))
    for number, line in first.items():
        if "\0" in line:
            cure = f"if the text is UTF-16, set {reading.setting('encoding', 'utf-16-le')}"
            cause = f"it holds a NUL character. Remove that or, {cure}. {IF_NOT_TEXT}"
            raise file.error(number, cause)
        if len(line) >= limits.LINE_LENGTH:
            cause = f"above the limit of {limits.LINE_LENGTH:,} characters. {if_headerless(file)}"
            raise file.error(number, cause)
    marks = [reading.delimiter] if reading.delimiter else DELIMITERS
    splits = {mark: _split(first, Dialect.of(mark, reading.quote)) for mark in marks}
    header = find_header(file, splits, first)
    body = Body(file, header, Dialect.of(header.delimiter, reading.quote))
    # A header without the ids is the first fault to report.
    is_wanted = not file.header_only and (
        header.is_guessed or columns_for(header.names, file.layout.required[0], file.names)
    )
    return Grid(
        header.names,
        body.columns() if is_wanted else [pa.array([], pa.string())] * len(header.names),
        lambda row: f"line {body.line_of(row)}",
        f", line {header.line or 1}",
        first.get(header.line, ""),
        header.delimiter,
        header.is_guessed,
    )


def _split(lines: dict[int, str], dialect: Dialect) -> Rows:
    """Split each line on its own, and leave out those that are blank."""
    options: Any = {"quotechar": dialect.quote} if dialect.quote else {"quoting": csv.QUOTE_NONE}
    options |= {"delimiter": dialect.delimiter, "skipinitialspace": True}
    rows = {}
    for at, line in lines.items():
        line = dialect.evenly_split(line)
        with suppress(ValueError):  # The quote may end on a later line.
            line = dialect.evenly_quoted(line, ValueError)
        rows[at] = next(csv.reader([line], **options))
    return {at: row for at, row in rows.items() if "".join(row).strip()}


@dataclass(frozen=True)
class Body:
    """The rows of a text file whose header has been found."""

    file: TableFile
    header: Header
    dialect: Dialect

    def columns(self) -> list[Any]:
        """Read the rows that are not blank, as columns of text."""
        uneven: list[Any] = []

        def skip_if_blank(row: Any) -> str:
            uneven.extend([row] if self._is_filled(row.text) else [])
            return "error" if uneven else "skip"

        names, quote = list(map(str, range(len(self.header.names)))), self.dialect.quote
        content = self._text().encode()
        try:
            cells = pyarrow.csv.read_csv(
                pa.BufferReader(content or b"\n"),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.delimiter,
                    quote_char=quote or False,
                    newlines_in_values=True,
                    invalid_row_handler=skip_if_blank,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            raise self._refused(*uneven[:1]) from None
        columns = _without_blank_rows(cells).columns
        if self.header.has_row_names:
            self._check_row_names(columns[0], are_quoted=content.startswith(b'"'))
        if quote and quote.encode() in content and "quotes" not in self.file.reading.trust:
            self._refuse_swallowed_rows(columns)
        return columns

    def line_of(self, row: int) -> int:
        """Return the line on which a row of the table starts."""
        return next(itertools.islice(self._rows(), row, None), (0, ""))[0]

    def _check_row_names(self, names: Any, are_quoted: bool) -> None:
        error = self.file.error(self.header.line, "the rows have a field more than this header")
        if len(names.unique()) < len(names):
            raise error
        if not are_quoted:
            log.warning(f"{error}. As in R, their first is taken as row names, and left out")

    def _text(self) -> str:
        skipped = self.header.lines_before_data
        head = rf"(?:[^\r\n]*(?:\r\n|\r|\n|\Z)){{{skipped}}}"
        text = self.dialect.evenly_split(re.sub(head, "", self.file.text(), count=1))
        return self.dialect.evenly_quoted(
            text, lambda at: self._stray_quote(skipped + line_at(text, at), "a stray quote")
        )

    def _rows(self) -> Iterator[tuple[int, str]]:
        """Yield the line and the text of each row that is not blank, for messages."""
        text, ends = self._text(), rf"{re.escape(self.dialect.delimiter)}\r\n"
        field = rf"(?:{self.dialect.quoted})?[^{ends}]*" if self.dialect.quote else f"[^{ends}]*"
        end, line, at = "\n" if "\n" in text else "\r", self.header.lines_before_data + 1, 0
        for row in re.finditer(rf"{field}(?:{re.escape(self.dialect.delimiter)}{field})*", text):
            line, at = line + text.count(end, at, row.start()), row.start()
            if self._is_filled(row[0]):
                yield line, row[0]

    def _is_filled(self, row: str) -> bool:
        return bool(row.replace(self.dialect.delimiter, "").replace(self.dialect.quote, "").strip())

    def _refused(self, row: Any = None) -> InputError:
        """Return the error for a row of the wrong width. Without one, Arrow met a huge row."""
        if not row:
            return self.file.error(max(self._rows(), key=lambda r: len(r[1]))[0], "it is too long")
        line = next((line for line, text in self._rows() if text == row.text), 0)
        if "\r" in "".join(self.file.text().split("\n", line)[:-1][line - 1 :]).strip():
            cause = "a carriage return splits the row; remove it, or put its field in quotes"
            return self.file.error(line, cause)
        cause = f"{row.actual_columns} fields in a table of {row.expected_columns} columns"
        cure = if_headerless(self.file) if self.header.is_guessed else "Or set `delimiter`"
        return self.file.error(line, f"{cause}, split at {self.dialect.written!r}. Mend it. {cure}")

    def _stray_quote(self, line: int, cause: str) -> InputError:
        setting = self.file.reading.setting("quote", repr(""))
        return self.file.error(line, f"{cause}. If quotes are ordinary characters, set {setting}")

    def _refuse_swallowed_rows(self, columns: list[Any]) -> None:
        for at, column in enumerate(columns):
            if not any(b"\n" in text or b"\r" in text for text in _chunks_as_bytes(column)):
                continue
            has_lines = pc.match_substring_regex(column, r"[\r\n]").combine_chunks()
            for row in pc.indices_nonzero(has_lines).to_pylist():
                if _holds_rows(
                    [cells[row].as_py() for cells in columns], at, self.dialect.delimiter
                ):
                    cause = f"a stray quote joins it to the next rows. {overruled_by('quotes')}"
                    raise self._stray_quote(self.line_of(row), cause)


def _chunks_as_bytes(column: Any) -> Iterator[bytes]:
    """Yield many cells' text at a time, which is far quicker to search than cell by cell."""
    return (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)


def _holds_rows(row: list[str], at: int, delimiter: str) -> bool:
    """Tell whether a cell's first line ends its row, and its last begins one with the same fields."""

    def digits(cells: list[str]) -> list[bool]:
        return [bool(re.search(r"\d", cell)) for cell in cells]

    first, *_, last = (line.split(delimiter) for line in re.split(r"\r\n?|\n", row[at]))
    is_prose = f"{delimiter} " in row[at] and not any(cell.startswith(" ") for cell in row)
    return not is_prose and len(first) >= len(row) - at and digits(last[:-1]) == digits(row[:at])


def _without_blank_rows(cells: Any) -> Any:
    blank = pa.scalar(True)
    for column in cells.columns:
        blank = pc.and_(blank, pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
        if not pc.any(blank).as_py():
            return cells
    return cells.filter(pc.invert(blank))
