"""What the tables, figures and report show, as plain values."""

import inspect
from collections.abc import Sequence
from typing import Any

from moregin.components import Metric, builtin
from moregin.components.loading import Instance
from moregin.config.entries import REPLAY_CAVEAT
from moregin.config.experiment import Experiment
from moregin.core.attributes import ACTIVITY, ACTIVITY_BANDS
from moregin.core.fairness import parse_entries
from moregin.datasets import synthetic
from moregin.datasets.sources import SOURCES
from moregin.metrics import calibration, disparity
from moregin.metrics.disparity import ENTRY_ADDRESS
from moregin.paper import names as paper
from moregin.paper.departures import data_name, find_departures, is_the_papers, relation_to_paper
from moregin.pipeline import captions
from moregin.report import names

ENTRIES_TABLE = "fairness"
ENTRY_MEANINGS = {
    measure: f"How far the shares of {counted} lie from that aim's targets or beyond its bounds, summed."
    for measure, counted in (("visibility", "the listed items"), ("exposure", "the exposure"))
}
ACTIVITY_NAMES = dict(zip(ACTIVITY_BANDS, ("most active", "middling", "least active"), strict=True))
ASPECT_OF_MODULE = {disparity.__name__: names.FAIRNESS, calibration.__name__: names.CALIBRATION}


def build_heading(experiment: Experiment) -> dict[str, Any]:
    """Return what `report.results.Results` needs beside the values."""
    caveats = [SOURCES[experiment.source].caveat, REPLAY_CAVEAT if experiment.replay else None]
    shown = [experiment.primary_metric]
    shown += [name for name in experiment.metrics if name not in experiment.unshown_metrics]
    return {
        "name": experiment.name,
        "title": experiment.title,
        "data": data_name(experiment),
        "data_caveat": "; ".join(filter(None, caveats)),
        "synthetic": experiment.source == synthetic.__name__,
        "replay": experiment.replay,
        "k": experiment.k,
        "top_n": experiment.top_n,
        "protocol": experiment.protocol,
        "gains": captions.gain_sentences(experiment.metrics.values()),
        "metrics": {name: _metric(experiment, name) for name in shown},
        "unshown": {name: _metric(experiment, name) for name in experiment.unshown_metrics},
        "figures": figure_files(experiment),
        "accuracy": experiment.primary_metric,
        "calibration": builtin.CALIBRATION,
        "trade_offs": _trade_offs(experiment.primary_metric),
        "counting": captions.COUNTINGS[experiment.category_counting],
        "split": captions.split_sentence(experiment),
        "baseline": builtin.BASELINE if builtin.BASELINE in experiment.names("rerankers") else "",
        "meanings": {
            name: text for name, grid in experiment.rerankers.items() if (text := _meaning(grid[0]))
        },
        "coloured": paper.COLOURED,
        "user_codes": {ACTIVITY: ACTIVITY_NAMES, **SOURCES[experiment.source].user_codes},
        "layout": experiment.table,
        "pairs": _pairs(experiment, experiment.in_table("rerankers")),
        "paper": {
            "concerned": is_the_papers(experiment),
            "cells": experiment.paper,
            "summary": relation_to_paper(experiment),
            "departures": find_departures(experiment),
        },
    }


def setting_options(experiment: Experiment) -> dict[str, Any]:
    """Return the values that each setting may take, for each of `models` and of `rerankers`."""
    kinds: dict[str, Any] = {"models": experiment.models, "rerankers": experiment.rerankers}
    return {
        kind: {name: _options(grid) for name, grid in grids.items()}
        for kind, grids in kinds.items()
    }


def table_files(*experiments: Experiment) -> list[str]:
    """Return the name of each table of metrics. Those of `fairness` share one."""
    files = (_metric(each, name)["file"] for each in experiments for name in each.metrics)
    return list(dict.fromkeys(files))


def figure_files(*experiments: Experiment) -> list[str]:
    """Return the name of each figure. Every aim, and every metric that the config adds, has its own."""
    added = [
        name
        for experiment in experiments
        for name, metric in experiment.metrics.items()
        if name not in (*builtin.STANDARD_METRICS, *experiment.unshown_metrics)
        and metric.use != ENTRY_ADDRESS
    ]
    of_paper = paper.figures([name for experiment in experiments for name in experiment.rerankers])
    n_aims = max(len(parse_entries(experiment.fairness)) for experiment in experiments)
    of_aims = map(names.aim_figure, range(1, n_aims + 1))
    return [*names.CAPTIONS, *of_aims, *of_paper, *map(names.metric_figure, dict.fromkeys(added))]


def _options(grid: Sequence[Instance[Any]]) -> dict[str, list[Any]]:
    # The values of a user's function lack its defaults. An object's text may differ by the run.
    options = {
        name: [parameter.default]
        for name, parameter in inspect.signature(grid[0].component.settings).parameters.items()
        if isinstance(parameter.default, str | int | float | None)
    }
    for name in grid[0].values:
        distinct = {repr(point.values[name]): point.values[name] for point in grid}
        options[name] = list(distinct.values())
    return options


def _trade_offs(primary: str) -> dict[str, tuple[str, str]]:
    """Return each figure's axes. Accuracy stands in for a primary metric that would be on both."""
    return {
        figure: (across, builtin.ACCURACY if primary.partition("@")[0] == across else primary)
        for figure, across in zip(
            names.TRADE_OFFS, (builtin.CALIBRATION, builtin.FAIRNESS), strict=True
        )
    }


def _pairs(experiment: Experiment, rerankers: list[str]) -> list[tuple[str, str]]:
    """Return the pairs to test, each once, since every test weakens the others under Holm."""
    against_baseline = [(name, builtin.BASELINE) for name in rerankers]
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for pair in [*against_baseline, *paper.COMPARED_PAIRS, *experiment.paired_tests]:
        pairs.setdefault(frozenset(pair), pair)
    return [pair for names, pair in pairs.items() if len(names & {*rerankers}) == 2]


def _metric(experiment: Experiment, name: str) -> dict[str, Any]:
    metric = experiment.metrics[name]
    component = metric.component
    title, label = component.title, component.label
    # Two instances of one metric would otherwise have tables of the same title.
    alike = sum(
        (other.use, other.cutoff) == (metric.use, metric.cutoff)
        for other in experiment.metrics.values()
    )
    of_entry = metric.use == ENTRY_ADDRESS
    if alike > 1 and name not in builtin.ADDRESSES[Metric] and not of_entry:
        title, label = title and f"{title}, as {name}", name
    meaning = ENTRY_MEANINGS[metric.values["measure"]] if of_entry else _meaning(metric)
    return {
        # The name of an entry's metric holds text from the data, which is unfit for a file.
        "file": ENTRIES_TABLE if of_entry else paper.METRICS.get(name, {}).get("file", name),
        "title": title or name,
        "label": label or name,
        "better": component.better,
        "aspect": _aspect(metric),
        "meaning": meaning,
        "condition": captions.condition_sentence(metric, experiment),
    } | (paper.described(name, bool(experiment.paper)) if is_the_papers(experiment) else {})


def _meaning(instance: Instance[Any]) -> str:
    """Say what a component does: in our words if it is built in, and else in its docstring's."""
    built_in = (pair for addresses in builtin.ADDRESSES.values() for pair in addresses.items())
    name = next((name for name, address in built_in if address == instance.use), "")
    if name not in paper.MEANINGS:
        return instance.component.summary
    if instance.name.partition("@")[0] == name:
        return paper.MEANINGS[name]
    return f"{name}, under another name. {paper.MEANINGS[name]}"


def _aspect(metric: Instance[Metric]) -> str:
    if hasattr(metric.settings, "relevant_from"):
        return names.ACCURACY
    return ASPECT_OF_MODULE.get(metric.use.partition(":")[0], names.OTHER)
