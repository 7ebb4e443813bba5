"""This module reads a Parquet file, or a folder of them as Spark, Dask and pandas write it."""

import bisect
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from moregin.errors import InputError, is_out_of_memory
from moregin.files.grid import Grid, check_rows
from moregin.files.unpacking import check_size, content_of, first_bytes

PARQUET = b"PAR1"
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def open_parquet(path: Path) -> Grid:
    """Check the size and the columns of all parts, without reading their rows."""
    parts = _parts_of(path) if path.is_dir() else [path]
    header, counts, size = None, [], 0
    for part in parts:
        with _parquet_file(part) as file:
            own = [*file.schema_arrow.names, *_unstored_columns(file, part.relative_to(path))]
            counts.append(file.metadata.num_rows)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_size(path, size := size + sum(group.total_byte_size for group in groups))
        if sorted(own) != sorted(header := header or own):
            raise InputError(f"{part}: its columns are not those of {parts[0]}")
    check_rows(path, sum(counts))
    starts = [0, *itertools.accumulate(counts)]

    def read() -> list[Any]:
        tables = [_read(part, part.relative_to(path)) for part in parts]
        if len(tables) == 1:
            return tables[0].columns
        try:
            return pa.concat_tables(tables, promote_options="permissive").columns
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise InputError(f"{path}: its files do not fit together ({error})") from None

    def place(row: int) -> str:
        index = bisect.bisect_right(starts, row) - 1
        within = f" of {parts[index].relative_to(path)}" if path.is_dir() else ""
        return f"row {row - starts[index] + 1}{within}"

    return Grid(str(path), header or [], read, place)


def _parts_of(folder: Path) -> list[Path]:
    """Return a folder's Parquet files, with part 2 before part 10."""
    parts = [
        file
        for file in folder.rglob("*")
        if not any(name[0] in "._" and "=" not in name for name in file.relative_to(folder).parts)
        and file.is_file()
        and (file.suffix.lower() == ".parquet" or first_bytes(file) == PARQUET)
    ]
    if not parts:
        raise InputError(f"{folder}: a folder with no Parquet files; name the table's own file")
    return sorted(
        sorted(parts), key=lambda part: re.sub(r"\d+", lambda run: run[0].zfill(20), str(part))
    )


def _unstored_columns(file: Any, within: Path) -> dict[str, Any]:
    """Return the values that folders named `column=value` give, and pandas' index if it is a range.

    The former stay text, which `pyarrow.dataset` would not do for an id such as `007`.
    """
    pairs = (name.split("=", 1) for name in within.parent.parts if "=" in name)
    found: dict[str, Any] = {
        unquote(key): None if value == NO_PARTITION else unquote(value) for key, value in pairs
    }
    for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"]:
            steps = range(index["start"], index["stop"], index["step"])
            if len(steps) == file.metadata.num_rows:
                found[str(index["name"])] = steps
    return {name: value for name, value in found.items() if name not in file.schema_arrow.names}


def _read(part: Path, within: Path) -> Any:
    with _parquet_file(part) as file:
        cells = file.read(use_threads=False)
        for name, value in _unstored_columns(file, within).items():
            if isinstance(value, range):
                column = pa.array(np.arange(value.start, value.stop, value.step))
            else:
                column = pa.repeat(pa.scalar(value, pa.string()), len(cells))
            cells = cells.append_column(name, column)
    return cells


@contextmanager
def _parquet_file(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    source = path if first_bytes(path) == PARQUET else pa.BufferReader(content_of(path))
    try:
        # Arrow aborts the process if it lacks the memory for a thread, so none is started.
        with pyarrow.parquet.ParquetFile(source, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, ValueError) as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(f"{path}: not a whole Parquet file ({error})") from None
