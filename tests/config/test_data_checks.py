"""A config is compared with its data's columns and labels before any job."""

import pytest

from moregin.config.data_checks import check_against_data
from moregin.core.errors import InputError
from moregin.paper.departures import find_departures
from support.tables import ITEMS, TRAIN, flags, table

OWN = "run: [own]\ndatasets: {own: {ratings: train.csv, items: items.csv, users: users.csv}}\n"
LOCAL = "run: [movies]\ndatasets: {movies: {movielens: ml, continents: table.csv}}\n"


@pytest.fixture
def check(plan, tmp_path, write):
    items = ITEMS.drop(columns="categories").assign(tag=list("ppqqppq"))
    flags(tmp_path, train=TRAIN, items=items, users=table("user age", ("u", 1), ("v", 18)))
    write("ml/ratings.dat", "1::1::5::1\n")
    write("ml/movies.dat", "1::A (1990)::Drama\n2::B (1980)::War\n")
    write("table.csv", "movie_id,continent,country\n1,Europe,Spain\n2,Asia,Japan\n")
    return lambda text: check_against_data(plan(text).datasets, [tmp_path / "own.yaml"])


@pytest.mark.parametrize(
    ("start", "good", "bad", "cause"),
    [
        (OWN, "tag, at_least: {p: 0.5}", "tag, at_least: {r: 0.5}", "at_least: no item is in 'r'"),
        (OWN, "tag, within: age", "tag, within: sex", "within: unknown column of the users"),
        (OWN, "popularity", "tags", "attribute: .* did you mean 'tag'"),
        (OWN, "tag", "tag, at_least: {p: 0.6, q: 0.6}", "at_least: the floors sum to 1.2"),
        ("run: [demo]\n\n", "publisher_size", "publisher", "attribute: .*'publisher_size'"),
        ("\n\n", "groups, at_most: {Asia: 0}", "groups, at_most: {EU: 0}", "at_most: .*'Europe'"),
        ("\n\n", "country, at_most: {Oz: 0}", "country, within: sex", "within: .*'gender'"),
        (LOCAL, "country, at_most: {Spain: 0}", "country, at_most: {Oz: 0}", "at_most: .*'Japan'"),
        (LOCAL, "groups, within: activity", "groups, within: age", "within: unknown column"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(check, start, good, bad, cause):
    text = f"{start}rerankers: [OR]\nfairness:\n- {{attribute: {good}}}\n"
    check(text)
    with pytest.raises(InputError, match=f"own.yaml, line 6: fairness.1.{cause}"):
        check(f"{text}- {{attribute: {bad}}}\n")


def test_a_method_that_needs_an_absent_column_is_refused(check):
    check(OWN + "rerankers: [PF, Joint]\nsettings: {Joint: {calibrate: false}}")
    with pytest.raises(InputError, match="items.csv, line 1: no column 'categories'.*re-ranker CL"):
        check(OWN + "rerankers: [PF, CL]")
    with pytest.raises(InputError, match="line 2: .*columns.groups: there is none, but the re-r"):
        check("run: [demo]\ndatasets: {demo: {columns: {groups: null}}}")


def test_movies_groups_may_be_its_countries(check):
    text = LOCAL.replace("}}", ", columns: {groups: country}}}")
    check(text + "group_targets: {Spain: 0.5, Japan: 0.5}")
    with pytest.raises(InputError, match="line 3: group_targets: no item is in 'Europe', 'Asia'"):
        check(text + "group_targets: {Europe: 0.5, Asia: 0.5}")


def test_a_datasets_own_list_replaces_the_shared_one_and_departs_from_the_paper(plan):
    made = plan(
        "fairness: [{attribute: country}]\n"
        "datasets: {movies: {fairness: [{attribute: popularity}]}, movies_published: {fairness: null}}"
    )
    assert made["movies"].fairness == [{"attribute": "popularity", "measure": "visibility"}]
    stated = [
        any(text.startswith("fairness is") for _, text in find_departures(dataset))
        for dataset in made.datasets
    ]
    assert stated == [True, False]
