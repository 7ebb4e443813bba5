"""Continents from a stand-in for OMDb, through real Snakemake."""

import zipfile

import pytest

from moregin.files.store import load_dataset
from support.servers import KEY, Omdb, film, serving
from support.workflow import read_rows, snakemake

pytestmark = pytest.mark.slow


def test_from_the_daily_limit_to_the_table_without_showing_the_key(tmp_path, write):
    write(
        "ml/movies.dat", "1::Harbour, The (1990)::Drama\n2::Dust (1991)::War\n3::Lost (1992)::War\n"
    )
    write("ml/ratings.dat", "1::1::5::1\n1::2::4::2\n1::3::3::3\n")
    write("links.csv", "movieId,imdbId,tmdbId\n1,0000001,\n2,2,\n")
    write("authors.csv", "movie_id,continent\n1,Europe|North America\n2,Asia\n")
    write("countries.csv", "country,continent\nAtlantis,South America\n")
    server = Omdb(
        [
            film("tt0000001", "The Harbour", 1990, "USA, UK"),
            film("tt0000002", "Dust", 1991, "Atlantis"),
        ],
        1,
    )
    movies = {
        "movielens": "ml",
        "continents": "omdb",
        "links": "links.csv",
        "country_overrides": "countries.csv",
        "compare_with": "authors.csv",
    }
    data = tmp_path / "results/movies/data"
    targets = [f"results/movies/data/{name}" for name in ("joined.npz", "omdb-differences.csv")]
    with serving(server) as url:
        config = {
            "datasets": {"movies": movies},
            "omdb": {"url": url, "cache": "kept/answers.sqlite"},
        }
        printed = snakemake(tmp_path, config, *targets, fails=True, OMDB_API_KEY=KEY)
        assert "2 of 3 movies remain" in printed and not list(data.glob("*"))
        server.allowance = 10
        printed += snakemake(tmp_path, config, "--forceall", *targets, OMDB_API_KEY=KEY)
    assert server.asked == ["tt0000001", "tt0000002", "Lost"]
    assert (tmp_path / "kept/answers.sqlite").exists()
    found, (not_found,), (different,) = (
        read_rows(data / f"omdb-{name}.csv") for name in ("continents", "not-found", "differences")
    )
    assert list(found[0]) == ["movie_id", "imdb_id", "country", "continent"]
    assert [row["continent"] for row in found] == ["North America|Europe", "South America"]
    assert not_found == {
        "movie_id": "3",
        "title": "Lost (1992)",
        "reason": "Lost: Movie not found!",
    }
    assert different == {
        "movie_id": "2",
        "omdb_continent": "South America",
        "other_continent": "Asia",
        "omdb_country": "Atlantis",
        "other_country": "",
    }
    assert KEY not in printed
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_a_later_release_gets_its_continents_by_its_own_links(tmp_path):
    with zipfile.ZipFile(tmp_path / "ml-32m.zip", "w") as archive:
        archive.writestr("ml-32m/movies.csv", "movieId,title,genres\n1,Dust (1991),War\n")
        archive.writestr("ml-32m/ratings.csv", "userId,movieId,rating,timestamp\n1,1,4.5,9\n")
        archive.writestr("ml-32m/links.csv", "movieId,imdbId,tmdbId\n1,0000002,\n")
    with serving(Omdb([film("tt0000002", "Dust", 1991, "Japan")], 10)) as url:
        large = {"movielens": "ml-32m.zip", "continents": "omdb"}
        config = {"run": ["large"], "datasets": {"large": large}, "omdb": {"url": url}}
        snakemake(tmp_path, config, "results/large/data/joined.npz", OMDB_API_KEY=KEY)
    assert load_dataset(tmp_path / "results/large/data/joined.npz")[0].groups.names == ["Asia"]
