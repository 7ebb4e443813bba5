"""Entries that start from another, the work that they share, and the replay of the authors' run."""

import pytest

from moregin.paper.departures import find_departures
from moregin.pipeline.paths import Paths


def names(plan):
    return [dataset.name for dataset in plan.datasets]


def owners(plan, dataset):
    return {
        model: Paths(plan).candidates(dataset, engine, model, 42).split("/")[1]
        for engine, model in plan.rows(plan[dataset])
    }


def test_the_default_run_keeps_the_true_experiment_and_the_replay_apart(plan):
    true, replay = plan("").datasets
    assert (true.keys.continents, true.paper, true.replay, true.title) == (
        "realigned",
        None,
        False,
        "movies",
    )
    assert (replay.keys.continents, replay.paper, find_departures(replay)) == (
        "authors",
        "movies",
        [],
    )
    assert "known faults; no baseline for new work" in replay.title


def test_the_replay_trains_only_what_differs(plan):
    made = plan("")
    assert [
        model for model, owner in owners(made, "movies_published").items() if owner == "movies"
    ] == ["ItemKNN", "UserKNN"]
    cases = Paths(made).epoch_cases()
    assert (len(cases), len({case["lists"] for case in cases})) == (6, 4)  # NeuMF's m differs
    assert Paths(made).training_by_epoch("movies_published", "NeuMF", "seed42")["epochs"] == 10
    assert set(owners(plan("run: [movies_published]"), "movies_published").values()) == {
        "movies_published"
    }


@pytest.mark.parametrize(
    ("change", "owner"),
    [
        ("k: 5, category_counting: split, group_targets: equal, title: x", "demo"),
        ("settings: {CL: {weight: 0.5}, BPRMF: {lr: 1}}", "demo"),
        ("settings: {ItemKNN: {neighbors: 5}}", "other"),
        ("top_n: 50", "other"),
        ("split: {test_fraction: 0.3}", "other"),
        ("synthetic: {seed: 2}", "other"),
        ("columns: {rating: null}", "other"),
    ],
)
def test_a_model_is_shared_only_if_all_that_it_sees_is_the_same(plan, change, owner):
    made = plan(f"run: [demo, other]\ndatasets: {{other: {{like: demo, {change}}}}}")
    assert owners(made, "other")["ItemKNN"] == owner


def test_like_merges_key_by_key_through_several_entries(plan):
    made = plan(
        """
        run: [c]
        settings: {BPRMF: {lr: 0.5, factors: 2}}
        datasets:
          a: {like: demo, k: 3, group_targets: {X: 1}, settings: {BPRMF: {factors: 3, epochs: 4}}}
          b: {like: a, synthetic: {seed: 9}, group_targets: {Y: 1}}
          c: {like: b, settings: {BPRMF: {epochs: 5}}}
        """
    )["c"]
    values = made.models["BPRMF"][0].values
    assert (values["lr"], values["factors"], values["epochs"]) == (0.5, 3, 5)
    assert (made.k, made.group_targets, made.title) == (3, {"Y": 1}, "c (synthetic)")
    assert (made.keys.synthetic.users, made.keys.synthetic.seed) == (600, 9)


def test_a_nested_default_does_not_hide_what_an_earlier_entry_gives(plan):
    made = plan(
        "run: [b]\ndatasets: {a: {synthetic: {users: 70}}, b: {like: a, synthetic: {seed: 9}}}"
    )
    assert made["b"].keys.synthetic.users == 70


@pytest.mark.parametrize("entry", ["continents: table.csv", "ratings: table.csv"])
def test_the_default_run_has_the_replay_whatever_movies_is_read_from(plan, write, entry):
    write("table.csv", "")
    assert names(plan(f"datasets: {{movies: {{{entry}}}}}")) == ["movies", "movies_published"]


def test_an_entry_with_its_own_source_inherits_nothing_from_ours(plan, write):
    write("table.csv", "")
    made = plan(
        "run: [movies_published]\ndatasets: {movies_published: {ratings: table.csv}}"
    ).datasets[0]
    assert (made.replay, made.paper, made.protocol) == (False, None, "standard")


def test_a_changed_replay_says_so(plan):
    made = plan("datasets: {movies_published: {settings: {BPRMF: {epochs: 10}}}}")
    assert find_departures(made["movies_published"]) == [("BPRMF", "BPRMF.epochs is 10")]


def test_a_users_model_may_read_the_labels_and_is_not_shared_across_them(plan, write):
    write("methods.py", "def mine(data, top_n, seed): ...")
    made = plan("models: [Mine]\nsettings: {Mine: {use: 'methods.py:mine'}}")
    assert owners(made, "movies_published") == {"Mine": "movies_published"}


def test_a_title_is_not_inherited(plan):
    made = plan("run: [a, b]\ndatasets: {a: {like: demo, title: Shop}, b: {like: a}}")
    assert [dataset.title for dataset in made.datasets] == ["Shop (synthetic)", "b (synthetic)"]


def test_the_papers_methods_also_run_with_all_genres_where_the_claims_are_judged(plan):
    made = plan("run: [movies, movies_published, demo]")
    (name, variant), *others = Paths(made).all_genres.items()
    assert (name, variant.category_counting, others) == ("movies", "split", [])
    assert list(variant.rerankers) == ["OR", "CL", "PF", "MOReGIn"]
    paths = [Paths(made).candidates(variant.name, *row, 42) for row in made.rows(variant)]
    assert {path.split("/")[1] for path in paths} == {"movies"}
    assert not Paths(plan("category_counting: split")).all_genres
