"""This module reads JSON lines, with an object for each row, and a JSON array of such objects."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from moregin.errors import InputError, is_out_of_memory
from moregin.files.frames import to_arrow
from moregin.files.grid import Grid
from moregin.files.reading import Reading
from moregin.files.unpacking import arrow_stream, lines_of


def open_json_lines(path: Path, reading: Reading) -> Grid:
    """Read a file of JSON lines. Its columns are all the keys that occur."""
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    def lines() -> Iterator[tuple[int, str]]:
        with lines_of(path, reading) as own:
            yield from ((number, line) for number, line in enumerate(own, 1) if line.strip())

    def place(row: int) -> str:
        return f"line {next(itertools.islice(lines(), row, None), (1, ''))[0]}"

    try:
        with arrow_stream(path, reading) as stream:
            cells = read_json(stream, options := ReadOptions(use_threads=False))
            if dated := [one.name for one in cells.schema if pa.types.is_timestamp(one.type)]:
                stream.seek(0)
                as_text = ParseOptions(pa.schema(dict.fromkeys(dated, pa.string())))
                cells = read_json(stream, options, as_text)
        cells.validate(full=True)
    except pa.ArrowException as error:
        if is_out_of_memory(error):
            raise
        cells = None
    if cells is None or any(map(_may_be_changed, cells.columns)):
        # Python's parser names the line of a fault, keeps every digit, and takes mixed columns.
        cells = _table(path, [_parsed(path, number, line) for number, line in lines()])
    return Grid(str(path), cells.column_names, lambda: cells.columns, place)


def open_json_array(path: Path, reading: Reading) -> Grid:
    """Read a file that holds one JSON array of objects."""
    with (
        arrow_stream(path, reading),
        lines_of(path, reading) as lines,
    ):  # The first checks the size.
        cells = _table(path, _parsed(path, 1, "".join(lines)))
    return Grid(str(path), cells.column_names, lambda: cells.columns)


def _may_be_changed(column: Any) -> bool:
    """Tell whether Arrow may have made dates of text, or floats of long whole numbers."""
    values = pc.list_flatten(column) if pa.types.is_list(column.type) else column
    is_large = values.type == pa.float64() and (pc.max(pc.abs(values)).as_py() or 0) >= 2**53
    return is_large or pa.types.is_timestamp(values.type)


def _parsed(path: Path, first_line: int, text: str) -> Any:
    try:
        return json.loads(text.rstrip())
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        raise InputError(f"{path}, line {line}: not valid JSON ({cause})") from None


def _table(path: Path, records: list[Any]) -> Any:
    for row, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {row}: not a JSON object, which each row must be")
    keys = dict.fromkeys(key for record in records for key in record)
    columns = [to_arrow([record.get(key) for record in records], key, path) for key in keys]
    return pa.table(columns, names=[key.encode(errors="replace").decode() for key in keys])
