"""Tables of results written to files, and final lists read back."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np

from moregin.core.errors import InputError, quoted
from moregin.core.types import Array, Dataset, Lists, start_offsets
from moregin.files.atomic import PathLike, replacing, write_text
from moregin.files.formats import Format, output_format


def list_columns(dataset: Dataset, lists: Lists, extra: Mapping[str, Array]) -> dict[str, Array]:
    """Return final lists as the columns of a table, with the original ids and ranks from 1."""
    return {
        "user": np.array(dataset.user_ids, dtype=object)[lists.users],
        "item": np.array(dataset.item_ids, dtype=object)[lists.items],
        "score": lists.scores,
        "rank": lists.ranks + 1,
        **extra,
    }


def read_written_lists(path: PathLike, dataset: Dataset) -> Lists:
    """Read a TSV file of `list_columns` exactly as written, without the checks on users' files."""
    user_codes, item_codes = (
        {name: code for code, name in enumerate(ids)}
        for ids in (dataset.user_ids, dataset.item_ids)
    )
    with open(path, encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    users = np.array([user_codes[row[0]] for row in rows], np.int32)
    items = np.array([item_codes[row[1]] for row in rows], np.int32)
    scores = np.array([float(row[2]) for row in rows])
    places = np.array([int(row[3]) - 1 for row in rows], np.int64)
    return Lists(
        start_offsets(np.bincount(users, minlength=len(user_codes))), items, scores, places
    )


def write_columns(path: PathLike, columns: Mapping[str, Any], run_name: str = "moregin") -> None:
    """Write a table for programs to read, in the format that its name says, with no cell changed."""
    with replacing(path) as partial, partial.open("wb") as file:
        write_in_format(file, output_format(path), columns, run_name)


def write_in_format(
    file: BinaryIO, form: Format, columns: Mapping[str, Any], run_name: str = "moregin"
) -> None:
    """Write a table to an open file, with no cell changed but the scores of a TREC run."""
    if form.kind == "TREC":
        lines = _trec_lines(columns, run_name)
        with form.compressing(file) as stream:
            stream.writelines(lines)
        return
    if form.kind == "Parquet":
        import pyarrow as pa
        import pyarrow.parquet

        pyarrow.parquet.write_table(pa.table(dict(columns)), file)
        return
    # NumPy converts floats to text, because it prints a float32 with no more digits than it has.
    cells = [
        (column.astype(str) if column.dtype.kind not in "Oiu" else column).tolist()
        for column in map(np.asarray, columns.values())
    ]
    rows = chain([list(columns)], zip(*cells, strict=True))
    with form.compressing(file) as stream:
        stream.writelines(map(str.encode, _lines(rows, "," if form.kind == "CSV" else "\t")))


def with_note(
    header: Sequence[str], rows: Iterable[Sequence[Any]], note: str
) -> tuple[list[str], list[list[Any]]]:
    """Add a last column, whose first cell is the note on the whole table."""
    return [*header, "note"], [[*row, "" if at else note] for at, row in enumerate(rows)]


def write_spreadsheet(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write `spreadsheet_text` to a file."""
    write_text(path, spreadsheet_text(header, rows))


def spreadsheet_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Return CSV for people to open in a spreadsheet.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. A negative decimal
    is no formula.
    """

    def escaped(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky and not re.fullmatch(r"-[0-9]+\.[0-9]+%?", cell) else cell

    return "".join(_lines((map(escaped, row) for row in chain([header], rows)), ","))


def _trec_lines(columns: Mapping[str, Any], run_name: str) -> Iterator[bytes]:
    """Return the lines of a TREC run.

    `trec_eval` ranks by score alone, and re-ranked lists are not in order of score. So the score
    that is written counts down to 1 as the rank goes up.
    """
    if lacking := [name for name in ("user", "item", "rank") if name not in columns]:
        raise InputError(f"a TREC run needs the column {quoted(lacking)}")
    users, items, ranks = (np.asarray(columns[name]).tolist() for name in ("user", "item", "rank"))
    if spaced := [name for name in map(str, {*users, *items}) if name.split() != [name]]:
        raise InputError(f"a TREC run cannot hold the id {min(spaced)!r}, for its white space")
    tag, end = "_".join(run_name.split()) or "moregin", max(ranks, default=0) + 1
    return (
        f"{user} Q0 {item} {rank:.0f} {end - rank:.0f} {tag}\n".encode()
        for user, item, rank in zip(users, items, ranks, strict=True)
    )


def _lines(rows: Iterable[Iterable[Any]], delimiter: str) -> Iterator[str]:
    # `csv` quotes a carriage return only if its line ending has one, so that is cut off afterwards.
    writer = csv.writer(SimpleNamespace(write=str), delimiter=delimiter)
    return (f"{writer.writerow(row)[:-2]}\n" for row in rows)
