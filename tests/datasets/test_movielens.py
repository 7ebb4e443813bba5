import zipfile

import pytest

from moregin.core import limits
from moregin.core.errors import InputError
from moregin.datasets import authors_table, movielens
from moregin.datasets.ratings import Cleaning
from moregin.files import cells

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
    dataset = movielens.read(files, {}, Cleaning(unlabelled="drop"))
    assert dataset.item_ids == ["1", "2"] and dataset.train.ratings.tolist() == [5, 3]
    assert [dataset.groups.names[code] for code in dataset.groups.of_each_item()[0]] == [
        "Europe",
        "Asia",
    ]
    assert dataset.item_attributes["country"] == ["France|Japan", "Peru"]
    assert "not the official" in caplog.text and "dropped 1 ratings of 1 items" in caplog.text
    assert len(list(tmp_path.iterdir())) == 2 and not (tmp_path.parent / "evil").exists()
    other = movielens.read(
        files, {"groups": "country", "categories": "decade"}, Cleaning(unlabelled="drop")
    )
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
        InputError, match="ratings.dat, line 5: 2 fields.*user::item::rating::timestamp"
    ):
        movielens.read_ratings(write("ratings.dat", RATINGS + b"\n3::1\n"))


def test_a_zip_cannot_unpack_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(InputError, match="above the limit"):
        movielens.read_ratings(zipped(tmp_path / "bomb.zip", {"ratings.dat": b"0" * 10**6}))


def test_a_cut_zip_is_refused(write):
    with pytest.raises(InputError, match="ml.zip: neither a folder nor a whole"):
        movielens.read_ratings(write("ml.zip", b"PK\x03\x04 and no more"))


def test_realigning_pairs_the_rows_with_the_ids_in_text_order(write):
    text = "movie_id,country,continent\n1,a,A\n10,c,C\n2,b,B\n100,d,D\n"
    table = authors_table.realigned(movielens.read_continents(write("table.csv", text)))
    ids, countries = cells.ids(table, "item"), cells.texts(table, "country")
    # In numeric order the rows are a, b, c, d; and in text order the ids are 1, 10, 100, 2.
    found = {ids.at(row): countries.at(row) for row in range(4)}
    assert found == {"1": "a", "10": "b", "100": "c", "2": "d"}


@pytest.mark.parametrize("version", ["realigned", "authors"])
@pytest.mark.parametrize("text", [CONTINENTS, "movie_id,continent\n1,Asia\n"])
def test_another_table_is_not_taken_for_the_authors(write, text, version):
    with pytest.raises(InputError, match="own.csv: its rows are not .* `continents: .*own.csv`"):
        movielens.read_continents(write("own.csv", text), version)
