"""The columns of a pandas frame, and its index where that holds the ids."""

import logging
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa

from moregin.core.errors import InputError
from moregin.files.columns import ColumnNames, Layout, columns_for, stated_names
from moregin.files.grid import TYPED, Grid

log = logging.getLogger(__name__)

SEVERAL = (list, tuple, set, frozenset, np.ndarray)  # What a cell with several values may be.


def open_frame(frame: Any, source: str, layout: Layout, names: ColumnNames) -> Grid:
    """Take a frame's columns, and each level of its index that has a role which they lack."""
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(f"{source}: a pandas DataFrame is needed, not a {type(frame).__name__}")
    header = [str(name) for name in frame.columns]
    columns = [frame.iloc[:, index] for index in range(len(header))]
    roles = layout.required + layout.optional
    lacking = [role for role in roles if not columns_for(header, role, names)]
    levels = [str(name) for name in frame.index.names]
    ids = [role for role in roles if role in ("user", "item")]
    if frame.index.names == [None] and len(ids) == 1 and ids[0] in lacking:
        # Whole numbers may only count the rows, with the ids in a column that has another name.
        others = len(header) - (len(roles) - len(lacking))
        counts_rows = others or np.array_equal(frame.index, np.arange(len(frame)))
        if frame.index.dtype.kind not in "iu" or not counts_rows:
            log.warning(f"{source}: no column {ids[0]!r}, so the index is taken as the ids")
            levels = [*stated_names(names, ids[0]), ids[0]][:1]
    for level in {level for role in lacking for level in columns_for(levels, role, names)}:
        header.append(levels[level])
        columns.append(frame.index.get_level_values(level))
    return Grid(header, list(map(to_arrow, columns, header, [source] * len(header))))


def to_arrow(cells: Any, name: str, source: object) -> Any:
    """Convert a column of Python values. Those of no single Arrow type are taken as text."""
    import pandas as pd

    holds_objects = pd.api.types.is_object_dtype(getattr(cells, "dtype", object))
    if holds_objects:
        with suppress(ValueError, TypeError):  # Mostly they are all text, which needs no search.
            return pa.array(cells, pa.string(), from_pandas=True)
    # Arrow would read a text among lists as a list of its characters.
    kinds = set(map(type, cells)) if holds_objects else set()
    if any(issubclass(kind, SEVERAL) for kind in kinds):
        # A set's order changes from run to run.
        cells = [
            sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell for cell in cells
        ]
        cells = [cell if isinstance(cell, SEVERAL) or pd.isna(cell) else [cell] for cell in cells]
    with suppress(ValueError, TypeError, NotImplementedError, OverflowError):
        converted = pa.array(cells, from_pandas=kinds != {int})  # The search for NaN is slow.
        kind = getattr(converted.type, "value_type", converted.type)
        if not isinstance(kind, pa.BaseExtensionType):
            return converted

    # Numbers mixed with text, UUIDs and the intervals of `pandas.qcut` come here.
    def text(cell: Any) -> Any:
        if isinstance(cell, SEVERAL):
            return list(map(text, cell))
        if pd.isna(cell):
            return None
        return TYPED + str(cell) if isinstance(cell, Number) else str(cell)

    texts = list(map(text, cells))
    try:
        return pa.array(texts)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # lists of uneven depth.
        return pa.array([cell and str(cell) for cell in texts])
    except UnicodeEncodeError as error:
        row = next(row for row, cell in enumerate(texts, 1) if cell and error.object in cell)
        place = f"row {row}, column {name!r}"
        raise InputError(f"{source}, {place}: {error.object!r} is not valid Unicode") from None
