"""The rule by which a point of a re-ranker's grid is chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Limits = Mapping[str, float | str]
Point = Mapping[str, Any]  # The `settings` that vary, and each metric's value.


@dataclass(frozen=True)
class Rule:
    """A rule chooses the best of one metric among the points that meet limits on others.

    Attributes:
        best: The metric that decides, and `better` says which way.
        at_most: Each metric has a limit: a number, or the re-ranker whose own value is the limit.
        at_least: Likewise.
    """

    best: str
    better: str
    at_most: Limits = field(default_factory=dict)
    at_least: Limits = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        """All the metrics that it reads."""
        return list(dict.fromkeys([self.best, *self.at_most, *self.at_least]))

    @property
    def references(self) -> list[str]:
        """The re-rankers that its limits name."""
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
        """Its limits in words."""
        return " and ".join(
            f"{metric} {words} " + (f"{limit}'s" if isinstance(limit, str) else f"{limit:g}")
            for words, limits in (("at most", self.at_most), ("at least", self.at_least))
            for metric, limit in limits.items()
        )

    def __str__(self) -> str:
        among = self.limits and f", among the points with {self.limits}"
        return f"the best {self.best} on the validation split{among}"
