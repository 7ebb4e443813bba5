"""An experiment's aims in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from moregin.core.attributes import POPULARITY_CUTS
from moregin.core.types import ROLE_NOUNS
from moregin.report.names import TARGETS
from moregin.report.results import Results, Row
from moregin.report.wording import Finding, capitalized, counted, listed

NAMED_SHARES = 6
BANDS = (
    f"The head is the most rated items, with {POPULARITY_CUTS[0]:.0%} of the training ratings, and "
    f"the tail the least rated, with {1 - POPULARITY_CUTS[1]:.0%}."
)

Share = Mapping[str, Any]  # A `label`, a group of `users`, and its bounds `low` and `high`.


@dataclass(frozen=True)
class Aim:
    """An entry of `fairness`. `about` is its part of the dataset's description."""

    results: Results
    number: int
    about: Mapping[str, Any]

    @property
    def noun(self) -> str:
        """What its labels are, such as "continent"."""
        return column_noun(self.about["column"])

    @property
    def name(self) -> str:
        """A few words for a heading, such as "Exposure by gender"."""
        name = f"Exposure by {self.noun}" if self.about["measure"] == "exposure" else self.noun
        within = self.about["within"]
        return capitalized(f"{name} within {column_noun(within)}" if within else name)

    @property
    def counted(self) -> str:
        """What its shares are of."""
        return "the exposure" if self.about["measure"] == "exposure" else "the listed items"

    @property
    def shares(self) -> Sequence[Share]:
        """Its recorded shares."""
        return self.about["shares"]

    def outcomes(self, row: Row, reranker: str) -> list[Mapping[str, Any]]:
        """Return how a re-ranker's lists meet it, at each seed."""
        return [each["aims"][self.number - 1] for each in self.results.outcomes(row, reranker)]

    def most_missed(self, rows: Sequence[Row], most: int) -> list[int]:
        """Return the places of the shares that these rows' lists miss most often, in their order."""
        runs = [
            each
            for row in rows
            for name in self.results.rerankers
            for each in self.outcomes(row, name)
        ]
        places = range(len(self.shares))
        return sorted(
            sorted(places, key=lambda at: -sum(each["missed"][at] for each in runs))[:most]
        )

    def selection(self, shown: int) -> str:
        """Say which of its shares are shown, unless all are."""
        recorded, count = len(self.shares), self.about["count"]
        among = f", among the {recorded} with the largest targets" * (recorded < count)
        return f"These are the {shown} most often missed of {count:,} shares{among}." * (
            shown < count
        )

    def share_name(self, share: Share, briefly: bool = False) -> str:
        """Name a share, such as "Europe, for age 18–24", or briefly "Europe, 18–24"."""
        if not (within := self.about["within"]):
            return share["label"]
        users = self.results.user_group(within, share["users"])
        return f"{share['label']}, {'' if briefly else f'for {column_noun(within)} '}{users}"

    def statement(self) -> Finding:
        """Say what it asks."""
        about = self.about
        by_label = list({share["label"]: share for share in self.shares}.values())[:NAMED_SHARES]
        rest = about["labels"] - len(by_label)
        if not by_label:
            text = "It bounds no share."
        elif about["targets"] or all(share["low"] == share["high"] > 0 for share in by_label):
            asked = [f"{share['label']} {bounds(share)}" for share in by_label]
            asked += [f"{rest:,} more"] * bool(rest)
            where = "In exposure" if about["measure"] == "exposure" else "In the lists"
            noun = "band" if about["banded"] else self.noun
            target = TARGETS[about["targets"]].replace("its", "their")
            text = f"{where}, the items of each {noun} should get {target}: {listed(asked)}."
        else:
            asked = [f"“{share['label']}” {bounds(share)}" for share in by_label]
            asked += [f"{rest:,} more have bounds"] * bool(rest)
            first = f"The items with {self.noun} “{by_label[0]['label']}” should get"
            text = f"{listed([f'{first} {bounds(by_label[0])} of {self.counted}', *asked[1:]])}."
        if about["within"]:
            text += f" That must hold inside each group of users by {column_noun(about['within'])}"
            lacking = about["uncovered"]
            text += f", which leaves out {counted(lacking, 'user')}." if lacking else "."
        if about["measure"] == "exposure":
            text += " Exposure counts an item more, the higher it ranks."
        return Finding(f"{self.name}.", f"{text} {BANDS}" if about["banded"] else text)


def aims_in(results: Results, description: Mapping[str, Any]) -> list[Aim]:
    """Return a dataset's aims, the most important first."""
    return [Aim(results, number, about) for number, about in enumerate(description["aims"], 1)]


def calibration_statement(description: Mapping[str, Any]) -> str:
    """Say what calibration asks, if the items have categories."""
    if not description["categories"]:
        return ""
    noun = column_noun(description["headers"].get("categories", "categories"))
    first = ", counting only an item's first" * bool(description["items_with_uncounted_categories"])
    return (
        f"Each list should also be calibrated, so that its mix by {noun} is that of its user's "
        f"ratings{first}. Miscalibration is 0 for a match, and 2 for no overlap."
    )


def column_noun(column: str) -> str:
    """Turn a column's name into words."""
    return ROLE_NOUNS.get(column, column.replace("_", " "))


def bounds(share: Share) -> str:
    """Write a share's target, or its floor and its cap."""
    low, high = share["low"], share["high"]
    if low == high:
        return percent(low)
    binding = {f"at least {percent(low)}": low > 0, f"at most {percent(high)}": high < 1}
    return " and ".join(bound for bound, binds in binding.items() if binds)


def percent(share: float, apart_from: Sequence[float] = (0,)) -> str:
    """Write a share to a tenth of a per cent, or finer where it would print like another one."""
    others = [other for other in apart_from if other != share]
    digits = next(
        (n for n in (1, 2, 3) if all(f"{share:.{n}%}" != f"{other:.{n}%}" for other in others)), 4
    )
    return f"{round(100 * share, digits):g}%"
