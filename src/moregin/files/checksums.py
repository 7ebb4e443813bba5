"""Checksums of files, cached by inode and ctime."""

import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from moregin.files.atomic import PathLike, write_text

CACHE = Path(".snakemake/moregin/checksums-1")


def checksum(path: PathLike, algorithm: str = "sha256") -> str:
    """Return a file's digest in hexadecimal, under one of `hashlib`'s algorithms."""
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()


def text_checksum(text: str) -> str:
    """Return the SHA-256 of a text."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def folder_checksum(folder: Path, of_file: Callable[[Path], str] = checksum) -> str:
    """Return the SHA-256 of the names and the checksums of all files in a folder."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return text_checksum(
        repr([(file.relative_to(folder).as_posix(), of_file(file)) for file in files])
    )


def cached_checksum(path: PathLike) -> str:
    """Return the SHA-256 of a file, or of a folder's files, without reading an unchanged one again.

    A file is unchanged if its inode and its status change time (ctime) are. Every write moves that
    time, and unlike the modification time it cannot be set back.
    """
    if (file := Path(path)).is_dir():
        return folder_checksum(file, cached_checksum)
    now, status = time.time_ns(), file.stat()
    state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    entry = CACHE / text_checksum(os.path.normpath(file))
    cached_state, _, digest = (entry.read_text() if entry.exists() else "").rpartition(" ")
    if cached_state != state:
        digest = checksum(file)
        # A second write within one tick of the file system's clock would leave the same state.
        tick_ns = 2 * 10**7 if status.st_ctime_ns % 10**9 else 2 * 10**9
        if now - status.st_ctime_ns > tick_ns:
            write_text(entry, f"{state} {digest}")
    return digest
