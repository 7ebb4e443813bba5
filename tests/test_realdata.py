"""Against MovieLens-1M, the authors' table, and lists that real Elliot gave."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from moregin.core.errors import InputError
from moregin.datasets import movielens
from moregin.datasets.lists import FINAL_LISTS, parse_final_lists
from moregin.datasets.omdb.countries import CountryTable, countries_in
from moregin.datasets.omdb.enrich import movies_to_find
from moregin.datasets.omdb.titles import Film
from moregin.datasets.ratings import Cleaning
from moregin.datasets.split import Settings, split
from moregin.files.table import read_table
from support import components
from support.workflow import SHARED, read_rows, snakemake

pytestmark = pytest.mark.realdata

DATA = SHARED / "data"
FILES = {
    "ratings": str(DATA / "ml-1m/ratings.dat"),
    "movies": str(DATA / "ml-1m/movies.dat"),
    "continents": str(DATA / "movie-continents.csv"),
}
PAPER = Cleaning("last", "drop")
trained = partial(components.trained, protocol="paper")
measured = partial(components.measured, protocol="paper")


@pytest.fixture(scope="module")
def movies():
    return split(movielens.read(FILES, {}, PAPER, "authors"), Settings(ties="file"))


@pytest.fixture(scope="module")
def realigned():
    return split(movielens.read(FILES, {}, PAPER, "realigned"), Settings(ties="file"))


@pytest.fixture(scope="module")
def item_knn(movies):
    return trained(movies, "ItemKNN", threads=2)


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
    return parse_final_lists(
        read_table(SHARED / f"reference/elliot-top10/{model}.tsv", FINAL_LISTS), movies, 10
    )


def reranked(movies, candidates, method):
    result = components.reranked(method, movies, candidates, 10, protocol="paper")
    return measured(movies, result.lists, 10).metrics, result.facts


def test_the_split(movies):
    assert (len(movies.train), len(movies.test), len(movies.user_ids), len(movies.item_ids)) == (
        795_772,
        201_991,
        6040,
        3662,
    )


def test_metrics_of_elliots_lists(movies):
    for row in read_rows(SHARED / "reference/elliot-metrics.csv"):
        ours = measured(movies, elliots(movies, row.pop("model")), 10).metrics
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


def test_realigned_continents_agree_with_omdb_and_published_ones_only_by_chance(
    answered, movies, realigned
):
    countries = {movie.id: set(countries_in(answer["Country"])) for movie, answer in answered}
    by_omdb = {movie: set(CountryTable().continents(own)) for movie, own in countries.items()}

    def agreement(dataset):
        items = dataset.item_columns()
        rows = [at for at, item in enumerate(items["item"]) if item in by_omdb]
        ours = [set(items["groups"][at].split("|")) for at in rows]
        agree = np.array([[by_omdb[items["item"][at]] == own for own in ours] for at in rows])
        return len(rows), agree.trace(), round(agree.mean() * len(rows))

    assert agreement(movies) == (428, 210, 219)  # the last is the mean over shuffled rows
    assert agreement(realigned)[:2] == (428, 387)


def test_realigned_continents_agree_with_hetrec_and_published_ones_only_by_chance(
    movies, realigned
):
    rows = read_rows(DATA / "hetrec-movie-countries.dat", "\t")
    table = CountryTable()
    known = {
        row["movieID"]: table.continents([row["country"]])[0] for row in rows if row["country"]
    }

    def agreement(dataset, left_out=None):
        items = pd.DataFrame(dataset.item_columns())
        items = items.assign(theirs=items["item"].map(known)).dropna()
        labels = items["groups"].str.get_dummies()
        kept = items["theirs"] != left_out
        holds = labels.to_numpy()[:, labels.columns.get_indexer(items["theirs"])]
        return kept.sum(), holds.diagonal()[kept].sum(), round(holds.mean(axis=0)[kept].sum())

    assert agreement(movies) == (3559, 2408, 2427)  # the last is the mean over shuffled rows
    assert agreement(realigned)[:2] == (3559, 3456)
    assert agreement(movies, "North America") == (890, 200, 206)
    assert agreement(realigned, "North America")[:2] == (890, 829)


def test_realigning_changes_the_labels_and_nothing_that_a_model_sees(movies, realigned, item_knn):
    assert (movies.user_ids, movies.item_ids) == (realigned.user_ids, realigned.item_ids)
    for name, column in vars(movies.train).items():
        assert np.array_equal(column, getattr(realigned.train, name))
    country = dict(
        zip(*(realigned.item_attributes[key] for key in ("title", "country")), strict=True)
    )
    assert [country[title] for title in country if title.startswith("Seven Samurai")] == ["Japan"]
    assert round(reranked(realigned, item_knn, "OR")[0]["delta_total"], 4) == 0.0603
    assert reranked(realigned, item_knn, "Joint")[0]["delta_total"] < 5e-5


def test_the_authors_table_is_known_by_its_rows(tmp_path, realigned, caplog):
    header, *lines = (DATA / "movie-continents.csv").read_text().splitlines()
    resaved, corrected, right = (
        tmp_path / f"{name}.csv" for name in ("resaved", "corrected", "right")
    )
    resaved.write_text(
        "\ufeff" + "\r\n".join([header, *lines[::-1]]).replace(",", ";"), encoding="utf-8"
    )
    corrected.write_text("\n".join([header, *lines]).replace("Europe", "Asia", 1))
    items = pd.DataFrame(realigned.item_columns())
    items.rename(columns={"groups": "continent"}).to_csv(right)

    again = movielens.read(FILES | {"continents": resaved}, {}, PAPER, "realigned")
    assert again.item_columns() == realigned.item_columns()
    movielens.read(FILES | {"continents": corrected}, {}, PAPER)
    assert "is the authors' table" not in caplog.text
    movielens.read(FILES | {"continents": resaved}, {}, PAPER)
    assert "is the authors' table" in caplog.text
    for path, cause in ((corrected, "its rows are not"), (right, "already realigned")):
        with pytest.raises(InputError, match=cause):
            movielens.read_continents(path, "realigned")


def test_bprmf_gives_elliots_lists(movies):
    ours, theirs = trained(movies, "BPRMF", 10, seed=42), elliots(movies, "BPRMF")
    assert (ours.items == theirs.items).reshape(-1, 10).all(axis=1).mean() >= 0.999


def test_svdpp_gives_elliots_metrics(movies):
    (row,) = (
        row
        for row in read_rows(SHARED / "reference/elliot-metrics.csv")
        if row.pop("model") == "SVDpp"
    )
    ours = measured(movies, trained(movies, "SVDpp", 10, seed=42), 10).metrics
    assert {name: ours[name] for name in row} == pytest.approx(
        {name: float(row[name]) for name in row}, abs=5e-4
    )


@pytest.mark.slow
def test_the_default_run_replays_the_printed_rows_and_keeps_them_apart(tmp_path):
    local = {"movielens": str(DATA / "ml-1m"), "authors_table": FILES["continents"]}
    config = {
        "datasets": {"movies": local},
        "models": ["ItemKNN", "BPRMF", "SVDpp"],
        "rerankers": ["OR"],
    }
    printed = snakemake(tmp_path, config)
    assert printed.count("rule train:") == 5
    paper = {
        (row["model"], row["metric"]): float(row["value"])
        for row in read_rows(SHARED / "reference/paper-tables.csv")
        if (row["dataset"], row["reranker"]) == ("movies", "OR")
    }
    for number, metric in enumerate(("delta_total", "delta_genre", "ndcg_list"), 1):
        rows = read_rows(tmp_path / f"results/tables/table{number}.csv")
        assert [row["dataset"] for row in rows] == ["movies"] * 3 + ["movies_published"] * 3
        assert not any(row["paper"] for row in rows[:3])
        for row in rows[3:]:
            allowed = 0.0005 if row["model"] == "SVDpp" else 0.0002
            assert float(row["value"]) == pytest.approx(paper[row["model"], metric], abs=allowed)
    results = tmp_path / "results"
    for path in [
        results / "report.html",
        results / "movies_published/data/title.txt",
        *results.glob("tables/table*"),
        *results.glob("figures/movies_published/*.csv"),
    ]:
        assert "known faults; no baseline for new work" in path.read_text(encoding="utf-8")
    page = (results / "report.html").read_text(encoding="utf-8")
    assert page.count("The claims: ") == 1 and page.count("Table 2. ") == 1
