"""Atomic writes, so that a failure never leaves a partial file."""

import glob
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from moregin.core.errors import InputError

PathLike = str | os.PathLike[str]

_staging: dict[Path, Path] = {}


@contextmanager
def staged(root: Path, folder: Path) -> Iterator[None]:
    """Have `replacing` write the files under `root` in `folder` first, and fail if that is gone."""
    _staging[root] = folder
    try:
        yield
    finally:
        del _staging[root]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block ends without an exception.

    Missing folders are created. On failure the temporary file is removed, and `path` is unchanged.
    """
    target = Path(path)
    if target.exists() and not target.is_file():
        raise InputError(f"{target}: cannot be written, since it is not a regular file")
    folder = next((_staging[root] for root in target.parents if root in _staging), target.parent)
    partial = folder / f".{target.name}.{uuid.uuid4().hex[:8]}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        shutil.move(partial, target)  # This renames, unless a link leads to another file system.
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}") from None
    finally:
        if partial.exists():
            partial.unlink()


def remove_partials(path: PathLike) -> None:
    """Remove the temporary files that a killed `replacing` left beside `path`."""
    target = Path(path)
    for partial in target.parent.glob(f".{glob.escape(target.name)}.*.partial"):
        with suppress(OSError):
            partial.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write text atomically as UTF-8, without translating line endings."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: PathLike, value: Any) -> None:
    """Write a value atomically as indented JSON."""
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, default=str) + "\n")


def read_json(path: PathLike) -> Any:
    """Read a JSON file that moregin wrote, and raise an `InputError` if it is damaged."""
    try:
        return json.loads(Path(path).read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path}: damaged ({error}); delete it and run again") from None
