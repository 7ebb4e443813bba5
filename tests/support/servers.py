"""HTTP servers on loopback that stand in for GroupLens and OMDb."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "s3cr3tk3y"


@contextmanager
def serving(answer):
    """`answer(query)` gives (status, body), or "cut" or "slow". Yields the server's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            given = answer(dict(parse_qsl(urlsplit(self.path).query)))
            if given == "slow":
                return time.sleep(0.6)
            status, body = (200, b"only the start") if given == "cut" else given
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body) + 100 * (given == "cut")))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def film(imdb_id, title, year, country, kind="movie"):
    return {
        "Title": title,
        "Year": str(year),
        "Country": country,
        "imdbID": imdb_id,
        "Type": kind,
        "Response": "True",
    }


def refusal(error, status=200):
    return status, json.dumps({"Response": "False", "Error": error}).encode()


class Omdb:
    """`faults` are given first, one for each request; `allowance` is the daily limit."""

    def __init__(self, films, allowance=10**9):
        self.by_id = {film["imdbID"]: film for film in films}
        self.by_title = {(film["Title"].lower(), film["Year"]): film for film in films}
        self.allowance, self.faults, self.asked = allowance, [], []

    def __call__(self, query):
        if self.faults:
            return self.faults.pop(0)
        if (key := query.pop("apikey", None)) != KEY:
            return refusal("Invalid API key!" if key else "No API key provided.", 401)
        if self.allowance <= 0:
            return refusal("Request limit reached!", 401)
        self.allowance -= 1
        self.asked.append(query.get("i") or query["t"])
        if found := self.by_id.get(query.get("i")) or self.by_title.get(
            (query.get("t", "").lower(), query.get("y"))
        ):
            return 200, json.dumps(found).encode()
        return refusal("Incorrect IMDb ID." if "i" in query else "Movie not found!")
