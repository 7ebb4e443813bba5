"""A record of each result as its job left it, so that later damage is noticed."""

import zlib
from pathlib import Path
from typing import Any

from moregin.errors import InputError
from moregin.files.atomic import read_json, write_json

RESULTS = Path("results")
SEALS = RESULTS / ".seals"


def seal(path: str, job: dict[str, Any]) -> None:
    if record := _record_of(path):
        write_json(record, {"bytes": Path(path).stat().st_size, "crc32": _crc32(path), "job": job})


def unseal(path: str) -> None:
    if record := _record_of(path):
        record.unlink(missing_ok=True)


def read_seal(path: str) -> dict[str, Any] | None:
    record = _record_of(path)
    return read_json(record) if record and record.exists() else None


def check_content(path: str) -> None:
    if sealed := read_seal(path):
        check_crc32(path, sealed["crc32"])


def check_crc32(path: str, expected: int) -> None:
    if _crc32(path) != expected:
        raise _damaged(path)


def check_all_sizes() -> None:
    """Quick enough for every start, and it also covers results that no job will read."""
    for record in SEALS.rglob("*.seal"):
        path = RESULTS / record.relative_to(SEALS).with_suffix("")
        if path.is_file() and path.stat().st_size != read_json(record)["bytes"]:
            raise _damaged(path)


def _damaged(path: object) -> InputError:
    return InputError(f"{path}: damaged or changed since it was written; delete it and run again")


def _record_of(path: str) -> Path | None:
    inside = Path(path).is_relative_to(RESULTS)
    return SEALS / f"{Path(path).relative_to(RESULTS)}.seal" if inside else None


def _crc32(path: str) -> int:
    crc = 0
    with open(path, "rb") as file:
        while chunk := file.read(2**20):
            crc = zlib.crc32(chunk, crc)
    return crc
