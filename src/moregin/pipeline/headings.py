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
from moregin.pipeline.entries import REPLAY_CAVEAT
from moregin.pipeline.experiment import Experiment
from moregin.report import names
from moregin.report.names import metric_figure, standard_figures

ENTRIES_TABLE = "fairness"
ASPECT_OF_MODULE = {disparity.__name__: names.FAIRNESS, calibration.__name__: names.CALIBRATION}


def heading_of(experiment: Experiment) -> dict[str, Any]:
    """Return what `report.results.Results` needs beside the values."""
    rerankers = [*experiment.rerankers, *experiment.outside_lists]
    pairs = [(name, builtin.BASELINE) for name in rerankers] + paper.COMPARED_PAIRS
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
        "baseline": builtin.BASELINE if builtin.BASELINE in rerankers else "",
        "meanings": {name: paper.MEANINGS[name] for name in rerankers if name in paper.MEANINGS},
        "pairs": [(a, b) for a, b in pairs if a != b and a in rerankers and b in rerankers],
        "paper": {
            "concerned": is_the_papers(experiment),
            "cells": experiment.paper,
            "replay": experiment.replay,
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
        "of_entry": of_entry,
        "meaning": paper.MEANINGS.get(name, f"{own.title}, for an entry of fairness." * of_entry),
    } | (paper.METRICS.get(name, {}) if is_the_papers(experiment) else {})


def _aspect(metric: Instance[Metric]) -> str:
    if hasattr(metric.settings, "relevant_from"):
        return names.ACCURACY
    return ASPECT_OF_MODULE.get(metric.use.partition(":")[0], names.OTHER)
