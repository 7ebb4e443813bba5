"""HTTP servers on loopback that stand in for GroupLens and OMDb."""

import json
import select
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "s3cr3tk3y"
MAX_SILENCE_SECONDS = 10  # This is far above any time-out that the tests give a client.


def self_signed(folder):
    """Make a key and a certificate that no client trusts, and return the file that holds both."""
    path = folder / "server.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout - -out -"
    path.write_bytes(subprocess.run(request.split(), check=True, capture_output=True).stdout)
    return path


@contextmanager
def serving(answer, certificate=None):
    """Run a server, with TLS if it has a certificate, and yield its address.

    `answer(query)` returns (status, body), "cut" or "slow". With "cut" the body ends early. With
    "slow" the server is silent until the client hangs up; a client that has no time-out gets HTTP
    400 in the end, which no retry can hide.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            given = answer(dict(parse_qsl(urlsplit(self.path).query)))
            if given == "slow":
                # The socket becomes readable when the client hangs up.
                if select.select([self.connection], [], [], MAX_SILENCE_SECONDS)[0]:
                    return
                given = 400, b"The client never timed out."
            status, body = (200, b"only the start") if given == "cut" else given
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body) + 100 * (given == "cut")))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}/"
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
