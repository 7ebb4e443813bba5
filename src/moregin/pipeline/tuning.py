"""This module measures a re-ranker at each point of a grid, and chooses a point by a stated rule."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from moregin.components import Context, Metric, Reranker, Reranking, running
from moregin.components.loading import Instance
from moregin.core import Lists
from moregin.metrics.evaluation import evaluate
from moregin.pipeline.job_logs import without_warnings

log = logging.getLogger(__name__)

Limits = Mapping[str, float | str]
Point = Mapping[str, Any]  # This holds the `settings` that vary, and each metric's value.


@dataclass(frozen=True)
class Rule:
    """A rule chooses the best of one metric among the points that meet limits on others.

    Attributes:
        best: This metric decides, and `better` says which way.
        at_most: Each metric has a limit: a number, or the re-ranker whose own value is the limit.
        at_least: Likewise.
    """

    best: str
    better: str
    at_most: Limits = field(default_factory=dict)
    at_least: Limits = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        """These are all the metrics that it reads."""
        return list(dict.fromkeys([self.best, *self.at_most, *self.at_least]))

    @property
    def references(self) -> list[str]:
        """These are the re-rankers that its limits name."""
        limits = [*self.at_most.values(), *self.at_least.values()]
        return list(dict.fromkeys(limit for limit in limits if isinstance(limit, str)))

    def violation(self, point: Point, references: Mapping[str, Point]) -> float:
        """Return the summed amounts by which a point passes the limits."""
        total = 0.0
        for sign, limits in ((1, self.at_most), (-1, self.at_least)):
            for metric, limit in limits.items():
                value = references[limit][metric] if isinstance(limit, str) else limit
                total += max(sign * (point[metric] - value), 0)
        return total

    @property
    def limits(self) -> str:
        """These are its limits in words."""
        return " and ".join(
            f"{metric} {words} " + (f"{limit}'s" if isinstance(limit, str) else f"{limit:g}")
            for words, own in (("at most", self.at_most), ("at least", self.at_least))
            for metric, limit in own.items()
        )

    def __str__(self) -> str:
        among = self.limits and f", among the points with {self.limits}"
        return f"the best {self.best} on the validation split{among}"


def choose(
    name: str, points: Sequence[Point], rule: Rule, references: Mapping[str, Point]
) -> dict[str, Any]:
    """Choose by the rule, or of equals the first. If no point meets the limits, take the nearest."""
    sign = -1 if rule.better == "higher" else 1
    ranks = [(rule.violation(point, references), sign * point[rule.best]) for point in points]
    chosen = ranks.index(min(ranks))
    settings, violation = points[chosen]["settings"], ranks[chosen][0]
    if violation:
        nearest = ", ".join(f"{key} = {value}" for key, value in settings.items())
        log.warning(
            f"No setting of {name} has {rule.limits} on the validation split. The nearest of the "
            f"{len(points)} is used: {nearest}, which misses that by {violation:.2g}"
        )
    else:
        log.info(f"Chose {settings} of {len(points)} points, for {rule}")
    choice = {"chosen": settings, "chosen_trial": chosen, "rule": str(rule), "met": not violation}
    return choice | {"trials": list(points)}


def measure_grid(
    grid: Sequence[Instance[Reranker]],
    candidates: Lists,
    context: Context,
    metrics: Sequence[Instance[Metric]],
) -> list[dict[str, Any]]:
    """Return the settings that vary and the metrics' values, for each point of a grid."""
    first, points = grid[0].values, {}
    varied = [key for key in first if any(point.values[key] != first[key] for point in grid)]
    with without_warnings():  # Weak points miss their aims, as their metrics then show.
        for position, result in _rerankings(grid, candidates, context):
            settings = {key: grid[position].values[key] for key in varied}
            measured = evaluate(metrics, result.lists, context).metrics
            points[position] = {"settings": settings, **measured}
    return [points[position] for position in range(len(grid))]


def _rerankings(
    grid: Sequence[Instance[Reranker]], candidates: Lists, context: Context
) -> Iterator[tuple[int, Reranking]]:
    """Yield each point's position and lists. Points that differ only in the swept setting share work."""
    swept = grid[0].component.swept
    alike: dict[str, tuple[Instance[Reranker], list[int]]] = {}
    for position, point in enumerate(grid):
        if swept not in point.values:
            yield position, running.rerank(point, candidates, context)
            continue
        others = {key: value for key, value in point.values.items() if key != swept}
        alike.setdefault(repr(others), (replace(point, values=others), []))[1].append(position)
    for reranker, positions in alike.values():
        weights = [grid[position].values[str(swept)] for position in positions]
        yield from zip(
            positions, running.sweep(reranker, candidates, context, weights), strict=True
        )
