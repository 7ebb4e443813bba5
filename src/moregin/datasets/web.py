"""HTTP requests, tried again after a failure that may pass.

No message holds the address, which may contain a key.
"""

import logging
import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import requests
from requests.exceptions import ChunkedEncodingError, InvalidSchema, InvalidURL, MissingSchema

from moregin.core.errors import exception_chain

log = logging.getLogger(__name__)

T = TypeVar("T")
ATTEMPTS = 5
MAX_WAIT_SECONDS = 120


class Unavailable(Exception):
    """A server did not give what was asked of it, though a later run may get it."""


@dataclass(frozen=True)
class Server:
    """An address to ask.

    Attributes:
        name: What messages call it.
        timeout: How many seconds to wait for an answer.
        pause: How many to wait before the first retry. It doubles with each one.
    """

    url: str = field(repr=False)
    name: str
    timeout: float
    pause: float
    session: requests.Session = field(default_factory=requests.Session)

    def get(self, read: Callable[[requests.Response], T], query: Mapping[str, str] = {}) -> T:
        """Return what `read` makes of the first response that is not "busy", and is not cut."""
        for attempt in range(1, ATTEMPTS + 1):
            wait = self.pause * 2 ** (attempt - 1)
            try:
                with self.session.get(
                    self.url, params=query, stream=True, timeout=self.timeout
                ) as response:
                    if response.status_code != 429 and response.status_code < 500:
                        return read(response)
                trouble = f"the server answered HTTP {response.status_code}"
                if (retry_after := response.headers.get("Retry-After", "")).isdecimal():
                    wait = max(wait, min(int(retry_after), MAX_WAIT_SECONDS))
            except (InvalidSchema, InvalidURL, MissingSchema):
                raise Unavailable(f"{self.name} is not an HTTP or HTTPS address") from None
            except requests.RequestException as error:
                trouble = self._passing_trouble(error)
            if attempt < ATTEMPTS:
                log.warning(f"{self.name}: {trouble}; trying again in {wait:g} s")
                time.sleep(wait)
        raise Unavailable(f"{self.name}: {trouble}, {ATTEMPTS} times over")

    def _passing_trouble(self, error: requests.RequestException) -> str:
        """Say what went wrong, or raise if it is a bad certificate, which no retry mends."""
        for link in exception_chain(error):
            if isinstance(link, ssl.SSLCertVerificationError):
                reason = getattr(link, "verify_message", "it may have expired")
                cause = f"the site's certificate could not be verified ({reason})"
                raise Unavailable(f"{self.name}: {cause}") from None
        if isinstance(error, requests.Timeout):
            return f"no answer within {self.timeout:g} s"
        if isinstance(error, ChunkedEncodingError):
            return "the connection was cut"
        return f"the connection failed ({type(error).__name__})"
