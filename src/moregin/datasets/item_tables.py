"""This module puts together one table of items from several, whatever their formats."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

import pyarrow as pa

from moregin.core import Array
from moregin.errors import InputError
from moregin.files import cells
from moregin.files.table import Table


def other_texts(table: Table, separator: str) -> dict[str, cells.Coded]:
    """Return the named columns without a role, as far as they can be read as text."""
    texts = {}
    for name in filter(None, table.others):
        with suppress(InputError):
            column = replace(table, columns={name: table.others[name]}, headers={name: name})
            texts[name] = cells.texts(column, name, separator)
    return texts


def text_column(values: Sequence[str], codes: Array) -> Any:
    """Return a table's column in which each row holds the text that its code selects."""
    return pa.array(values, pa.large_string()).take(codes)


def stacked(tables: Sequence[Table], separator: str) -> Table:
    """Put tables of items one below another. Of their other columns, those that all have stay."""
    first, *rest = tables
    if not rest:
        return first
    for table in rest:
        if lacking := [role for role in first.columns if role not in table.columns]:
            raise InputError(
                f"{table.source}: no column {first.headers[lacking[0]]!r}, which {first.source} "
                "has. Add it, or give the items' columns in a file of their own, as `items`"
            )
    starts = [0, *accumulate(map(len, tables))]

    def place(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return f"{tables[index].place(row - starts[index])} of {tables[index].source}"

    def texts(table: Table, role: str) -> cells.Coded:
        return cells.ids(table, role) if role == "item" else cells.texts(table, role, separator)

    others = [other_texts(table, separator) for table in tables]
    shared = [name for name in others[0] if all(name in own for own in others)]
    return replace(
        first,
        source=" and ".join(table.source for table in tables),
        columns={role: _joined([texts(one, role) for one in tables]) for role in first.columns},
        place=place,
        others={name: _joined([own[name] for own in others]) for name in shared},
    )


def _joined(parts: Sequence[cells.Coded]) -> Any:
    return pa.concat_arrays([text_column(part.values, part.codes) for part in parts])
