"""This module downloads files, with checksums and retries, and never leaves a partial file."""

import hashlib
import logging
import time
from pathlib import Path

import requests
from requests.exceptions import InvalidSchema, InvalidURL, MissingSchema

from moregin.datasets.source import GIT_BLOB, Download
from moregin.datasets.tls import certificate_fault
from moregin.errors import InputError
from moregin.files.atomic import PathLike, replacing
from moregin.files.checksums import checksum

log = logging.getLogger(__name__)

ATTEMPTS = 4


class _Failure(Exception):
    """One attempt has failed. If the failure is `transient`, another attempt may succeed."""

    def __init__(self, cause: str, transient: bool = False) -> None:
        super().__init__(cause)
        self.transient = transient


def download(source: Download, path: PathLike, timeout: float = 30, pause: float = 1) -> None:
    """Download `source` to `path`, and verify its checksum.

    After a transient failure, wait `pause` seconds and try again, doubling the wait each time.
    """
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with replacing(path) as partial:
                _fetch(source, partial, timeout)
            return
        except _Failure as failure:
            if not failure.transient or attempt == ATTEMPTS:
                raise InputError(
                    f"{source.url}: {failure}. Get the file another way, and give its path in "
                    f"your config: `{source.config_key}: PATH` in the dataset's entry. Or name "
                    f"another address for it: `mirrors: {{{Path(path).name}: URL}}`"
                ) from None
            log.warning(f"{source.url}: {failure}; trying again")
            time.sleep(pause * 2 ** (attempt - 1))


def _fetch(source: Download, path: Path, timeout: float) -> None:
    try:
        with requests.get(source.url, stream=True, timeout=timeout) as response:
            if (status := response.status_code) != 200:
                raise _Failure(f"the server answered HTTP {status}", status == 429 or status >= 500)
            _save(response, source, path)
    except (InvalidSchema, InvalidURL, MissingSchema):
        raise _Failure("this is not an HTTP or HTTPS address") from None
    except requests.Timeout:
        raise _Failure(f"no answer within {timeout:g} s", transient=True) from None
    except requests.exceptions.ChunkedEncodingError:
        raise _Failure("the connection was cut", transient=True) from None
    except requests.RequestException as error:
        if fault := certificate_fault(error):
            raise _Failure(fault) from None
        raise _Failure(f"the connection failed ({type(error).__name__})", transient=True) from None
    if (found := _digest(path, source.algorithm)) != source.digest:
        raise _Failure(f"wrong checksum: its {source.algorithm} is {found}, not {source.digest}")


def _digest(path: Path, algorithm: str) -> str:
    if algorithm != GIT_BLOB:
        return checksum(path, algorithm)
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _save(response: requests.Response, source: Download, path: Path) -> None:
    received, reported = 0, time.monotonic()
    with path.open("wb") as file:
        for chunk in response.iter_content(2**16):
            received += file.write(chunk)
            if received > source.most_bytes:
                raise _Failure("the file is far larger than the one expected")
            if time.monotonic() - reported > 2:
                reported = time.monotonic()
                log.info(f"{source.url}: {received / 1e6:.1f} MB so far")
    log.info(f"{source.url}: {received / 1e6:.1f} MB received")
