"""A folder of parts, as Spark, Dask and pandas write one table."""

import bisect
import itertools
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from moregin.core.errors import InputError
from moregin.files.frames import to_arrow
from moregin.files.grid import Grid, NoRows
from moregin.files.parquet import is_parquet
from moregin.files.table_file import TableFile, check_size


def read_parts(folder: TableFile, read: Callable[[TableFile], Grid]) -> Grid:
    """Read each part, with a column for each folder named `column=value` that it lies in."""
    parts, grids, size = _parts(folder.path), {}, 0
    check_size(folder.path, sum(part.stat().st_size for part in parts))
    for part in parts:
        with suppress(NoRows):
            grid, within = read(replace(folder, path=part)), part.relative_to(folder.path)
            grids[part] = _with_partitions(grid, within)
            check_size(folder.path, size := size + sum(column.nbytes for column in grid.columns))
            if sorted(grids[part].header) != sorted(grids[first := next(iter(grids))].header):
                raise InputError(f"{part}: its columns are not those of {first}")
    if not grids:
        raise NoRows(folder.path)
    return concatenated(list(grids.values()), folder.path)


def concatenated(grids: list[Grid], source: Path) -> Grid:
    """Put grids one below another. A column that one of them lacks is empty there."""
    starts = [0, *itertools.accumulate(map(len, grids))]
    named = [dict(zip(grid.header, grid.columns, strict=True)) for grid in grids]
    header = list(dict.fromkeys(itertools.chain(*named)))

    def column(name: str) -> Any:
        parts = [
            pa.table({"": columns.get(name, pa.nulls(len(grid)))})
            for columns, grid in zip(named, grids, strict=True)
        ]
        with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
            return pa.concat_tables(parts, promote_options="permissive")[0]
        return to_arrow([cell for part in parts for cell in part[0].to_pylist()], name, source)

    def place(row: int) -> str:
        index = bisect.bisect_right(starts, row) - 1
        return grids[index].place(row - starts[index])

    return replace(grids[0], header=header, columns=list(map(column, header)), place=place)


def _parts(folder: Path) -> list[Path]:
    """Return the Parquet files or else those named as parts, with part 2 before part 10."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if not any(name[0] in "._" and "=" not in name for name in file.relative_to(folder).parts)
        and file.is_file()
    ]
    # Other files may be several tables, such as a training and a test set.
    parts = list(filter(is_parquet, files)) or [
        file
        for file in files
        if re.search(r"(?<![a-z])part(?![a-z])", file.name)
        and all("=" in name for name in file.relative_to(folder).parent.parts)
    ]
    if not parts:
        raise InputError(
            f"{folder}: a folder with no Parquet files, and none named like part-00000.csv; name "
            "the table's own file"
        )
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda run: run[0].zfill(20), str(part)))


def _with_partitions(grid: Grid, within: Path) -> Grid:
    """Their values stay text, which `pyarrow.dataset` would not do for an id such as `007`."""
    pairs = (map(unquote, name.split("=", 1)) for name in within.parent.parts if "=" in name)
    values = {
        name: pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
        for name, value in pairs
        if name not in grid.header
    }
    return replace(
        grid,
        header=[*grid.header, *values],
        columns=[*grid.columns, *(pa.repeat(value, len(grid)) for value in values.values())],
        place=lambda row: f"{grid.place(row)} of {within}",
        header_place=f"/{within}{grid.header_place}",
    )
