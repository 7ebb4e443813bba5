"""Ids, which are text inside moregin, in the type in which the user's tables gave them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from moregin.core.types import Array
from moregin.files import cells
from moregin.files.table import Table


@dataclass(frozen=True)
class GivenIds:
    """The distinct ids of one column, as text and as they were given. A text file has no `values`."""

    texts: list[str]
    values: pd.Series | None

    @staticmethod
    def of(table: Table, role: str, given: pd.Series | None) -> "GivenIds":
        """Find a table's ids, in the column of a frame that was `given` for them if there is one."""
        ids, column = cells.ids(table, role), table.columns[role]
        if given is not None:
            return GivenIds(ids.values, given.take(ids.first_rows).reset_index(drop=True))
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return GivenIds(ids.values, column.take(ids.first_rows).to_pandas())
        return GivenIds(ids.values, None)


def as_given(ids: list[str], codes: Array, columns: Sequence[GivenIds]) -> pd.Series:
    """Return the ids that have these codes, in the type of the first column that has one."""
    used = np.bincount(codes, minlength=len(ids)) > 0
    texts, codes = list(compress(ids, used)), (np.cumsum(used) - 1)[codes]
    typed = [(column.texts, column.values) for column in columns if column.values is not None]
    if not typed:
        return pd.Series(texts).take(codes).reset_index(drop=True)
    known, values = typed[0]
    if ((positions := cells.find_positions(texts, known)) >= 0).all():
        return values.take(positions[codes]).reset_index(drop=True)
    # A model may list an item that only the catalogue has.
    gathered = np.array(texts, object)
    for known, values in reversed(typed):
        positions = cells.find_positions(texts, known)
        gathered[positions >= 0] = values.to_numpy(object)[positions[positions >= 0]]
    return _in_type(gathered, texts, values.dtype).take(codes).reset_index(drop=True)


def _in_type(values: Array, texts: list[str], dtype: Any) -> pd.Series:
    """Convert ids to a type. If that would change one, as it would `007`, they are all text."""
    if isinstance(dtype, pd.CategoricalDtype):
        plain = _in_type(values, texts, dtype.categories.dtype)
        categories = dtype.categories.append(pd.Index(plain)).unique()
        return plain.astype(pd.CategoricalDtype(categories, dtype.ordered))
    if not pd.api.types.is_numeric_dtype(dtype):
        return pd.Series(values, dtype=object).astype(dtype)
    with suppress(ValueError, TypeError, OverflowError):
        numbers = pd.Series(texts).astype(dtype)
        if [str(number).removesuffix(".0") for number in numbers] == texts:
            return numbers
    return pd.Series(texts)
