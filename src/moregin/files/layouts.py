"""Tables with several values on a row, brought to one row for each pair or one column of labels."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from moregin.core.errors import InputError, unknown
from moregin.core.types import start_offsets
from moregin.files.columns import ColumnNames, Layout, columns_for
from moregin.files.frames import to_arrow
from moregin.files.grid import Grid, NoRows, is_list
from moregin.files.printed import MAY_BE_ONE, printed_lists
from moregin.files.reading import Reading
from moregin.files.table_file import TableFile

LISTS_OF_ITEMS = {"item": ("items", "item_ids", "recommendations", "recs")}
VALUES = ("rating", "_2", "value")  # in Spark's recommendations, in its tuples, and in a map.
FLAGS = dict.fromkeys(("", "0", "0.0", "false"), 0) | dict.fromkeys(("1", "1.0", "true"), 1)


def user_rows(file: TableFile, rows: Iterable[tuple[str, list[str]]]) -> Grid:
    """Read rows of a user and then their items. Each row comes with its place."""
    places: list[str] = []
    users, items = [], []
    for place, row in rows:
        user, *own = (cell.strip().strip(file.reading.quote + "[]") for cell in row)
        if not places and columns_for([user], "user", file.names):
            if any(columns_for(own, role, file.names) for role in file.layout.optional):
                cause = "the header names values, but `layout: user_rows` takes them all for items"
                raise InputError(f"{file.path}, {place}: {cause}. Set that for each table alone")
        elif user != "#" and any(row):
            places.append(place)
            users.append(user)
            items.append(list(filter(None, own)))
    if not users:
        raise NoRows(file.path)
    columns = [pa.array(users, pa.string()), pa.array(items, pa.list_(pa.string()))]
    return Grid(["user", "items"], columns, places.__getitem__)


def unnested(source: str, grid: Grid, layout: Layout, names: ColumnNames, reading: Reading) -> Grid:
    """Give each item a row, if the items stand in lists. Lists beside theirs give its values."""
    header, users = grid.header, columns_for(grid.header, "user", names)
    at = columns_for(header, "item", names) or columns_for(header, "item", LISTS_OF_ITEMS)
    if not at:  # Records name their item, and a table of two columns has no other place for it.
        others = [index for index, name in enumerate(header) if name and index not in users]
        at = [index for index in others if len(others) == 1 or _holds_records(grid.columns[index])]
    is_plural = bool(at and columns_for([header[at[0]]], "item", LISTS_OF_ITEMS))
    if not at or not is_list(lists := _as_lists(grid.columns[at[0]], source, reading, is_plural)):
        return grid
    rows, lengths = pc.list_parent_indices(lists).to_numpy(), _lengths(lists)
    columns = _fields(pc.list_flatten(lists), layout)
    for index, (name, column) in enumerate(zip(header, grid.columns, strict=True)):
        if index == at[0] or name in columns:
            continue
        if is_list(column := _as_lists(column, source, reading, is_plural)):
            role = next((r for r in layout.optional if name.lower() in (r, f"{r}s")), name)
            if (uneven := np.flatnonzero(_lengths(column) != lengths)).size == 0:
                columns[role] = pc.list_flatten(column)
            elif any(columns_for([role], known, names) for known in layout.optional):
                cause = f"its list is not as long as that of {header[at[0]]!r}"
                raise InputError(f"{source}, {grid.place(uneven[0])}, column {name!r}: {cause}")
        else:
            columns[name] = column.take(rows)
    return replace(
        grid,
        header=list(columns),
        columns=list(columns.values()),
        place=lambda row: grid.place(rows[row]),
        is_reshaped=True,
    )


def with_one_hot(source: str, grid: Grid, one_hot: Mapping[str, tuple[str, ...]]) -> Grid:
    """Replace each set of 0/1 columns by one column, which lists the names of those that hold 1."""
    stripped = [name.strip() for name in grid.header]
    columns = dict(zip(stripped, grid.columns, strict=True))

    def flags(name: str) -> Any:
        if name not in columns:
            raise InputError(f"{source}: `one_hot` names an {unknown('column', name, stripped)}")
        if stripped.count(name) > 1:
            raise InputError(
                f"{source}: `one_hot` names {name!r}, and several columns have that name"
            )
        cells = columns[name].unique()
        texts = [str(cell or 0).strip().lower().replace(",", ".") for cell in cells.to_pylist()]
        values = np.array([FLAGS.get(text, -1) for text in texts], np.int8)
        values = values[pc.index_in(columns[name], cells).to_numpy()]
        if (odd := np.flatnonzero(values < 0)).size:
            cause = f"{str(columns[name][odd[0]])[:60]!r} is neither 0 nor 1"
            raise InputError(f"{source}, {grid.place(odd[0])}, column {name!r}: {cause}")
        return values

    def lists(labels: tuple[str, ...]) -> Any:
        held = np.column_stack(list(map(flags, labels)))
        names = pa.array(labels).take(np.nonzero(held)[1])
        return pa.LargeListArray.from_arrays(start_offsets(held.sum(axis=1)), names)

    kept = [not any(name in labels for labels in one_hot.values()) for name in stripped]
    return replace(
        grid,
        header=[*compress(grid.header, kept), *one_hot],
        columns=[*compress(grid.columns, kept), *map(lists, one_hot.values())],
    )


def _as_lists(column: Any, source: str, reading: Reading, are_expected: bool) -> Any:
    """Return a column of maps or of printed lists as one of lists, and any other as it is."""
    if pa.types.is_map(kind := column.type):
        column = column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
    if is_list(column) and isinstance(column, pa.ChunkedArray):
        return column.combine_chunks()
    is_text = column.type in (pa.string(), pa.large_string())
    if "ids" in reading.trust and not are_expected:
        return column
    if not is_text or not pc.any(pc.match_substring_regex(column[:1000], MAY_BE_ONE)).as_py():
        return column
    cells = printed_lists(pc.utf8_trim_whitespace(column.fill_null("")).to_pylist(), are_expected)
    are_lists = any(isinstance(cell, list) for cell in cells)
    return to_arrow([cell or None for cell in cells], "", source) if are_lists else column


def _holds_records(column: Any) -> bool:
    return is_list(column) and pa.types.is_struct(column.type.value_type)


def _lengths(lists: Any) -> Any:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _fields(values: Any, layout: Layout) -> dict[str, Any]:
    """Return the lists' values as columns. A pair is an item and its score or rating."""
    if is_list(values) and (_lengths(values) == 2).all():
        items = pc.list_element(values, 0)
        with suppress(pa.ArrowInvalid):  # Beside a score, a whole number has become a float.
            items = items.cast(pa.int64()) if pa.types.is_floating(items.type) else items
        return {"item": items, layout.value: pc.list_element(values, 1)}
    if not pa.types.is_struct(values.type):
        return {"item": values}
    fields = dict(zip((field.name for field in values.type), values.flatten(), strict=True))
    value = next((name for name in (layout.value, *VALUES) if name in fields), None)
    if value and len(fields) == 2:
        return {layout.value: fields.pop(value), "item": fields.popitem()[1]}
    return fields
