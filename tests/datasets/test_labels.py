"""These tests check that labels which look misread get a warning, whose setting mends them."""

import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from moregin.core.targets import compute_targets
from moregin.datasets import movielens, synthetic
from moregin.datasets.label_warnings import warn_if_one_label_counts
from support.tables import ITEMS, TRAIN, flags, measured, ranked, ratings
from support.workflow import SHARED


@pytest.fixture
def said(caplog):
    """Return a function that measures a list on items with these labels, and gives the warnings."""

    def said(groups="NSNSNSN", categories="XYXYXYX", **options):
        caplog.clear()
        items = ITEMS.assign(groups=list(groups), categories=list(categories))
        said.metrics = measured(ratings(d=5), ranked("d"), 1, TRAIN, items, **options)
        return "\n".join(line for line in caplog.messages if not line.startswith("lists:"))

    return said


@pytest.mark.parametrize("role", ["groups", "categories"])
@pytest.mark.parametrize("joiner", [" ", "/", "+"])
def test_joined_labels_name_the_separator(said, role, joiner):
    cells = ["Comedy", "Drama", "Comedy Drama", "Drama War", "War", "Comedy", "Drama"]
    labels = {role: [cell.replace(" ", joiner) for cell in cells]}
    assert f"set `separator` (--separator) to {joiner!r}" in said(**labels)
    assert said(**labels, separator=joiner) == ""


def test_labels_of_several_words_stay_whole_unless_the_separator_cuts_them(said):
    genres = ["Science Fiction", "Drama", "Film-Noir", "Science Fiction", "Fiction", "War", "War"]
    places = ["North America", "South America", "Europe", "Asia", "Asia", "Europe", "Oceania"]
    assert said(places, genres) == "" and said.metrics["user_miscalibration"] == 0
    genres[4] = "Drama"
    assert "cuts 'Science Fiction'" in said(categories=genres, separator=" ")


def test_a_shared_first_category_names_the_counting(said):
    shelves = [f"Books|{name}" for name in "XYXYXYX"]
    warning = said(categories=shelves, protocol="paper")
    assert "Only one category is counted" in warning and "`category_counting: split`" in warning
    assert said(categories=shelves) == ""
    assert said.metrics["user_miscalibration"] == 1
    assert said(categories=shelves, missing_labels={"categories": ["Books"]}) == ""
    assert said.metrics["user_miscalibration"] == 2


def test_a_single_group_or_category_is_reported(said, caplog):
    assert "Only one group is counted" in said(groups="N" * 7)
    assert "Only one category is counted" in said(categories="X" * 7)
    caplog.clear()
    api.rerank(TRAIN, ITEMS.assign(groups="N"), ranked("d").assign(score=1), "PF", 1)
    assert "Only one group is counted" in caplog.text


def test_na_stays_a_category_until_it_is_called_missing(said):
    labels = {"groups": ["NA", "EU"] * 3 + ["NA"], "categories": [*"XYX", "NA|X", *"XY", "NA"]}
    (warning,) = said(**labels).splitlines()
    assert "2 items have 'NA', which counts as one of the categories" in warning
    assert "`missing_labels: {categories: ['NA']}`" in warning
    assert said.metrics["user_miscalibration"] == 1
    (warning,) = said(**labels, missing_labels={"categories": ["NA"]}).splitlines()
    assert "1 of 7 items have no value" in warning and said.metrics["user_miscalibration"] == 0


def test_na_among_the_names_of_groups_is_reported(said):
    assert "one of the groups" in said(groups=["Europe", "Asia"] * 3 + ["NA"])


def test_missing_labels_on_the_command_line(tmp_path, capsys):
    items, out = ITEMS.replace({"categories": {"Y": "NA"}}), tmp_path / "out.csv"
    files = flags(tmp_path, train=TRAIN, items=items, candidates=ranked("dc").assign(score=[2, 1]))
    command = ["rerank", *files, "--method=OR", f"--out={out}", "--missing-label"]
    assert main([*command, "categories=NA", "--unlabelled=drop"]) == 0
    assert pd.read_csv(out)["item"].tolist() == ["c"]
    assert main([*command, "genres=NA"]) == 1
    assert "missing_labels.genres: unknown" in capsys.readouterr().err


@pytest.mark.realdata
@pytest.mark.parametrize("columns", [{}, {"groups": "country", "categories": "decade"}])
def test_the_labels_of_movies_get_no_warning(columns, caplog):
    data = SHARED / "data"
    keys = movielens.Keys(str(data / "ml-1m"), authors_table=str(data / "movie-continents.csv"))
    inputs = movielens.inputs(keys, "")
    movies = movielens.read(inputs.files, columns, **inputs.label_options)
    warn_if_one_label_counts(movies, compute_targets(movies))
    assert not [record for record in caplog.records if record.name.endswith("label_warnings")]
    assert movies.user_attributes["gender"].count("F") == 1709


def test_the_demo_gets_no_warning(caplog):
    demo = synthetic.read({}, {})
    warn_if_one_label_counts(demo, compute_targets(demo))
    assert not caplog.messages
