"""This module records each result as its job left it, so that later damage is noticed.

The record is called a *seal*. It holds the file's size, its CRC-32 and a description of the job.
"""

import zlib
from pathlib import Path
from typing import Any

from moregin.errors import InputError
from moregin.files.atomic import read_json, write_json

RESULTS = Path("results")
SEALS = RESULTS / ".seals"


def seal(path: str, job: dict[str, Any]) -> None:
    """Record the file's size, checksum and job. A file outside `results/` gets no seal."""
    if record := _record_of(path):
        write_json(record, {"bytes": Path(path).stat().st_size, "crc32": _crc32(path), "job": job})


def unseal(path: str) -> None:
    """Delete the file's seal, if it has one."""
    if record := _record_of(path):
        record.unlink(missing_ok=True)


def read_seal(path: str) -> dict[str, Any] | None:
    """Return the file's seal, or None if it has none."""
    record = _record_of(path)
    return read_json(record) if record and record.exists() else None


def check_content(path: str) -> None:
    """Raise an error if the file has a seal, and its checksum no longer matches that seal."""
    if sealed := read_seal(path):
        check_crc32(path, sealed["crc32"])


def check_crc32(path: str, expected: int) -> None:
    """Raise an error unless the file has the expected CRC-32."""
    if _crc32(path) != expected:
        raise _damaged(path)


def check_all_sizes() -> None:
    """Raise an error if the size of any sealed result has changed.

    This is quick enough for every start, and it also covers results that no job will read.
    """
    for record in SEALS.rglob("*.seal"):
        path = RESULTS / record.relative_to(SEALS).with_suffix("")
        if path.is_file() and path.stat().st_size != read_json(record)["bytes"]:
            raise _damaged(path)


def _damaged(path: object) -> InputError:
    return InputError(f"{path}: damaged or changed since it was written; delete it and run again")


def _record_of(path: str) -> Path | None:
    """Return the path of the file's seal, or None if the file is outside `results/`."""
    inside = Path(path).is_relative_to(RESULTS)
    return SEALS / f"{Path(path).relative_to(RESULTS)}.seal" if inside else None


def _crc32(path: str) -> int:
    crc = 0
    with open(path, "rb") as file:
        while chunk := file.read(2**20):
            crc = zlib.crc32(chunk, crc)
    return crc
