from dataclasses import asdict

import pytest
import yaml
from snakemake.utils import update_config

from moregin.elliot.checkout import check_checkout
from moregin.errors import InputError
from moregin.models import MODELS
from moregin.pipeline.plan import plan_of
from moregin.rerank import RERANKERS
from support.workflow import ROOT


@pytest.fixture
def plan(write):
    def plan(text):
        config = yaml.safe_load((ROOT / "config.yaml").read_text())
        update_config(config, yaml.safe_load(text) or {})
        files = [ROOT / "config.yaml", write("own.yaml", text)]
        return plan_of(config, files, (), ROOT / "workflow/schemas/config.schema.yaml")

    return plan


def test_the_default_config_and_the_code_have_the_same_defaults(plan):
    study = plan("")["movies"]
    assert study.grids == {name: [asdict(model.settings())] for name, model in MODELS.items()}
    assert study.reranker_settings == {
        name: asdict(own.settings()) for name, own in RERANKERS.items()
    }
    assert study.paper == "movies" and not study.departures()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("k: 5\nSeeds: [1]", "own.yaml, line 2: Seeds: unknown key 'Seeds'; did you mean 'seeds'?"),
        (
            "datasets:\n  movies:\n    movielenz: x",
            "line 3: datasets.movies.movielenz: unknown key",
        ),
        ("settings:\n  BPRMF: {rate: 1}", "own.yaml, line 2: settings.BPRMF.rate: unknown setting"),
        ("settings:\n  BPR: {lr: 1}", "did you mean 'BPRMF'?"),
        ("settings: {BPRMF: {epochs: [1, 2.5]}}", "2.5 is not a whole number"),
        ("settings: {Joint: {weight: [1, 2]}}", "for models only"),
        ("split: {method: time}", "'time' is not one of 'user_temporal'"),
        ("models: [itemknn]", "did you mean 'ItemKNN'?"),
        ("run: [songs]", "unknown name 'songs'"),
        ("seeds: 42", "own.yaml, line 1: seeds: 42 is not of type 'array'"),
        ("k: 101", "greater than the maximum"),
        ("top_n: 5", "more than top_n"),
        ("k: 5\nk: 6", "own.yaml, line 2: the key 'k' is given twice"),
        ("group_targets: {NO: 1}", "in quotes"),
        ("datasets: {'a/../b': {ratings: x}}", "since it becomes a folder"),
        (
            "datasets: {movies: {movielens: nowhere}}",
            "datasets.movies.movielens: no such file: nowhere",
        ),
        ("run: [x]\ndatasets: {x: {items: a.csv}}", "give one of `ratings`"),
    ],
)
def test_a_fault_names_its_file_line_and_key(plan, text, cause):
    with pytest.raises(InputError) as error:
        plan(text)
    assert cause in str(error.value)


def test_a_dataset_overrides_the_shared_settings(plan):
    own = plan(
        "settings: {BPRMF: {lr: 1e-3, factors: 4}}\ndatasets: {movies: {k: 5, settings: {BPRMF: {factors: [2, 3]}}}}"
    )
    assert [(point["lr"], point["factors"]) for point in own["movies"].grids["BPRMF"]] == [
        (0.001, 2),
        (0.001, 3),
    ]
    assert own["movies"].departures() == ["k is 5", "BPRMF.factors is [2, 3]", "BPRMF.lr is 0.001"]


def test_the_songs_config_has_the_papers_settings(plan, write):
    songs = plan(
        (ROOT / "configs/songs.yaml").read_text().replace("data/songs.csv", write("songs.csv", ""))
    )
    grids, files = songs["songs"].grids, songs.sources(songs["songs"])
    assert (grids["BPRMF"][0]["lr"], grids["SVDpp"][0]["lr"], grids["NeuMF"][0]["factors"]) == (
        1.346,
        0.001,
        10,
    )
    assert files["ratings"] == files["items"] and songs["songs"].paper == "songs"


def test_the_engine_follows_elliots_home(plan):
    assert plan("").engines == plan("engine: builtin\nelliot: {home: x}").engines == ["builtin"]
    assert plan("elliot: {home: x}").engines == ["elliot"]
    with pytest.raises(InputError, match="only the built-in engine"):
        plan("settings: {SVDpp: {variant: textbook}}").refuse_textbook_variants()


def test_elliots_checkout_is_checked(write, tmp_path):
    def cause(**elliot):
        with pytest.raises(InputError) as error:
            check_checkout(elliot, with_conda=False)
        return str(error.value)

    assert "none is named" in cause() and "lacks elliot/run.py" in cause(home=str(tmp_path))
    write("elliot/run.py", "")
    write("elliot/__init__.py", "__version__ = '0.3.0'")
    assert "holds Elliot 0.3.0, not 0.3.1" in cause(home=str(tmp_path))
    write("elliot/__init__.py", "__version__ = '0.3.1'")
    assert "--sdm conda" in cause(home=str(tmp_path))
    assert "is not a program" in cause(home=str(tmp_path), python="no-such-python")


def test_only_the_papers_rerankers_can_depart_from_it(plan):
    own = plan("settings: {MOReGIn: {buckets: each}, Joint: {weight: 1}}")
    assert own["movies"].departures() == ["MOReGIn.buckets is each"]
