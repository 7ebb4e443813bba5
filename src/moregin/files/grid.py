"""This module defines what the reader of each format returns."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from moregin import limits
from moregin.errors import InputError

# Among text, this white space precedes a typed number, whose point no `decimal` setting changes.
TYPED = "\x1e"


def row_number(row: int) -> str:
    """Say where a row stands in a source that has no lines."""
    return f"row {row + 1}"


@dataclass(frozen=True)
class Grid:
    """A grid is a table whose header is known, and whose columns have no roles yet.

    Attributes:
        where: This names the header's place in messages.
        header: This gives the name of each column.
        read: This reads the rows, and returns an Arrow array for each column.
        place: This describes where a row stands in the source, for messages.
        delimiter: This separates the fields, if the source is delimited text.
        is_guessed: This says that the file has no header, and the names come from its first rows.
    """

    where: str
    header: list[str]
    read: Callable[[], Sequence[Any]]
    place: Callable[[int], str] = row_number
    delimiter: str | None = None
    is_guessed: bool = False


def check_rows(source: object, rows: int) -> None:
    """Refuse a table with no rows, or with more than the limit."""
    if not rows:
        raise InputError(f"{source}: there are no rows")
    if rows > limits.ROWS:
        raise InputError(f"{source}: {rows:,} rows is above the limit of {limits.ROWS:,}")


def text_columns(rows: Iterator[Sequence[str]], width: int) -> list[Any]:
    """Turn rows of text into Arrow columns, a batch at a time, which keeps the memory small."""
    chunks: list[list[Any]] = [[] for _ in range(width)]
    while batch := list(itertools.islice(rows, 2000)):
        for own, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            own.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(own, pa.string()) for own in chunks]
