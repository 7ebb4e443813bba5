"""Asking OMDb. No message here may hold a request's address, since the key is part of it."""

import json
import logging
import time
from collections.abc import Mapping

import requests

from moregin.errors import InputError
from moregin.omdb.cache import Answer

log = logging.getLogger(__name__)

ATTEMPTS = 5
LONGEST_WAIT = 120
PASSING_ERROR = "Error getting data."
SETTLED_ERRORS = ("Incorrect IMDb ID.", "Movie not found!")


class Interrupted(Exception):
    """OMDb will answer no more for now, but a later run can go on."""


class Client:
    def __init__(self, url: str, key: str | None, timeout: float = 20, pause: float = 1) -> None:
        self._url, self._key, self._timeout, self._pause = url, (key or "").strip(), timeout, pause
        self._session = requests.Session()

    def ask(self, query: Mapping[str, str]) -> Answer:
        """A film, or OMDb's word that it has none."""
        if not self._key:
            raise Interrupted("OMDB_API_KEY is not set")
        for attempt in range(1, ATTEMPTS + 1):
            wait = self._pause * 2 ** (attempt - 1)
            try:
                parameters = {**query, "apikey": self._key}
                response = self._session.get(self._url, params=parameters, timeout=self._timeout)
            except requests.RequestException as error:
                trouble = f"OMDb did not answer ({type(error).__name__})"
            else:
                if response.status_code != 429 and response.status_code < 500:
                    return self._answer(response)
                trouble = f"OMDb answered HTTP {response.status_code}"
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = max(wait, min(int(asked), LONGEST_WAIT))
            if attempt < ATTEMPTS:
                log.info(f"{trouble}; trying again in {wait:g} s")
                time.sleep(wait)
        raise Interrupted(f"{trouble}, {ATTEMPTS} times over")

    def _answer(self, response: requests.Response) -> Answer:
        text = response.content.decode(errors="replace")
        try:
            answer = json.loads(text)
        except ValueError:
            answer = None
        if (
            response.status_code == 200
            and isinstance(answer, dict)
            and answer.get("Response") == "True"
        ):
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
        known = [error for error in (*SETTLED_ERRORS, PASSING_ERROR) if error in text]
        if not known and '"Response"' not in text:
            raise Interrupted("the answer is not OMDb's; a proxy may be in the way")
        return {"Response": "False", "Error": known[0] if known else PASSING_ERROR}
