import hashlib

import pytest

from moregin.core.errors import InputError
from moregin.datasets.download import download
from moregin.datasets.source import Download
from moregin.datasets.web import ATTEMPTS
from support.servers import self_signed, serving

BODY = b"the whole file" * 1000


def fetch(path, answers, scheme="http", certificate=None):
    with serving(lambda _: answers.pop(0), certificate) as url:
        source = Download(
            url.replace("http", scheme),
            "sha256",
            hashlib.sha256(BODY).hexdigest(),
            10**5,
            "movielens",
        )
        download(source, path, timeout=0.3, pause=0)


def test_it_outlasts_a_cut_a_time_out_and_a_busy_server(tmp_path, caplog):
    fetch(tmp_path / "file", ["cut", "slow", (503, b""), (200, BODY)])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]
    assert "no answer within 0.3 s; trying again" in caplog.text


@pytest.mark.parametrize(
    ("answers", "scheme", "cause"),
    [
        (["cut"] * ATTEMPTS, "http", "the connection was cut"),
        ([(200, BODY[1:])], "http", "wrong checksum"),
        ([(404, b"")], "http", "HTTP 404"),
        ([(200, BODY * 10)], "http", "far larger"),
        ([], "htp", "not an HTTP or HTTPS address"),
    ],
)
def test_a_failure_says_why_and_what_to_do(tmp_path, answers, scheme, cause):
    with pytest.raises(InputError, match=f"{cause}.*movielens: PATH"):
        fetch(tmp_path / "file", answers, scheme)
    assert not answers and not list(tmp_path.iterdir())


def test_a_bad_certificate_is_final_and_the_ways_around_it_are_named(tmp_path, caplog):
    cause = r"certificate could not be verified \(self.signed.*movielens: PATH.*mirrors: {ml-1m.zip"
    with pytest.raises(InputError, match=cause):
        fetch(tmp_path / "ml-1m.zip", [(200, BODY)], certificate=self_signed(tmp_path))
    assert "trying again" not in caplog.text and not (tmp_path / "ml-1m.zip").exists()


def test_another_tls_error_is_retried_and_not_blamed_on_the_certificate(tmp_path, caplog):
    with pytest.raises(InputError, match=r"the connection failed \(SSLError\)"):
        fetch(tmp_path / "file", [], "https")  # The server does not speak TLS.
    assert caplog.text.count("trying again") == ATTEMPTS - 1
