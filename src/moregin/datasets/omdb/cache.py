"""The cache, which stores every answer from OMDb as soon as it arrives.

docs/omdb.md describes its format, which later releases must still be able to read.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from moregin.core.errors import InputError
from moregin.datasets.omdb.answers import Answer
from moregin.files.atomic import PathLike

FORMAT = 1


class Cache:
    """OMDb's answers by query, without the API key. `open_cache` makes one."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, query: str) -> tuple[Answer, datetime] | None:
        """Return the stored answer and the time it was fetched, or None if there is none."""
        found = self._database.execute(
            "SELECT answer, fetched FROM answers WHERE query = ?", [query]
        )
        if not (row := found.fetchone()):
            return None
        try:
            return json.loads(row[0]), datetime.fromisoformat(row[1])
        except ValueError:
            raise sqlite3.DataError(f"the answer to {query} is damaged") from None

    def put(self, query: str, answer: Answer) -> None:
        """Store an answer with the current time, replacing any earlier answer to the query."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self._database.execute(
            "REPLACE INTO answers VALUES (?, ?, ?)", [query, now, json.dumps(answer)]
        )


@contextmanager
def open_cache(path: PathLike) -> Iterator[Cache]:
    """Open the SQLite cache at `path`, creating it if need be, and close it afterwards.

    A damaged cache, or one in a newer format, raises `InputError` and is left as it is.
    """
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        # Each statement commits, so a kill loses no answer.
        with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as database:
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise InputError(
                    f"{path}: a newer moregin wrote this cache (format {found}); upgrade"
                )
            if found == 0:
                database.executescript(
                    "BEGIN IMMEDIATE; CREATE TABLE IF NOT EXISTS answers "
                    "(query TEXT PRIMARY KEY, fetched TEXT NOT NULL, answer TEXT NOT NULL); "
                    f"PRAGMA user_version = {FORMAT}; COMMIT;"
                )
            yield Cache(database)
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: the OMDb cache cannot be used ({error}); it was left as it is"
        ) from None
