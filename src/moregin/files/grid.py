"""What the reader of each format returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from moregin.core import limits
from moregin.core.errors import InputError

# Among text, this white space precedes a typed number, whose point no `decimal` setting changes.
TYPED = "\x1e"


class NoRows(InputError):
    """The source is empty."""

    def __init__(self, source: object) -> None:
        super().__init__(f"{source}: there are no rows")


@dataclass(frozen=True)
class Grid:
    """Arrow arrays under a header, which have no roles yet.

    Attributes:
        place: Says where a row stands in the source, for messages.
        header_place: Likewise of the header, as in ", line 3".
        header_text: The header's line, as it stands in a text file.
        delimiter: None unless the source is delimited text.
        is_guessed: The file has no header, and the names come from its first rows.
        is_reshaped: The rows are not the source's, and neither are all the names.
        item_numbers: The ids of a matrix's columns.
    """

    header: list[str]
    columns: Sequence[Any]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    header_place: str = ""
    header_text: str = ""
    delimiter: str | None = None
    is_guessed: bool = False
    is_reshaped: bool = False
    item_numbers: range | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def check_rows(source: object, rows: int) -> None:
    """Refuse a table with no rows, or with more than the limit."""
    if not rows:
        raise NoRows(source)
    if rows > limits.ROWS:
        raise InputError(f"{source}: {rows:,} rows is above the limit of {limits.ROWS:,}")


def is_list(column: Any) -> bool:
    """Tell whether an Arrow array has a list in each cell."""
    kinds = pa.ListType | pa.LargeListType | pa.FixedSizeListType
    return isinstance(column.type, kinds)
