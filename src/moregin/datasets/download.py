"""Downloads with checksums and retries, which never leave a partial file."""

import hashlib
import logging
import time
from pathlib import Path

import requests

from moregin.core.errors import InputError
from moregin.datasets.source import GIT_BLOB, Download
from moregin.datasets.web import Server, Unavailable
from moregin.files.atomic import PathLike, replacing
from moregin.files.checksums import checksum

log = logging.getLogger(__name__)


def download(source: Download, path: PathLike, timeout: float = 30, pause: float = 1) -> None:
    """Download `source` to `path`, and verify its checksum. `Server` explains the two times."""
    try:
        with replacing(path) as partial:
            server = Server(source.url, source.url, timeout, pause)
            server.get(lambda response: _save(response, source, partial))
            if (found := _digest(partial, source.algorithm)) != source.digest:
                cause = f"its {source.algorithm} is {found}, not {source.digest}"
                raise Unavailable(f"{source.url}: wrong checksum: {cause}")
    except Unavailable as failure:
        raise InputError(
            f"{failure}. Get the file another way, and give its path in your config: "
            f"`{source.config_key}: PATH` in the dataset's entry. Or name another address for it: "
            f"`mirrors: {{{Path(path).name}: URL}}`"
        ) from None


def _digest(path: Path, algorithm: str) -> str:
    if algorithm != GIT_BLOB:
        return checksum(path, algorithm)
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _save(response: requests.Response, source: Download, path: Path) -> None:
    if response.status_code != 200:
        raise Unavailable(f"{source.url}: the server answered HTTP {response.status_code}")
    received, reported = 0, time.monotonic()
    with path.open("wb") as file:
        for chunk in response.iter_content(2**16):
            received += file.write(chunk)
            if received > source.most_bytes:
                raise Unavailable(f"{source.url}: the file is far larger than the one expected")
            if time.monotonic() - reported > 2:
                reported = time.monotonic()
                log.info(f"{source.url}: {received / 1e6:.1f} MB so far")
    log.info(f"{source.url}: {received / 1e6:.1f} MB received")
