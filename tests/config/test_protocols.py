"""A protocol is the lowest layer of the config, and each dataset has its own."""

import pytest
import yaml

from moregin.config.data_checks import check_against_data
from moregin.config.model import Protocol
from moregin.core.errors import InputError
from moregin.paper.departures import find_departures
from moregin.pipeline.headings import build_heading
from moregin.pipeline.paths import Paths
from support.workflow import ROOT

PROTOCOLS = yaml.safe_load((ROOT / "config.yaml").read_text())["protocols"]
BOTH = "run: [own, demo]\ndatasets: {own: {ratings: a.csv%s}}\n"


@pytest.fixture(autouse=True)
def files(write):
    write("a.csv", "user,item,rating,groups,categories,price\nu,a,1,N,X,3\nu,b,1,S,Y,4\n")


def choices(dataset):
    cl, ndcg = dataset.rerankers["CL"][0].values, dataset.metrics["ndcg"].values
    return [
        *(dataset.protocol, dataset.category_counting, dataset.split["ties"]),
        *(*dataset.cleaning.values(), ndcg["gain"], cl["scores"], cl["order"]),
    ]


def test_config_yaml_writes_out_every_key_of_both():
    assert [set(keys) for keys in PROTOCOLS.values()] == [set(Protocol.model_fields)] * 2


def test_own_files_are_standard_and_the_papers_datasets_are_not(plan):
    standard, demo = plan(BOTH % "").datasets
    assert choices(standard) == [
        "standard",
        "split",
        "random",
        "first",
        "keep",
        "linear",
        "range",
        "score",
    ]
    assert choices(demo) == ["paper", "first", "file", "last", "drop", "elliot", "raw", "picked"]
    assert list(standard.models) == ["MostPop", "ItemKNN", "EASE", "iALS"] and len(demo.models) == 5
    shipped = plan("run: [movies, movies_published, songs, ambar]").datasets
    assert [dataset.protocol for dataset in shipped] == ["paper"] * 3 + ["standard"]


def test_shared_keys_lie_over_a_protocol_and_an_entry_over_those(plan):
    shared = (
        "category_counting: first\nrepeats: count\nsplit: {seed: 7}\nsettings: {CL: {scores: rank}}"
    )
    standard, demo = plan(
        BOTH % ", repeats: last, settings: {ndcg: {gain: binary}}" + shared
    ).datasets
    assert choices(standard) == [
        "standard",
        "first",
        "random",
        "last",
        "keep",
        "binary",
        "rank",
        "score",
    ]
    assert choices(demo) == ["paper", "first", "file", "count", "drop", "elliot", "rank", "picked"]
    assert standard.split["seed"] == demo.split["seed"] == 7


@pytest.mark.parametrize("text", [BOTH % ", protocol: paper", BOTH % "" + "protocol: paper"])
def test_a_protocol_is_named_in_an_entry_or_for_all(plan, text):
    standard, demo = plan(text).datasets
    assert (
        choices(standard) == choices(demo)
        and standard.resolved()["models"] == demo.resolved()["models"]
    )


def test_a_named_instance_starts_from_the_protocols_settings(plan):
    shared = "rerankers: [Soft]\nsettings: {CL: {scores: rank}, Soft: {use: CL, weight: 0.5}}"
    assert [
        dataset.rerankers["Soft"][0].values for dataset in plan(BOTH % "" + shared).datasets
    ] == [
        {"weight": 0.5, "scores": "range", "order": "score"},
        {"weight": 0.5, "scores": "raw", "order": "picked"},
    ]


def test_each_dataset_has_its_own_methods_metrics_and_seeds(plan):
    entry = ", models: [Random], rerankers: [PMMF, OR], metrics: [map], seeds: [1, 2]"
    made = plan(BOTH % entry + "models: [ItemKNN]\nrerankers: [CL]")
    assert [path.removeprefix("results/") for path in Paths(made).final_lists()] == [
        *(
            f"own/builtin/Random/seed{seed}/{name}.tsv"
            for seed in (1, 2)
            for name in ("OR", "PMMF")
        ),
        "demo/builtin/ItemKNN/seed42/CL.tsv",
    ]
    assert ["map" in dataset.metrics for dataset in made.datasets] == [True, False]


def test_the_primary_metric_leads_and_the_papers_ndcg_is_shown_only_on_request(plan):
    standard, demo = map(build_heading, plan(BOTH % ", primary_metric: recall@5").datasets)
    assert next(iter(standard["metrics"])) == standard["accuracy"] == "recall@5"
    assert (
        "ndcg_list"
        in standard["unshown"].keys() & demo["metrics"].keys() - standard["metrics"].keys()
    )
    assert "ndcg_list" in build_heading(plan(BOTH % ", metrics: [ndcg_list]")["own"])["metrics"]


def test_datasets_that_tune_or_clean_differently_share_no_training(plan):
    def owner(change):
        made = plan(f"run: [a, b]\ndatasets: {{a: {{ratings: a.csv}}, b: {{like: a, {change}}}}}")
        return Paths(made).candidates("b", "builtin", "EASE", 42).split("/")[1]

    changes = "primary_metric: map", "relevant_from: 4", "repeats: last", "unlabelled: drop"
    assert {*map(owner, changes)} == {"b"} and owner("group_targets: equal") == "a"


def test_movies_under_standard_departs_from_the_paper(plan):
    made = plan("datasets: {movies: {protocol: standard}}")
    found = {text for _, text in find_departures(made["movies"])}
    assert {"split.ties is random", "unlabelled is keep", "CL.scores is range"} <= found


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("protocol: papr", "protocol: unknown protocol 'papr'; did you mean 'paper'"),
        ("repeats: all", "repeats: 'all' is not one of 'first'"),
        ("models: [EAS]", "models: unknown name 'EAS'"),
        ("primary_metric: recal", "primary_metric: .* did you mean 'recall'"),
        ("primary_metric: map@20", "primary_metric: .* Raise k"),
    ],
)
def test_a_fault_is_placed_in_its_entry(plan, entry, cause):
    with pytest.raises(InputError, match=f"own.yaml, line 2: datasets.own.{cause}"):
        plan(BOTH % f", {entry}")


@pytest.mark.parametrize(("name", "column"), [("own", "timestamp"), ("demo", "price")])
def test_a_model_that_needs_an_absent_column_is_refused_before_any_job(plan, write, name, column):
    def check(needed):
        write(
            "m.py",
            f"from moregin.components import declare\n@declare(needs=[{needed!r}])\n"
            + "def f(data, top_n): ...",
        )
        config = BOTH % "" + "models: [M]\nsettings: {M: {use: 'm.py:f'}}"
        check_against_data([plan(config)[name]])

    check("price" if column == "timestamp" else "timestamp")
    with pytest.raises(InputError, match=f"model M .* needs the column '{column}'.*dataset {name}"):
        check(column)
