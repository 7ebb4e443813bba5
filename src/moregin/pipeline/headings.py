"""This module tells the tables, figures and report what they show, as plain values."""

from typing import Any

from moregin.components import Metric, builtin
from moregin.components.loading import Instance
from moregin.datasets import synthetic
from moregin.datasets.sources import SOURCES
from moregin.metrics import calibration, disparity
from moregin.metrics.disparity import ENTRY_ADDRESS
from moregin.paper import names as paper
from moregin.paper.departures import data_of, departures_of, is_the_papers, summary_of
from moregin.pipeline import protocol
from moregin.pipeline.entries import REPLAY_CAVEAT
from moregin.pipeline.experiment import Experiment
from moregin.report import names
from moregin.report.names import metric_figure, standard_figures

ENTRIES_TABLE = "fairness"
ASPECT_OF_MODULE = {disparity.__name__: names.FAIRNESS, calibration.__name__: names.CALIBRATION}


def heading_of(experiment: Experiment) -> dict[str, Any]:
    """Return what `report.results.Results` needs beside the values."""
    rerankers = [*experiment.rerankers, *experiment.outside_lists]
    caveats = [SOURCES[experiment.source].caveat, REPLAY_CAVEAT if experiment.replay else None]
    return {
        "name": experiment.name,
        "title": experiment.title,
        "data": data_of(experiment),
        "stamp": "; ".join(filter(None, caveats)),
        "synthetic": experiment.source == synthetic.__name__,
        "replay": experiment.replay,
        "k": experiment.k,
        "metrics": {name: _metric(experiment, name) for name in experiment.metrics},
        "accuracy": builtin.ACCURACY,
        "calibration": builtin.CALIBRATION,
        "fairness": builtin.FAIRNESS,
        "split": protocol.split_of(experiment),
        "baseline": builtin.BASELINE if builtin.BASELINE in rerankers else "",
        "meanings": {
            name: text for name, grid in experiment.rerankers.items() if (text := _meaning(grid[0]))
        },
        "pairs": _pairs(experiment, rerankers),
        "paper": {
            "concerned": is_the_papers(experiment),
            "cells": experiment.paper,
            "summary": summary_of(experiment),
            "departures": departures_of(experiment),
        },
    }


def table_files(*experiments: Experiment) -> list[str]:
    """Return the name of each table of metrics. Those of `fairness` share one."""
    files = (_metric(one, name)["file"] for one in experiments for name in one.metrics)
    return list(dict.fromkeys(files))


def figure_files(experiment: Experiment) -> list[str]:
    """Return the name of each figure. Every metric that `metrics` adds has its own."""
    added = [
        name
        for name, metric in experiment.metrics.items()
        if name not in builtin.STANDARD_METRICS and metric.use != ENTRY_ADDRESS
    ]
    return [*standard_figures(), *paper.figures(experiment.rerankers), *map(metric_figure, added)]


def _pairs(experiment: Experiment, rerankers: list[str]) -> list[tuple[str, str]]:
    """Return the pairs to test, each once, since every test weakens the others under Holm."""
    against_baseline = [(name, builtin.BASELINE) for name in rerankers]
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for pair in [*against_baseline, *paper.COMPARED_PAIRS, *experiment.paired_tests]:
        pairs.setdefault(frozenset(pair), pair)
    return [pair for names, pair in pairs.items() if len(names & {*rerankers}) == 2]


def _metric(experiment: Experiment, name: str) -> dict[str, Any]:
    metric = experiment.metrics[name]
    own, title, label = metric.component, metric.component.title, metric.component.label
    # Two instances of one metric would otherwise have tables of the same title.
    alike = sum(
        (other.use, other.cutoff) == (metric.use, metric.cutoff)
        for other in experiment.metrics.values()
    )
    if alike > 1 and name not in builtin.ADDRESSES[Metric]:
        title, label = title and f"{title}, as {name}", name
    of_entry = metric.use == ENTRY_ADDRESS
    return {
        # The name of an entry's metric holds text from the data, which is unfit for a file.
        "file": ENTRIES_TABLE if of_entry else paper.TABLE_FILES.get(name, name),
        "title": title or name,
        "label": label or name,
        "better": own.better,
        "aspect": _aspect(metric),
        # One sentence speaks for all entries, and an entry on the groups has targets of its own.
        "remarked_on": not of_entry and f"{name}[groups]" not in experiment.metrics,
        "meaning": f"{own.title}, for an entry of fairness." if of_entry else _meaning(metric),
        "condition": protocol.condition_of(metric, experiment),
    } | (paper.METRICS.get(name, {}) if is_the_papers(experiment) else {})


def _meaning(instance: Instance[Any]) -> str:
    """Say what a component does: in our words if it is built in, and else in its docstring's."""
    own = (pair for addresses in builtin.ADDRESSES.values() for pair in addresses.items())
    name = next((name for name, address in own if address == instance.use), "")
    if name not in paper.MEANINGS:
        return instance.component.summary
    is_renamed = instance.name.partition("@")[0] != name
    return f"{name}, under another name. " * is_renamed + paper.MEANINGS[name]


def _aspect(metric: Instance[Metric]) -> str:
    if hasattr(metric.settings, "relevant_from"):
        return names.ACCURACY
    return ASPECT_OF_MODULE.get(metric.use.partition(":")[0], names.OTHER)
