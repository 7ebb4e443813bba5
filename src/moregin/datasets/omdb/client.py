"""This client sends queries to OMDb, the Open Movie Database.

No message here may hold a request's address, because the API key is part of it.
"""

import logging
import time
from collections.abc import Mapping

import requests
from requests.exceptions import InvalidSchema, InvalidURL, MissingSchema

from moregin.datasets.omdb.answers import Answer, parse_answer
from moregin.datasets.tls import certificate_fault
from moregin.errors import InputError

log = logging.getLogger(__name__)

ATTEMPTS = 5
MAX_WAIT_SECONDS = 120
TRANSIENT_ERROR = "Error getting data."
PERMANENT_ERRORS = ("Incorrect IMDb ID.", "Movie not found!")


class Interrupted(Exception):
    """OMDb cannot be queried for now, but a later run can continue."""


class Client:
    """A client queries OMDb, and retries after a failed connection or a busy server.

    `timeout` is how many seconds it waits for the server. `pause` is how many it waits before the
    first retry, and doubles with each retry.
    """

    def __init__(self, url: str, key: str | None, timeout: float = 20, pause: float = 1) -> None:
        self._url, self._key, self._timeout, self._pause = url, (key or "").strip(), timeout, pause
        self._session = requests.Session()

    def ask(self, query: Mapping[str, str]) -> Answer:
        """Return OMDb's answer, which is a film or an error that says why there is none.

        Raise `Interrupted` if the key is not set, the address or its certificate is bad, the daily
        limit is reached or no usable answer comes. Raise `InputError` if OMDb refuses the key.
        """
        if not self._key:
            raise Interrupted("OMDB_API_KEY is not set")
        for attempt in range(1, ATTEMPTS + 1):
            wait = self._pause * 2 ** (attempt - 1)
            try:
                parameters = {**query, "apikey": self._key}
                response = self._session.get(self._url, params=parameters, timeout=self._timeout)
            except (InvalidSchema, InvalidURL, MissingSchema):
                raise Interrupted("omdb.url is not an HTTP or HTTPS address") from None
            except requests.RequestException as error:
                if fault := certificate_fault(error):
                    raise Interrupted(f"OMDb was not asked, since {fault}") from None
                trouble = f"OMDb did not answer ({type(error).__name__})"
            else:
                if response.status_code != 429 and response.status_code < 500:
                    return self._parse(response)
                trouble = f"OMDb answered HTTP {response.status_code}"
                if (retry_after := response.headers.get("Retry-After", "")).isdecimal():
                    wait = max(wait, min(int(retry_after), MAX_WAIT_SECONDS))
            if attempt < ATTEMPTS:
                log.info(f"{trouble}; trying again in {wait:g} s")
                time.sleep(wait)
        raise Interrupted(f"{trouble}, {ATTEMPTS} times over")

    def _parse(self, response: requests.Response) -> Answer:
        """Turn a response into an answer that is safe to store, or raise as `ask` describes."""
        text = response.content.decode(errors="replace")
        answer = parse_answer(text)
        if response.status_code == 200 and answer.get("Response") == "True":
            return answer
        # An error's body may be invalid JSON, or echo the key: only its known phrases are kept.
        if "Request limit reached" in text:
            raise Interrupted("OMDb's daily limit for this key is reached")
        if "Invalid API key" in text or "No API key" in text:
            raise InputError(
                "OMDb refuses the key in OMDB_API_KEY as invalid; this is not the daily limit"
            )
        if response.status_code != 200:
            raise Interrupted(f"OMDb answered HTTP {response.status_code}")
        known = [error for error in (*PERMANENT_ERRORS, TRANSIENT_ERROR) if error in text]
        if not known and '"Response"' not in text:
            raise Interrupted("the answer is not OMDb's; a proxy may be in the way")
        return {"Response": "False", "Error": known[0] if known else TRANSIENT_ERROR}
