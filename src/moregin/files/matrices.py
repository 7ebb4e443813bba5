"""A sparse matrix with a row for each user and a column for each item."""

import io
import re
from typing import Any

import pyarrow as pa

from moregin.files.columns import Layout
from moregin.files.grid import Grid, check_rows
from moregin.files.reading import Reading
from moregin.files.table_file import TableFile, reporting_damage


def read_matrix_market(file: TableFile) -> Grid:
    """Read a Matrix Market file, which numbers rows and columns from 1."""
    import scipy.io
    import scipy.sparse

    # SciPy would cut the decimals off an entry that the first line calls an integer.
    content = re.sub(rb"(?i)\A(.*)integer", rb"\1real", file.content()) + b"\n"
    with reporting_damage(file.path, "not a whole Matrix Market file"):
        check_rows(file.path, scipy.io.mminfo(io.BytesIO(content))[2])
        matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(content)))
        return matrix_grid(matrix, file.layout, file.reading, first_id=1)


def read_npz(file: TableFile) -> Grid:
    """Read what `scipy.sparse.save_npz` wrote."""
    import scipy.sparse

    with reporting_damage(file.path, "not a whole sparse matrix"):
        return matrix_grid(scipy.sparse.load_npz(file.path), file.layout, file.reading)


def matrix_grid(matrix: Any, layout: Layout, reading: Reading, first_id: int = 0) -> Grid:
    """Return a row for each entry. A rating of 0 is none, as in the matrix."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    if layout.value == "rating":
        entries.eliminate_zeros()
    first = first_id if reading.first_id is None else reading.first_id
    users, items = (numbers.astype(int) + first for numbers in entries.coords)
    return Grid(
        ["user", "item", layout.value],
        list(map(pa.array, (users, items, entries.data))),
        lambda row: f"entry ({users[row]}, {items[row]})",
        is_reshaped=True,
        item_numbers=range(first, first + entries.shape[1]),
    )
