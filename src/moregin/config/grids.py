"""The tuning rules and the trade-off curves of re-rankers' grids."""

import graphlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from moregin.components import Metric, Reranker, builtin
from moregin.components.loading import Instance
from moregin.components.settings import checked_model, validated
from moregin.config.model import Tuning
from moregin.config.tuning_rule import Rule
from moregin.core.errors import KeyedError, quoted, under_keys, unknown

Grids = Mapping[str, list[Instance[Reranker]]]
Placed = tuple[list[str], Any]  # The keys that lead to a value in the config, and that value.


def tuning_rules(
    rerankers: Grids,
    stated: Mapping[str, Placed],
    metrics: Mapping[str, Instance[Metric]],
    primary_metric: str,
) -> dict[str, Rule]:
    """Return the rule of each re-ranker that has a grid, from what is `stated` for it."""
    rules = {}
    for name in (name for name, grid in rerankers.items() if len(grid) > 1):
        place, given = stated[name]
        if not given:
            raise KeyedError(place, _without_a_rule(rerankers[name][0], primary_metric))
        rules[name] = _rule(place, given, rerankers, metrics, primary_metric)
    try:
        graphlib.TopologicalSorter({name: rules[name].references for name in rules}).prepare()
    except graphlib.CycleError as error:
        _, circle = error.args
        cause = f"the limits of {quoted(circle[1:])} depend on their own choice; give a number"
        raise KeyedError(stated[circle[0]][0], cause) from None
    return rules


def _without_a_rule(reranker: Instance[Reranker], primary_metric: str) -> str:
    calibrates = "categories" in reranker.needs()
    limit = f"{builtin.CALIBRATION}: 0.35" if calibrates else f"{builtin.FAIRNESS}: 0.01"
    return (
        f"{reranker.name} has a grid and no `tuning` rule, and accuracy alone would choose its weakest "
        "point. Add a rule to its settings or to the config, with limits that suit your data, as in "
        f"`tuning: {{best: {primary_metric}, at_most: {{{limit}}}}}`"
    )


def _rule(
    place: list[str],
    given: Any,
    rerankers: Grids,
    metrics: Mapping[str, Instance[Metric]],
    primary_metric: str,
) -> Rule:
    with under_keys(*place):
        stated = checked_model(Tuning, given)
    best = stated.best or primary_metric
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


def trade_off_curves(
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
