"""This module resolves what the config says of re-rankers' grids: their rules and their curves."""

import graphlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from moregin.components import Metric, Reranker, builtin
from moregin.components.loading import Instance
from moregin.components.settings import checked_model, validated
from moregin.errors import KeyedError, quoted, unknown
from moregin.pipeline.config import Tuning
from moregin.pipeline.tuning import Rule

Grids = Mapping[str, list[Instance[Reranker]]]
Placed = tuple[list[str], Any]  # The keys that lead to a value in the config, and that value.


def rules_of(
    rerankers: Grids, stated: Mapping[str, Placed], metrics: Mapping[str, Instance[Metric]]
) -> dict[str, Rule]:
    """Return the rule of each re-ranker that has a grid, from what is `stated` for it."""
    rules = {
        name: _rule(*stated[name], rerankers, metrics)
        for name, grid in rerankers.items()
        if len(grid) > 1
    }
    try:
        graphlib.TopologicalSorter({name: rules[name].references for name in rules}).prepare()
    except graphlib.CycleError as error:
        _, circle = error.args
        cause = f"the limits of {quoted(circle[1:])} depend on their own choice; give a number"
        raise KeyedError(stated[circle[0]][0], cause) from None
    return rules


def _rule(
    place: list[str], given: Any, rerankers: Grids, metrics: Mapping[str, Instance[Metric]]
) -> Rule:
    try:
        stated = checked_model(Tuning, given)
    except KeyedError as error:
        raise KeyedError([*place, *error.keys], error.cause) from None
    best = stated.best or builtin.ACCURACY
    named: list[Placed] = [(["best"], best)]
    for key in ("at_most", "at_least"):
        for metric, limit in getattr(stated, key).items():
            named.append(([key, metric], metric))
            if isinstance(limit, str) and limit not in rerankers:
                cause = f"{limit!r} is neither a number nor one of `rerankers`: {quoted(rerankers)}"
                raise KeyedError([*place, key, metric], cause)
    for keys, metric in named:
        if metric not in metrics:
            cause = f"{unknown('metric', metric, metrics)} A further one needs a place in `metrics`"
            raise KeyedError([*place, *keys], cause)
    if not (better := metrics[best].component.better):
        raise KeyedError(
            [*place, "best"], f"{metrics[best]} does not declare which way is `better`"
        )
    return Rule(best, better, stated.at_most, stated.at_least)


def curves_of(
    rerankers: Grids, weights: list[float], place: list[str]
) -> dict[str, list[Instance[Reranker]]]:
    """Return the points of each trade-off curve: a re-ranker's grid, or else `sweep_weights`.

    Re-rankers that differ only along their curve share the first's.
    """
    curves: dict[str, list[Instance[Reranker]]] = {}
    for name, grid in rerankers.items():
        if len(grid) > 1:
            curves[name] = grid
        elif grid[0].component.swept:
            curves.setdefault(_line(grid[0]), [_at(grid[0], weight, place) for weight in weights])
    return {points[0].name: points for points in curves.values() if points}


def _line(instance: Instance[Reranker]) -> str:
    others = {
        key: value for key, value in instance.values.items() if key != instance.component.swept
    }
    return repr([instance.use, others])


def _at(instance: Instance[Reranker], weight: float, place: list[str]) -> Instance[Reranker]:
    values = {**instance.values, str(instance.component.swept): weight}
    try:
        validated(instance.component.settings, values)
    except KeyedError as error:
        cause = f"{instance} cannot be swept through `sweep_weights`: {error}"
        raise KeyedError(place, cause) from None
    return replace(instance, values=values)
