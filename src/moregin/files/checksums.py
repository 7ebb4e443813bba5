"""This module computes checksums of input files."""

import hashlib

from moregin.files.atomic import PathLike


def checksum(path: PathLike, algorithm: str = "sha256") -> str:
    """Return a file's digest in hexadecimal, under one of `hashlib`'s algorithms."""
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()
