"""Downloads that are checked, retried, and never left half done."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path

import requests

from moregin.errors import InputError
from moregin.files.atomic import PathLike, replacing
from moregin.files.checksums import checksum

log = logging.getLogger(__name__)

ATTEMPTS = 4


@dataclass(frozen=True)
class Source:
    url: str
    algorithm: str
    digest: str
    most_bytes: int
    config_key: str  # under the dataset; it names a local copy instead


SOURCES = {
    "ml-1m.zip": Source(
        "https://files.grouplens.org/datasets/movielens/ml-1m.zip",
        "sha256",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        10**7,
        "movielens",
    ),
    # For its links.csv. Later releases have lost ids, and given one to another film.
    "ml-20m.zip": Source(
        "https://files.grouplens.org/datasets/movielens/ml-20m.zip",
        "md5",
        "cd245b17a1ae2cc31bb14903e1204af3",
        4 * 10**8,
        "links",
    ),
    "authors-continents.csv": Source(
        "https://raw.githubusercontent.com/davidcontrerasaguilar/CONFIGRE/"
        "c3337363bf6f68f30c70af6062edf5a23bd5709a/Movies/items.csv",
        "sha256",
        "edda82115af44c19366583741b229fd7993db846b241a50b33ecce1d7806ab42",
        10**7,
        "continents",
    ),
}


class _Failure(Exception):
    def __init__(self, cause: str, may_pass: bool = False) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


def download(source: Source, path: PathLike, timeout: float = 30, pause: float = 1) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with replacing(path) as partial:
                _fetch(source, partial, timeout)
            return
        except _Failure as failure:
            if not failure.may_pass or attempt == ATTEMPTS:
                raise InputError(
                    f"{source.url}: {failure}. Get the file another way, and give its path in "
                    f"your config: `datasets: {{movies: {{{source.config_key}: PATH}}}}`"
                ) from None
            log.warning(f"{source.url}: {failure}; trying again")
            time.sleep(pause * 2 ** (attempt - 1))


def _fetch(source: Source, path: Path, timeout: float) -> None:
    try:
        with requests.get(source.url, stream=True, timeout=timeout) as response:
            if (status := response.status_code) != 200:
                raise _Failure(f"the server answered HTTP {status}", status == 429 or status >= 500)
            _save(response, source, path)
    except requests.exceptions.SSLError:
        raise _Failure(
            "the site's certificate could not be verified; it may have expired"
        ) from None
    except requests.Timeout:
        raise _Failure(f"no answer within {timeout:g} s", may_pass=True) from None
    except requests.exceptions.ChunkedEncodingError:
        raise _Failure("the connection was cut", may_pass=True) from None
    except requests.RequestException as error:
        raise _Failure(f"the connection failed ({type(error).__name__})", may_pass=True) from None
    if (found := checksum(path, source.algorithm)) != source.digest:
        raise _Failure(f"wrong checksum: its {source.algorithm} is {found}, not {source.digest}")


def _save(response: requests.Response, source: Source, path: Path) -> None:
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
