"""MovieLens-20M, 25M and 32M, on made-up stand-ins of their layout."""

import zipfile

import pytest

from moregin.core.errors import InputError
from moregin.datasets import movielens
from moregin.datasets.omdb.enrich import movies_to_find
from moregin.paper.variants import with_all_genres
from moregin.pipeline.headings import build_heading

FILES = {
    "movies.csv": 'movieId,title,genres\n1,"Harbour, The (1990)",Drama|War\n'
    '2,"Été ""chaud"" (2011)",(no genres listed)\n292757,Dust,War\n9,Unrated (2020),Drama\n',
    "ratings.csv": "userId,movieId,rating,timestamp\n1,1,0.5,944249077\n1,292757,4.0,1697000000\n"
    "200948,2,3.5,1147880044\n",
    "links.csv": "movieId,imdbId,tmdbId\n1,0114709,862\n2,0000002,\n292757,28995566,1174725\n",
    "tags.csv": 'userId,movieId,tag,timestamp\n1,1,"a ""tag",1\n',
    "README.txt": "Summary\n",
}
CONTINENTS = "movie_id,continent\n1,Europe\n2,Asia\n292757,Europe|Asia\n"


def release(folder, name="ml-32m", ending="\n", files=FILES):
    with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for member, text in files.items():
            archive.writestr(f"{name}/{member}", text.replace("\n", ending))
    return folder / f"{name}.zip"


def read(source, write):
    keys = movielens.Keys(str(source), str(write("continents.csv", CONTINENTS)))
    inputs = movielens.inputs(keys, "")
    return movielens.read(inputs.files, {}, **inputs.label_options)


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize(
    ("name", "ending"), [("ml-20m", "\r\n"), ("ml-25m", "\r\n"), ("ml-32m", "\n")]
)
def test_a_release_reads_as_it_comes(name, ending, unpacked, tmp_path, write, caplog):
    source = release(tmp_path, name, ending)
    if unpacked:
        with zipfile.ZipFile(source) as archive:
            archive.extractall(source := tmp_path / "unpacked")
    dataset = read(source, write)
    assert dataset.user_ids == ["1", "200948"] and dataset.train.ratings.tolist() == [0.5, 4, 3.5]
    assert dataset.train.times.tolist() == [944249077, 1697000000, 1147880044]
    items = dataset.item_columns()
    assert items["item"] == ["1", "2", "9", "292757"] and items["title"][1] == 'Été "chaud" (2011)'
    assert items["categories"] == ["Drama|War", "", "Drama", "War"]
    assert items["groups"] == ["Europe", "Asia", "", "Europe|Asia"]
    assert "md5" not in caplog.text and "no attributes" not in caplog.text

    keys = movielens.Keys(str(source), "omdb")
    files = keys.omdb_files()
    found = movies_to_find(files["movies"], files["links"])
    assert [movie.imdb_id for movie in found] == ["tt0114709", "tt0000002", "tt28995566", None]
    assert keys.compared_with is None and movielens.SOURCE.printed_cells(keys) is None


def test_the_authors_table_is_not_taken_for_a_later_release(tmp_path):
    with pytest.raises(InputError, match="only the movies of MovieLens-1M.*`omdb`"):
        movielens.inputs(movielens.Keys(str(release(tmp_path))), "")


@pytest.mark.parametrize("continents", ["omdb", "continents.csv"])
def test_a_later_release_is_not_taken_for_the_papers_data(continents, tmp_path, write, plan):
    write("continents.csv", CONTINENTS)
    entry = f"{{movielens: {release(tmp_path)}, continents: {continents}, protocol: paper}}"
    (experiment,) = plan(f"run: [large]\ndatasets: {{large: {entry}}}").datasets
    heading = build_heading(experiment)
    assert "1M" not in heading["data"] and not heading["paper"]["concerned"]
    assert with_all_genres(experiment) is None


def test_a_bad_rating_is_placed_in_its_zip(tmp_path, write):
    files = FILES | {"ratings.csv": FILES["ratings.csv"].replace("4.0", "four")}
    with pytest.raises(InputError, match="ml-32m.zip: ratings.csv, line 3, column 'rating'"):
        read(release(tmp_path, files=files), write)
