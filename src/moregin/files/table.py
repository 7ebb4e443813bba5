"""This module reads the wanted columns of a CSV, TSV or Parquet file, or of a pandas frame."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from moregin import limits
from moregin.errors import InputError, is_out_of_memory
from moregin.files.atomic import PathLike
from moregin.files.columns import ColumnNames, Layout, find_columns, stated_names
from moregin.files.delimited import open_delimited

NUMBER_CELL = r"\s*-?[\d.,]+([eE][+-]?\d+)?\s*"
# These are the first bytes of zip, gzip, bzip2, xz and Zstandard files, and of old workbooks.
WORKBOOK_OR_ARCHIVE = rb"PK\x03\x04|\x1f\x8b|BZh\d|\xfd7zX|\x28\xb5\x2f\xfd|\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Table:
    """A table holds the columns of a file or a frame, and can say where a cell came from.

    Attributes:
        source: This names the file or the frame in messages.
        columns: This holds an Arrow array for each role.
        headers: This holds the source's own column name for each role.
        place: This describes where a row stands in the source, for messages.
        others: This holds the columns without a role, by their names.
        decimal_comma: This says whether numbers may have a comma as their decimal mark.
    """

    source: str
    columns: dict[str, Any]
    headers: dict[str, str]
    place: Callable[[int], str]
    others: dict[str, Any] = field(default_factory=dict)
    decimal_comma: bool = False

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def unused_numbers(self, names: ColumnNames) -> list[str]:
        """List the columns without a role that start with a number. One may be a missing role's."""
        taken = {name for role in names for name in stated_names(names, role)}
        return [
            name
            for name, column in self.others.items()
            if name and name not in taken and re.fullmatch(NUMBER_CELL, str(column[0]))
        ]

    def error(self, row: int, role: str, cause: str) -> InputError:
        """Return an error that names the source, the row and the column of a bad cell."""
        return InputError(
            f"{self.source}, {self.place(row)}, column {self.headers[role]!r}: {cause}"
        )


def read_table(path: PathLike, layout: Layout, names: ColumnNames | None = None) -> Table:
    """Read a CSV, TSV or Parquet file, and find the columns of `layout` in it."""
    path = Path(path)
    if _is_parquet(path):
        return _not_empty(_read_parquet(path, layout, names or {}))
    with _decoding(path):
        return _not_empty(_read_text(path, layout, names or {}))


def check_header(path: PathLike, layout: Layout, names: ColumnNames) -> None:
    """Raise what `read_table` would raise about a file's header, without reading its rows."""
    path = Path(path)
    if _is_parquet(path):
        with _parquet_file(path) as file:
            find_columns(str(path), file.schema_arrow.names, layout, names)
    else:
        with _decoding(path):
            open_delimited(path, layout, names)


def table_of_frame(
    frame: Any, source: str, layout: Layout, names: ColumnNames | None = None
) -> Table:
    """Convert a pandas frame to a table, which messages will call `source`."""
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(f"{source}: a pandas DataFrame is needed, not a {type(frame).__name__}")
    header = [str(name) for name in frame.columns]

    def column(index: int) -> Any:
        cells = frame.iloc[:, index]
        with suppress(ValueError, TypeError, NotImplementedError, OverflowError):
            converted = pa.array(cells, from_pandas=True)
            kind = getattr(converted.type, "value_type", converted.type)
            if not isinstance(kind, pa.BaseExtensionType):
                return converted
        # Numbers mixed with text, UUIDs and the intervals of `pandas.qcut` are taken as text.
        texts = [None if gap else str(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]
        try:
            return pa.array(texts, pa.string())
        except UnicodeEncodeError as error:
            place = f"row {texts.index(error.object) + 1}, column {header[index]!r}"
            raise InputError(f"{source}, {place}: {error.object!r} is not valid Unicode") from None

    found = find_columns(source, header, layout, names or {})
    return _not_empty(_table(source, header, found, column, lambda row: f"row {row + 1}"))


def check_readable(path: Path) -> None:
    """Raise an error unless the path is a regular file within the size limit."""
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if (size := path.stat().st_size) > limits.FILE_BYTES:
        raise InputError(f"{path}: {size:,} bytes is above the limit of {limits.FILE_BYTES:,}")


def not_utf8(path: Path) -> InputError:
    """Return an error that names the file's first line that is not UTF-8."""
    with path.open(encoding="utf-8", errors="replace") as file:
        line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
    return InputError(f"{path}, line {line}: the text is not UTF-8; save the file as UTF-8")


def _not_empty(table: Table) -> Table:
    if not len(table):
        raise InputError(f"{table.source}: there are no rows")
    _check_rows(table.source, len(table))
    return table


def _check_rows(source: object, rows: int) -> None:
    if rows > limits.ROWS:
        raise InputError(f"{source}: {rows:,} rows is above the limit of {limits.ROWS:,}")


def _table(
    source: str,
    header: list[str],
    found: dict[str, int],
    column: Callable[[int], Any],
    place: Callable[[int], str],
    decimal_comma: bool = False,
) -> Table:
    others = [index for index in range(len(header)) if index not in found.values()]
    return Table(
        source,
        {role: column(index) for role, index in found.items()},
        {role: header[index].strip() for role, index in found.items()},
        place,
        {header[index].strip(): column(index) for index in others},
        decimal_comma,
    )


def _is_parquet(path: Path) -> bool:
    """Tell Parquet from text, and refuse a file that is neither."""
    check_readable(path)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1" or path.suffix.lower() == ".parquet":
        return True
    if re.match(WORKBOOK_OR_ARCHIVE, start):
        raise InputError(f"{path}: a workbook or an archive; save it as CSV, TSV or Parquet")
    return False


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise not_utf8(path) from None


@contextmanager
def _parquet_file(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        # Arrow aborts the process if it lacks the memory for a thread, so none is started.
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        if is_out_of_memory(error):
            raise
        raise InputError(f"{path}: not a whole Parquet file ({error})") from None


def _read_parquet(path: Path, layout: Layout, names: ColumnNames) -> Table:
    with _parquet_file(path) as file:
        _check_rows(path, file.metadata.num_rows)
        header = file.schema_arrow.names
        found = find_columns(str(path), header, layout, names)
        cells = file.read(use_threads=False)
    return _table(str(path), header, found, cells.column, lambda row: f"row {row + 1}")


def _read_text(path: Path, layout: Layout, names: ColumnNames) -> Table:
    file = open_delimited(path, layout, names)
    cells = file.read()
    return _table(
        str(path), file.header, file.found, cells.column, file.place, file.delimiter == ";"
    )
