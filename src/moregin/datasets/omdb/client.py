"""The client of OMDb, the Open Movie Database.

No message here may hold a request's address, because the API key is part of it.
"""

from collections.abc import Mapping

import requests

from moregin.core.errors import InputError
from moregin.datasets.omdb.answers import Answer, parse_answer
from moregin.datasets.web import Server, Unavailable

TRANSIENT_ERROR = "Error getting data."
PERMANENT_ERRORS = ("Incorrect IMDb ID.", "Movie not found!")


class Client:
    """OMDb at one address, with one key. `Server` explains the two times."""

    def __init__(self, url: str, key: str | None, timeout: float = 20, pause: float = 1) -> None:
        self._server, self._key = Server(url, "omdb.url", timeout, pause), (key or "").strip()

    def ask(self, query: Mapping[str, str]) -> Answer:
        """Return OMDb's answer, which is a film or an error that says why there is none.

        Raise `Unavailable` if the key is not set, the address or its certificate is bad, the daily
        limit is reached or no usable answer comes. Raise `InputError` if OMDb refuses the key.
        """
        if not self._key:
            raise Unavailable("OMDB_API_KEY is not set")
        return self._server.get(self._parse, {**query, "apikey": self._key})

    def _parse(self, response: requests.Response) -> Answer:
        """Turn a response into an answer that is safe to store, or raise as `ask` describes."""
        text = response.content.decode(errors="replace")
        answer = parse_answer(text)
        if response.status_code == 200 and answer.get("Response") == "True":
            return answer
        # An error's body may be invalid JSON, or echo the key: only its known phrases are kept.
        if "Request limit reached" in text:
            raise Unavailable("OMDb's daily limit for this key is reached")
        if "Invalid API key" in text or "No API key" in text:
            raise InputError(
                "OMDb refuses the key in OMDB_API_KEY as invalid; this is not the daily limit"
            )
        if response.status_code != 200:
            raise Unavailable(f"OMDb answered HTTP {response.status_code}")
        known = [error for error in (*PERMANENT_ERRORS, TRANSIENT_ERROR) if error in text]
        if not known and '"Response"' not in text:
            raise Unavailable("the answer is not OMDb's; a proxy may be in the way")
        return {"Response": "False", "Error": known[0] if known else TRANSIENT_ERROR}
