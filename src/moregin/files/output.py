"""This module writes tables of results, and reads back the final lists that it wrote."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from moregin.core import Array, Dataset, Lists, offsets_of, ranks_of
from moregin.files.atomic import PathLike, replacing


def list_columns(dataset: Dataset, lists: Lists, extra: Mapping[str, Array]) -> dict[str, Array]:
    """Return final lists as the columns of a table, with the original ids and ranks from 1."""
    return {
        "user": np.array(dataset.user_ids, dtype=object)[lists.users],
        "item": np.array(dataset.item_ids, dtype=object)[lists.items],
        "score": lists.scores,
        "rank": ranks_of(lists.offsets) + 1,
        **extra,
    }


def read_written_lists(path: PathLike, dataset: Dataset) -> Lists:
    """Read a TSV file of `list_columns` exactly as written, without the checks on users' files."""
    user_codes, item_codes = (
        {name: code for code, name in enumerate(ids)}
        for ids in (dataset.user_ids, dataset.item_ids)
    )
    with open(path, encoding="utf-8", newline="") as file:
        users, items, scores, *_ = zip(*list(csv.reader(file, delimiter="\t"))[1:], strict=True)
    lengths = np.bincount([user_codes[user] for user in users], minlength=len(user_codes))
    codes = np.array([item_codes[item] for item in items], np.int32)
    return Lists(offsets_of(lengths), codes, np.array(scores, dtype=np.float64))


def write_columns(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Write a table for programs to read, with every cell unchanged.

    The format is Parquet or CSV if the file's ending says so, and otherwise TSV.
    """
    ending = Path(path).suffix.lower()
    if ending == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet

        with replacing(path) as partial:
            pyarrow.parquet.write_table(pa.table(dict(columns)), partial)
        return
    # NumPy converts to text here, because it prints a float32 with no more digits than it has.
    cells = [
        (column if column.dtype == object else column.astype(str)).tolist()
        for column in map(np.asarray, columns.values())
    ]
    _write(path, list(columns), zip(*cells, strict=True), "," if ending == ".csv" else "\t")


def write_spreadsheet(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a CSV file for people to open in a spreadsheet.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """

    def escaped(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky else cell

    _write(
        path, [escaped(name) for name in header], ([escaped(c) for c in row] for row in rows), ","
    )


def _write(
    path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]], delimiter: str
) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
