import pytest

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


@pytest.mark.realdata
def test_the_authors_table_has_the_checksum_that_we_expect(tmp_path):
    fetch(tmp_path, body := (SHARED / "data/movie-continents.csv").read_bytes(), fails=False)
    assert (tmp_path / TABLE).read_bytes() == body
