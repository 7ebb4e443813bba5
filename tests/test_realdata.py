"""Against MovieLens-1M, the authors' table, and lists that real Elliot gave."""

import json

import numpy as np
import pytest

from moregin.datasets.join import join
from moregin.datasets.lists import FINAL_LISTS, final_lists_of
from moregin.datasets.omdb.countries import CountryTable, countries_in
from moregin.datasets.omdb.enrich import movies_to_find
from moregin.datasets.omdb.titles import Film
from moregin.datasets.split import Settings, split
from moregin.files.table import read_table
from moregin.metrics.evaluation import evaluate
from moregin.models import MODELS, recommend
from moregin.rerank import RERANKERS
from moregin.targets import targets_of
from support.workflow import SHARED, read_rows

pytestmark = pytest.mark.realdata

DATA = SHARED / "data"
FILES = {
    "ratings": str(DATA / "ml-1m/ratings.dat"),
    "movies": str(DATA / "ml-1m/movies.dat"),
    "continents": str(DATA / "movie-continents.csv"),
}


@pytest.fixture(scope="module")
def movies():
    return split(join(FILES, {}, "|"), Settings())


@pytest.fixture(scope="module")
def item_knn(movies):
    return recommend(movies, "ItemKNN", MODELS["ItemKNN"].settings(), 0, 1000, threads=2)


@pytest.fixture(scope="module")
def answers():
    return [json.loads(line) for line in (DATA / "omdb-answers.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def answered(answers):
    """Each movie that has a recorded answer, with that answer."""
    by_id = {answer["imdbID"]: answer for answer in answers}
    listed = movies_to_find(DATA / "ml-1m/movies.dat", DATA / "links.csv")
    return [(movie, by_id[movie.imdb_id]) for movie in listed if movie.imdb_id in by_id]


def elliots(movies, model):
    return final_lists_of(
        read_table(SHARED / f"reference/elliot-top10/{model}.tsv", FINAL_LISTS), movies, 10
    )


def reranked(movies, candidates, method):
    targets, reranker = targets_of(movies), RERANKERS[method]
    result = reranker.rerank(candidates, targets, 10, reranker.settings())
    return evaluate(movies.test, targets, result.lists, 10).metrics, result.facts


def test_the_split(movies):
    assert (len(movies.train), len(movies.test), len(movies.user_ids), len(movies.item_ids)) == (
        795_772,
        201_991,
        6040,
        3662,
    )


def test_metrics_of_elliots_lists(movies):
    for row in read_rows(SHARED / "reference/elliot-metrics.csv"):
        ours = evaluate(
            movies.test, targets_of(movies), elliots(movies, row.pop("model")), 10
        ).metrics
        assert {name: ours[name] for name in row} == pytest.approx(
            {name: float(row[name]) for name in row}, abs=1e-5
        )


def test_item_knn_gives_elliots_lists_and_the_papers_cells(movies, item_knn):
    ours, theirs = item_knn.head(10), elliots(movies, "ItemKNN")
    assert np.array_equal(ours.items, theirs.items) and np.allclose(
        ours.scores, theirs.scores, rtol=1e-4
    )
    metrics = reranked(movies, item_knn, "OR")[0]
    assert [round(metrics[name], 4) for name in ("delta_total", "delta_genre", "ndcg_list")] == [
        0.0431,
        0.2102,
        0.3229,
    ]


def test_moregin_and_joint(movies, item_knn):
    (original, _), (moregin, _), (joint, facts) = (
        reranked(movies, item_knn, name) for name in ("OR", "MOReGIn", "Joint")
    )
    assert moregin["delta_total"] < 5e-5 and moregin["delta_genre"] < original["delta_genre"]
    assert (
        joint["delta_total"] < 5e-5
        and joint["delta_genre"] <= 0.001
        and joint["user_miscalibration"] <= 0.3
    )
    assert joint["ndcg"] >= 0.94 * original["ndcg"] and facts["gap"] < 0.005


def test_every_country_has_the_authors_continent(answers):
    country_table = CountryTable()
    assert not country_table.unknown(
        name for answer in answers for name in countries_in(answer["Country"])
    )
    for row in read_rows(DATA / "movie-continents.csv"):
        assert set(country_table.continents(row["country"].split("|"))) == set(
            row["continent"].split("|")
        )


def test_real_answers_match_their_own_film_and_no_other(answered):
    pairs = [(Film.of(movie.title), answer) for movie, answer in answered]
    assert (
        sum(film.is_answered_by(answer, linked=True) for film, answer in pairs)
        >= 0.98 * len(pairs)
        > 400
    )
    assert not [
        (film, other)
        for film, own in pairs
        for _, other in pairs
        if other is not own and film.is_answered_by(other, linked=False)
    ]


def test_the_authors_continents_agree_with_omdb_as_often_as_by_chance(answered):
    country_table = CountryTable()
    by_omdb = {
        movie.id: set(country_table.continents(countries_in(answer["Country"])))
        for movie, answer in answered
    }
    rows = [row for row in read_rows(DATA / "movie-continents.csv") if row["movie_id"] in by_omdb]
    agree = np.array(
        [
            [by_omdb[one["movie_id"]] == set(other["continent"].split("|")) for other in rows]
            for one in rows
        ]
    )
    assert (len(rows), agree.trace(), round(agree.mean() * len(rows))) == (428, 210, 219)


def test_the_authors_table_is_warned_of_and_a_corrected_one_is_not(tmp_path, caplog):
    corrected = tmp_path / "continents.csv"
    corrected.write_text((DATA / "movie-continents.csv").read_text().replace("Europe", "Asia", 1))
    join(FILES | {"continents": str(corrected)}, {}, "|")
    assert "is the authors' table" not in caplog.text
    join(FILES, {}, "|")
    assert "is the authors' table" in caplog.text
