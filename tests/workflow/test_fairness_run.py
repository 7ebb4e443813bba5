"""`fairness`, and items without categories, through real Snakemake."""

import html

import pandas as pd
import pytest

from moregin import api
from moregin.datasets import synthetic
from support.servers import KEY, Omdb, film, serving
from support.tables import flags
from support.workflow import read_rows, rules_to_run, snakemake

pytestmark = pytest.mark.slow

COLUMN = "=<b>../x_{ 100% & #"
FAIRNESS = [{"attribute": COLUMN, "within": "age", "at_least": {"rare": 0.9}}]
CONFIG = {
    "run": ["own"],
    "datasets": {"own": {name: f"{name}.csv" for name in ("ratings", "items", "users")}},
    "models": ["ItemKNN"],
    "rerankers": ["PF", "Joint"],
    "settings": {"ItemKNN": {"neighbors": 50, "feedback": "binary"}, "Joint": {"calibrate": False}},
    "sweep_weights": [],
    "fairness": FAIRNESS,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fairness")
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(40, 60, 800)))
    items = items.drop(columns="categories").assign(**{COLUMN: ["rare"] * 5 + ["usual"] * 55})
    users = pd.DataFrame({"user": range(1, 41), "age": ["=1", "18"] * 20})
    flags(folder, ratings=ratings, items=items, users=users)
    (folder / "console.txt").write_text(snakemake(folder, CONFIG, "all", "splits"))
    return folder


def test_the_tables_agree_with_the_api(folder):
    results = folder / "results"
    split = [results / f"own/data/{name}.tsv" for name in ("train", "test", "items")]
    lists = results / "own/builtin/ItemKNN/seed42/Joint.tsv"
    options = {"users": folder / "users.csv", "fairness": FAIRNESS}
    found = api.evaluate(*split, lists, metrics=["precision", "recall"], **options)
    written = pd.read_csv(results / "metrics.csv").query("reranker == 'Joint'")
    assert list(written["metric"]) == list(found["metric"])
    assert list(written["value"]) == pytest.approx(list(found["value"]))
    tabled = {row["metric"] for row in read_rows(results / "tables/fairness.csv")}
    assert f"delta_total[{COLUMN} within age]" in tabled and len(tabled) == 4
    groups = pd.read_csv(results / "tables/user_groups.csv").query("reranker == 'Joint'")
    expected = pd.DataFrame(found.attrs["user_groups"]).replace({"=1": "'=1"})
    pd.testing.assert_frame_equal(groups[expected.columns].reset_index(drop=True), expected)
    assert "Not measured" in (results / "tables/table2.md").read_text()
    assert r"x\_\{ 100\% \& \#" in (results / "tables/fairness.tex").read_text()


def test_the_report_says_what_was_missed_ignored_and_left_out(folder):
    page = (folder / "results/report.html").read_text()
    aims = html.unescape(page.partition("<table>")[2].partition("</table>")[0])
    assert aims.count("✗ missed") == 2 and aims.count("does not aim at it") == 1
    assert "rare, for age " in aims and "(aim: at least 90%)" in aims
    console = (folder / "console.txt").read_text()
    assert "RuntimeWarning" not in console and "cannot aim" not in console + page
    assert "✗ missed" in console.rpartition("Report:  results/report.html")[2]
    assert "are left out" in page and "of the users by age" in page
    assert COLUMN not in page and "Only one" not in page


def test_a_change_reruns_no_training_and_a_bad_label_stops_a_dry_run(folder):
    rules = rules_to_run(folder, CONFIG | {"fairness": [{"attribute": "popularity"}]})
    assert {"rerank", "evaluate"} <= rules and not {"join", "split", "train"} & rules
    bad = CONFIG | {"fairness": [{"attribute": COLUMN, "at_most": {"rar": 0.1}}]}
    assert "at_most: no item is in 'rar'" in snakemake(folder, bad, "--dry-run", fails=True)


def test_a_label_that_only_fetched_data_can_confirm_stops_the_join(tmp_path, write):
    write("ml/movies.dat", "1::Dust (1991)::War\n")
    write("ml/ratings.dat", "1::1::5::1\n")
    write("links.csv", "movieId,imdbId\n1,1\n")
    movies = {"movielens": "ml", "continents": "omdb", "links": "links.csv", "compare_with": None}
    config = {"run": ["movies"], "datasets": {"movies": movies}}
    config["fairness"] = [{"attribute": "country", "at_least": {"Oz": 0.1}}]
    with serving(Omdb([film("tt0000001", "Dust", 1991, "Peru")], 10)) as url:
        printed = snakemake(tmp_path, config | {"omdb": {"url": url}}, fails=True, OMDB_API_KEY=KEY)
    assert "[join movies] ERROR: fairness.0.at_least: no item is in 'Oz'" in printed
    assert not (tmp_path / "logs/movies/builtin").exists()
