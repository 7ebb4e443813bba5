import zipfile

import pytest

from moregin.datasets import movielens
from moregin.datasets.join import join
from moregin.errors import InputError
from moregin.files import archive

# Made up, in MovieLens's format.
MOVIES = (
    b"1::Caf\xe9 Noir: Part 2 (1995)::Drama|War\n2::Other, The(1988)::Comedy\n3::Lost (1970)::War\n"
)
RATINGS = b"1::1::5::10\n1::3::4::11\n2::2::3::12\n"
CONTINENTS = (
    "item_id,movie_id,country,continent\n2,1,France|Japan,Europe|Asia\n1,2,Peru,South America\n"
)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return str(path)


def test_a_zip_is_joined_on_movie_id_and_writes_nothing(tmp_path, write, caplog):
    source = zipped(
        tmp_path / "ml.zip",
        {"ml-1m/movies.dat": MOVIES, "../../ratings.dat": RATINGS, "../evil": "x"},
    )
    files = {"movies": source, "ratings": source, "continents": write("continents.csv", CONTINENTS)}
    dataset = join(files, {}, "|")
    assert dataset.item_ids == ["1", "2"] and dataset.train.ratings.tolist() == [5, 3]
    assert [dataset.groups.names[code] for code in dataset.groups.of_each_item()[0]] == [
        "Europe",
        "Asia",
    ]
    assert "not the official" in caplog.text and "dropped 1 ratings of 1 items" in caplog.text
    assert len(list(tmp_path.iterdir())) == 2 and not (tmp_path.parent / "evil").exists()
    other = join(files, {"groups": "country", "categories": "decade"}, "|")
    assert (other.groups.names, other.categories.names) == (
        ["France", "Japan", "Peru"],
        ["1980s", "1990s"],
    )


def test_titles_are_latin_1(write):
    titles = movielens.read_movies(write("movies.dat", MOVIES.replace(b"\n", b"\r\n"))).columns[
        "title"
    ]
    assert titles[0].as_py() == "Café Noir: Part 2 (1995)"


def test_a_bad_line_is_named(write):
    with pytest.raises(
        InputError, match="ratings.dat, line 5: expected user::item::rating::timestamp"
    ):
        movielens.read_ratings(write("ratings.dat", RATINGS + b"\n3::1\n"))


def test_a_zip_cannot_unpack_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MEMBER_BYTES", 1000)
    with pytest.raises(InputError, match="above the limit"):
        movielens.read_ratings(zipped(tmp_path / "bomb.zip", {"ratings.dat": b"0" * 10**6}))


def test_a_cut_zip_is_refused(write):
    with pytest.raises(InputError, match="ml.zip: neither a folder nor a whole"):
        movielens.read_ratings(write("ml.zip", b"PK\x03\x04 and no more"))
