"""Downloads, from mirrors on loopback."""

import pytest

from support.commands import DOWNLOADS, run_offline
from support.servers import serving
from support.workflow import SHARED, snakemake

pytestmark = pytest.mark.slow

TABLE = "cache/downloads/authors-continents.csv"


def fetch(folder, body, fails):
    with serving(lambda _: (200, body)) as url:
        return snakemake(folder, {"mirrors": {"authors-continents.csv": url}}, TABLE, fails=fails)


def test_a_wrong_file_is_not_kept(tmp_path):
    printed = fetch(tmp_path, b"something else", fails=True)
    assert "wrong checksum" in printed and "authors_table: PATH" in printed
    assert not (tmp_path / TABLE).exists()


def test_each_download_comes_from_its_mirror_and_its_checksum_still_applies(tmp_path):
    config = {"datasets": {"movies": {"continents": "omdb"}}, "models": ["ItemKNN"]}
    asked = run_offline(tmp_path, config, "--keep-going", fails=True, OMDB_API_KEY="")
    assert set(asked) == set(DOWNLOADS)
    kept = [path for path in tmp_path.glob("cache/**/*") if path.is_file()]
    assert not [path for path in kept if path.read_bytes() == b"not the file"]


@pytest.mark.realdata
def test_the_authors_table_has_the_checksum_that_we_expect(tmp_path):
    fetch(tmp_path, body := (SHARED / "data/movie-continents.csv").read_bytes(), fails=False)
    assert (tmp_path / TABLE).read_bytes() == body
