"""This module computes checksums of input files."""

import hashlib
import os
import time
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


def cached_checksum(path: PathLike) -> str:
    """Return the SHA-256 of a file, or of a folder's files, without reading an unchanged one again.

    A file is unchanged if its inode and its status change time (ctime) are. Every write moves that
    time, and unlike the modification time it cannot be set back.
    """
    if (file := Path(path)).is_dir():
        members = sorted(member for member in file.rglob("*") if member.is_file())
        return text_checksum(
            repr([(one.relative_to(file).as_posix(), cached_checksum(one)) for one in members])
        )
    now, status = time.time_ns(), file.stat()
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    entry = CACHE / text_checksum(os.path.normpath(file))
    cached_stamp, _, digest = (entry.read_text() if entry.exists() else "").rpartition(" ")
    if cached_stamp != stamp:
        digest = checksum(file)
        # A second write within one tick of the file system's clock would leave the same stamp.
        tick_ns = 2 * 10**7 if status.st_ctime_ns % 10**9 else 2 * 10**9
        if now - status.st_ctime_ns > tick_ns:
            write_text(entry, f"{stamp} {digest}")
    return digest
