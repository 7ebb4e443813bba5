"""One table of items put together from several, whatever their formats."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from moregin.core.errors import InputError, quoted
from moregin.core.types import LABEL_ROLES, Array
from moregin.files import cells, shapes
from moregin.files.columns import ColumnNames, Layout, columns_for
from moregin.files.grid import Grid
from moregin.files.reading import Reading
from moregin.files.table import Table, table_of_grid
from moregin.files.table_file import TableFile

ANY_ITEMS = Layout(("item",), headerless=shapes.OF_ITEMS)


def other_texts(table: Table, separator: str) -> dict[str, cells.Coded]:
    """Return the named columns without a role, as far as they can be read as text."""
    texts = {}
    for name in filter(None, table.others):
        with suppress(InputError):
            texts[name] = cells.texts(table.other(name), name, separator)
    return texts


def refuse_disagreement(
    table: Table, role: str, noun: str, ids: cells.Coded, values: Array, separator: str
) -> None:
    """Refuse rows of one id that differ in `values`, which stand for the column `role`."""
    if (rows := ids.disagreeing(values)).size:
        row, first = int(rows[0]), int(ids.first_rows[ids.codes[rows[0]]])
        texts = cells.texts(table, role, separator)
        cause = (
            f"{noun} {ids.at(row)!r} has {texts.at(row)!r} here and {texts.at(first)!r} on "
            f"{table.place(first)}. If it has both, set {table.reading.setting('layout', 'long')}, "
            f"or join them with {separator!r} in one cell"
        )
        raise table.error(row, role, cause)


def text_column(values: Sequence[str], codes: Array) -> Any:
    """Return a table's column in which each row holds the text that its code selects."""
    return pa.array(values, pa.large_string()).take(codes)


def joined(
    reads: Sequence[Callable[[Layout, Reading], Table]],
    layout: Layout,
    names: ColumnNames,
    reading: Reading,
    separator: str,
) -> Table:
    """Read tables of items, and join them on the item. One that a table lacks is empty there."""
    if len(reads) == 1:
        return reads[0](layout, reading)
    tables = [read(ANY_ITEMS, replace(reading, one_hot=None)) for read in reads]
    ids = [cells.ids(table, "item") for table in tables]
    item_ids = cells.in_id_order(name for own in ids for name in own.values)
    columns = {"item": pa.array(item_ids)}
    sources: dict[str, Table] = {}
    flags = {name for labels in (reading.one_hot or {}).values() for name in labels}
    for table, own in zip(tables, ids, strict=True):
        if (cells.find_positions(own.values, ids[0].values) < 0).all():
            cause = f"none of its items ({quoted(own.values, 3)}) is in {tables[0].source}"
            raise InputError(f"{table.source}: {cause}; do the ids match?")
        rows = np.append(own.first_rows, -1)[cells.find_positions(item_ids, own.values)]
        rows = pa.array(rows, mask=rows < 0)
        for name, texts in other_texts(table, separator).items():
            gives = next((r for r in LABEL_ROLES if columns_for([name], r, names)), name)
            if (first := sources.setdefault(gives, table)) is not table:
                if gives in LABEL_ROLES or name in flags:
                    cause = f"{first.source} has a column for {gives!r} too; rename or drop one"
                    raise InputError(f"{table.source}, column {name!r}: {cause}")
                continue
            refuse_disagreement(table.other(name), name, "item", own, texts.codes, separator)
            is_long = reading.layout == "long"
            column = text_column(texts.values, texts.codes) if is_long else table.others[name]
            columns[f"{name}:token_seq" if name in table.sequences else name] = column.take(rows)
    grid = Grid(list(columns), list(columns.values()), lambda row: f"item {item_ids[row]!r}")
    named = {**names, "item": "item"}
    file = TableFile(Path(), layout, named, replace(reading, layout=None))
    return table_of_grid(" and ".join(table.source for table in tables), grid, file, "")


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
    shared = [name for name in others[0] if all(name in found for found in others)]
    return replace(
        first,
        source=" and ".join(table.source for table in tables),
        columns={role: _joined([texts(table, role) for table in tables]) for role in first.columns},
        place=place,
        others={name: _joined([found[name] for found in others]) for name in shared},
    )


def _joined(parts: Sequence[cells.Coded]) -> Any:
    return pa.concat_arrays([text_column(part.values, part.codes) for part in parts])
