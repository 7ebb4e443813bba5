"""JSON: an object on each line, an array of objects, an object of columns, or one of users."""

import itertools
import re
from dataclasses import replace
from typing import Any

from moregin.core.errors import InputError, quoted
from moregin.files.columns import ROLES, columns_for
from moregin.files.frames import to_arrow
from moregin.files.grid import Grid
from moregin.files.layouts import LISTS_OF_ITEMS
from moregin.files.parts import concatenated
from moregin.files.table_file import TableFile, line_at

# The end of one of several objects. No single document has this, and no text in one.
BEFORE_ANOTHER = re.compile(r"\}(?=[ \t]*[\r\n]\s*[{\[])")
PARSED_AT_ONCE = 2**18  # characters, which keeps Python's objects few.


def read_json(file: TableFile) -> Grid:
    """Read a file of JSON. Its columns are all the keys that occur."""
    if BEFORE_ANOTHER.search(text := file.text()):
        return _of_lines(file, text)
    document = _parsed(file, text.rstrip(), 1)
    if isinstance(document, list):
        return _of_records(file, document)
    if not all(isinstance(value, dict | list | None) for value in document.values()):
        return _of_records(file, [document])
    if any(columns_for(list(document), role, file.names) for role in ROLES):  # as pandas writes.
        columns = {name: _keyed(cells) for name, cells in document.items()}
        rows = dict.fromkeys(itertools.chain(*columns.values()))
        return _of_records(
            file, [{name: columns[name].get(row) for name in columns} for row in rows]
        )
    if not file.reading.holds_pairs or {"columns", "data"} <= document.keys():
        cause = f"the object's keys ({quoted(document, 3)}) name no column that is needed"
        raise InputError(f"{file.path}: {cause}. Write an object for each row")
    users = [{"user": user, "items": own} for user, own in document.items()]  # as ranx writes.
    return replace(_of_records(file, users), place=lambda row: f"user {users[row]['user']!r}")


def _of_lines(file: TableFile, text: str) -> Grid:
    grids: list[Grid] = []
    start, line, rows = 0, 1, 0
    while start < len(text):
        found = BEFORE_ANOTHER.search(text, start + PARSED_AT_ONCE)
        piece = text[start : found.end() if found else None]
        records = _parsed(file, f"[{BEFORE_ANOTHER.sub('},', piece).rstrip()}]", line)
        grids.append(_of_records(file, records, rows))
        start, line, rows = start + len(piece), line + piece.count("\n"), rows + len(records)

    def place(row: int) -> str:
        text = file.text()
        ends = (found.end() for found in BEFORE_ANOTHER.finditer(text))
        before = next(itertools.islice(itertools.chain([0], ends), row, None), 0)
        return f"line {line_at(text, text.index('{', before))}"

    return replace(concatenated(grids, file.path), place=place)


def _keyed(cells: Any) -> dict[Any, Any]:
    return cells if isinstance(cells, dict) else dict(enumerate(cells or ()))


def _parsed(file: TableFile, text: str, first_line: int) -> Any:
    from pydantic_core import from_json

    try:
        return from_json(text, cache_strings="keys")
    except ValueError as error:
        cause, _, place = str(error).rpartition(" at line ")
        raise file.error(
            first_line + int(place.split()[0]) - 1, f"not valid JSON ({cause})"
        ) from None


def _of_records(file: TableFile, records: list[Any], rows_before: int = 0) -> Grid:
    if set(map(type, records)) != {dict}:
        row = rows_before + [type(record) is dict for record in records].index(False) + 1
        raise InputError(f"{file.path}, row {row}: not a JSON object, which each row must be")
    keys = list(dict.fromkeys(itertools.chain(*records)))
    cells = {key: list(map(dict.get, records, itertools.repeat(key))) for key in keys}
    for key in (keys[at] for at in columns_for(keys, "item", LISTS_OF_ITEMS)):
        cells[key] = [list(own.items()) if isinstance(own, dict) else own for own in cells[key]]
    return Grid(keys, [to_arrow(cells[key], key, file.path) for key in keys])
