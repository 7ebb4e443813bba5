"""A metric's own cut-off, as in `recall@5`, in the API, the command and the config."""

import pytest
import yaml

from moregin import cli
from moregin.components import Metric, builtin
from moregin.components.loading import Instance
from moregin.config.plan import Plan
from moregin.core.errors import InputError
from moregin.pipeline.headings import build_heading
from support.tables import ITEMS, TRAIN, flags, measured, ranked, ratings
from support.workflow import ROOT

TEST, LISTS = ratings(c=5, e=2, z=4), ranked("bcdef")


def places(lists, data, k):
    return 100 * k + len(lists)


@pytest.mark.parametrize("cutoff", [2, 4])
def test_every_metric_at_a_cutoff_is_that_metric_at_such_a_k(cutoff):
    names = list(builtin.ADDRESSES[Metric])
    at_k = measured(TEST, LISTS, cutoff, metrics=names)
    cut = measured(TEST, LISTS, 3, metrics=[f"{name}@{cutoff}" for name in names])
    assert {name: cut[f"{name}@{cutoff}"] for name in names} == at_k
    assert measured(TEST, LISTS, 3).items() <= cut.items()


def test_a_function_takes_a_cutoff_from_its_address_or_its_name(tmp_path):
    (file := tmp_path / "me@work.py").write_text("def depth(lists, data, k): return k")
    assert measured(TEST, LISTS, 3, metrics=f"{file}:depth")["depth"] == 3
    assert measured(TEST, LISTS, 3, metrics=f"{file}:depth@5")["depth@5"] == 5
    found = measured(TEST, LISTS, 3, metrics={"places@2": places, "short": "Precision@2"})
    assert (found["places@2"], found["short"]) == (202, 0.5)


def test_settings_hold_at_every_cutoff_that_has_none_of_its_own():
    settings = {"recall": {"relevant_from": 4}, "recall@5": {"relevant_from": 5}}
    found = measured(TEST, LISTS, 3, metrics=["recall@4", "recall@5"], settings=settings)
    assert (found["recall@4"], found["recall@5"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("metrics", "cause"),
    [
        ("recall@6", "'recall@6' needs lists of 6 items, but the longest has 5"),
        *((f"recall@{bad}", "a whole number from 1") for bad in ("0", "", "05", "2@2", "9" * 7)),
        ("recal@5", "the metric 'recal' is not one of"),
        ({"recall@2": "recall@3"}, "names another cut-off"),
    ],
)
def test_a_bad_cutoff_is_refused(metrics, cause):
    with pytest.raises(InputError, match=cause):
        measured(TEST, LISTS, 3, metrics=metrics)


def test_lists_that_fall_short_of_a_cutoff_are_counted(caplog):
    lists = LISTS.assign(user=list("uuuvv"), rank=[1, 2, 3, 1, 2])
    assert measured(TEST, lists, 2, metrics="precision@3")["precision@3"] == pytest.approx(1 / 3)
    assert "1 of 2 users have a list shorter than the cut-off 3" in caplog.text


def test_the_command_takes_a_cutoff(tmp_path, capsys):
    files = flags(tmp_path, train=TRAIN, test=TEST, items=ITEMS, lists=LISTS)
    cli.main(["evaluate", *files, "--k=2", "--metric=precision@5", "--set=relevant_from=3"])
    name, value = capsys.readouterr().out.splitlines()[-1].replace(",", "\t").split()
    assert (name, float(value)) == ("precision@5", 0.2)


def demo(**config):
    shipped = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    return Plan(shipped, {"run": ["demo"], **config})["demo"]


def test_the_config_gives_a_job_the_cutoff_and_the_settings():
    settings = {"Liked": {"use": "recall", "relevant_from": 4}}
    experiment = demo(metrics=["ndcg@5", "Liked@3"], settings=settings, relevant_from=2)
    jobs = [Instance.load(Metric, **metric.spec) for metric in experiment.metrics.values()][6:]
    assert [(metric.cutoff, metric.settings.relevant_from) for metric in jobs] == [(5, 2), (3, 4)]
    assert build_heading(experiment)["metrics"]["ndcg@5"]["title"] == "nDCG, at 5"


@pytest.mark.parametrize(
    ("name", "cause"), [("recall@11", "but k is 10. Raise k"), ("recall@0", "may end in a cut-off")]
)
def test_the_config_refuses_a_cutoff_that_the_lists_cannot_have(name, cause):
    with pytest.raises(InputError, match=cause):
        demo(metrics=[name])
