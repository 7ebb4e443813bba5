"""The entries of `fairness`, and the constraints that they put on a dataset."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Annotated, Any, Literal, cast, get_args

import numpy as np

from moregin.core import limits
from moregin.core.attributes import check_user_column, item_labels, label_names, user_groups
from moregin.core.bounds import Between
from moregin.core.combinations import Combinations
from moregin.core.constraints import Constraint
from moregin.core.errors import KeyedError, quoted, under_keys, unknown
from moregin.core.outline import Outline
from moregin.core.types import Array, Dataset

Shares = Mapping[str, Annotated[float, Between(0, 1)]]
NamedTargets = Literal["training", "catalogue", "equal"]
GroupTargets = NamedTargets | Shares
Measure = Literal["visibility", "exposure"]
NAMED_TARGETS, MEASURES = get_args(NamedTargets), get_args(Measure)
SUM_TOLERANCE = 0.0101  # Shares such as 0.33, 0.33 and 0.33 count as summing to 1.
# Without quotes, YAML reads each of these labels as a truth value.
YAML_WORDS = {"True": ("true", "yes", "on"), "False": ("false", "no", "off")}


@dataclass(frozen=True)
class Entry:
    """An entry of `fairness`: the shares that the lists should have.

    Attributes:
        attribute: `groups`, any other column of the items, or `popularity`.
        measure: Whether a listed item counts 1, or more the higher it ranks.
        targets: Exact shares: `training`, `catalogue`, `equal` or one for each label. Without
            these or bounds, `groups` gets `group_targets`, and any other `training`.
        at_least: The least shares of some labels.
        at_most: The greatest shares of some labels.
        within: The shares must hold inside each group of users, by this column or by `activity`.
    """

    # For the config's JSON schema. `parse_entries` does the checking, since jobs call it too.
    __pydantic_config__ = {"extra": "forbid"}

    attribute: str
    measure: Measure = "visibility"
    targets: GroupTargets | None = None
    at_least: Shares | None = None
    at_most: Shares | None = None
    within: str | None = None

    def exact_targets(self, group_targets: GroupTargets) -> GroupTargets | None:
        """Return the exact targets, with their default filled in, or None for floors and caps."""
        if self.at_least or self.at_most:
            return None
        return self.targets or (group_targets if self.attribute == "groups" else "training")


DEFAULT_ENTRIES = (Entry("groups"),)


def parse_entries(given: Any) -> list[Entry]:
    """Check all of `fairness` that can be checked without the data. None stands for the default."""
    if given is None:
        return list(DEFAULT_ENTRIES)
    if not isinstance(given, list | tuple):
        raise KeyedError(["fairness"], "it should be a list, as in [{attribute: groups}]")
    if len(given) > limits.FAIRNESS_ENTRIES:
        cause = f"{len(given)} entries is above the limit of {limits.FAIRNESS_ENTRIES}"
        raise KeyedError(["fairness"], cause)
    entries = [_entry(entry, ["fairness", number]) for number, entry in enumerate(given)]
    for number, entry in enumerate(entries):
        if entry in entries[:number]:
            raise KeyedError(["fairness", number], "the same entry is listed twice")
    return entries


def build_constraints(
    entries: Sequence[Entry], dataset: Dataset, group_targets: GroupTargets
) -> list[Constraint]:
    """Make each entry a constraint, and refuse an attribute or a label that the data lacks."""
    constraints = []
    for number, entry in enumerate(entries):
        with under_keys("fairness", number):
            constraints.append(_constraint(entry, dataset, group_targets))
    return constraints


def check_names(outline: Outline, fairness: Any, group_targets: GroupTargets) -> None:
    """Refuse the columns and labels that an outline already shows to be absent from the data."""
    if isinstance(group_targets, Mapping) and (groups := outline.items.get("groups")):
        _stated_shares(checked_targets(group_targets, ["group_targets"]), groups, "group_targets")
    for number, entry in enumerate(parse_entries(fairness or [])):
        with under_keys("fairness", number):
            if names := label_names(outline, entry.attribute):
                _floors_and_caps(entry, names)
                if isinstance(entry.targets, Mapping):
                    _stated_shares(entry.targets, names, "targets")
            if entry.within:
                check_user_column(outline, entry.within)


def target_shares(labels: Combinations, dataset: Dataset, targets: Any, key: str) -> Array:
    """Return each label's target share. `key` names the setting in an error."""
    targets = checked_targets(targets, [key])
    if isinstance(targets, Mapping):
        return _stated_shares(targets, labels.names, key)
    if targets == "equal":
        return np.full(len(labels.names), 1 / len(labels.names))
    tally = labels.tally(counted_items(dataset, targets))
    if not tally @ labels.sizes:
        raise KeyedError([key], "no item with a label has training ratings")
    return labels.shares(tally)


def counted_items(dataset: Dataset, targets: Any) -> Array:
    """Return the items that targets are counted on: the catalogue, or else the training ratings."""
    whole_catalogue = isinstance(targets, str) and targets == "catalogue"
    return np.arange(len(dataset.item_ids)) if whole_catalogue else dataset.train.items


def checked_targets(given: Any, place: list[Any]) -> GroupTargets:
    """Return exact targets as a name, or as shares that sum to 1."""
    if not hasattr(given, "items"):
        if not isinstance(given, str) or given not in NAMED_TARGETS:
            cause = f"{given!r} is not one of {quoted(NAMED_TARGETS)} or a share per group"
            raise KeyedError(place, cause)
        return cast(NamedTargets, given)
    shares = _numbers(given, place)
    total = sum(shares.values())
    if min(shares.values(), default=0) < 0 or not math.isclose(total, 1, abs_tol=SUM_TOLERANCE):
        raise KeyedError(place, f"shares must be at least 0 and sum to 1; these sum to {total:g}")
    return shares


def _entry(given: Any, place: list[Any]) -> Entry:
    if not isinstance(given, Mapping):
        raise KeyedError(place, f"{given!r} should be a mapping, as in {{attribute: groups}}")
    keys = [field.name for field in fields(Entry)]
    if strangers := [key for key in given if key not in keys]:
        raise KeyedError([*place, strangers[0]], unknown("key", strangers[0], keys))
    values = {key: value for key, value in given.items() if value is not None}
    if "attribute" not in values:
        raise KeyedError(place, "it needs an `attribute`, such as groups or popularity")
    for key in values.keys() & {"attribute", "within"}:
        if not isinstance(values[key], str) or not values[key]:
            cause = "is not the name of one column; put a name such as 2020 or on in quotes"
            raise KeyedError([*place, key], f"{values[key]!r} {cause}")
    if values.get("measure", MEASURES[0]) not in MEASURES:
        cause = f"{values['measure']!r} is not one of {quoted(MEASURES)}"
        raise KeyedError([*place, "measure"], cause)
    for key in values.keys() & {"at_least", "at_most"}:
        if "targets" in values:
            raise KeyedError(place, f"give exact `targets` or `{key}`, not both")
        values[key] = _bounds(values[key], [*place, key])
    if "targets" in values:
        values["targets"] = checked_targets(values["targets"], [*place, "targets"])
    floors, caps = values.get("at_least", {}), values.get("at_most", {})
    if (total := sum(floors.values())) > 1 + 1e-9:
        raise KeyedError([*place, "at_least"], f"the floors sum to {total:g}, which is past 1")
    if crossed := [name for name in floors if floors[name] > caps.get(name, 1)]:
        raise KeyedError(place, f"the floor of {quoted(crossed)} is above its cap")
    return Entry(**values)


def _bounds(given: Any, place: list[Any]) -> dict[str, float]:
    if not hasattr(given, "items") or not len(given):
        raise KeyedError(place, f"{given!r} should give labels their shares, as in {{EU: 0.3}}")
    shares = _numbers(given, place)
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise KeyedError([*place, name], f"{share:g} is not a share from 0 to 1")
    return shares


def _numbers(given: Any, place: list[Any]) -> dict[str, float]:
    """Read a mapping or a pandas series, whose keys need not be text."""
    try:
        if any(
            isinstance(share, bool) or not isinstance(share, Real | str)
            for _, share in given.items()
        ):
            raise ValueError
        return {str(name): float(share) for name, share in given.items()}
    except ValueError:
        shares = quoted(share for _, share in given.items())
        raise KeyedError(place, f"{shares} are not all numbers") from None


def _constraint(entry: Entry, dataset: Dataset, group_targets: GroupTargets) -> Constraint:
    labels = Combinations.of(item_labels(dataset, entry.attribute))
    if (targets := entry.exact_targets(group_targets)) is not None:
        low = high = target_shares(labels, dataset, targets, "targets")
    else:
        low, high = _floors_and_caps(entry, labels.names)
    within = user_groups(dataset, entry.within) if entry.within else ()
    return Constraint(entry.attribute, labels, low, high, entry.measure, entry.within, *within)


def _floors_and_caps(entry: Entry, names: list[str]) -> tuple[Array, Array]:
    low = _by_label(entry.at_least or {}, names, 0, "at_least")
    high = _by_label(entry.at_most or {}, names, 1, "at_most")
    if high.sum() < 1 - 1e-9:
        raise KeyedError(["at_most"], f"every label has a cap, and they sum to {high.sum():g}")
    return low, high


def _stated_shares(targets: Any, names: list[str], key: str) -> Array:
    shares = _by_label(targets, names, np.nan, key)
    if missing := [name for name, share in zip(names, shares, strict=True) if np.isnan(share)]:
        raise KeyedError([key], f"give a share, 0 if need be, for {quoted(missing)} too")
    return shares / shares.sum()


def _by_label(shares: Mapping[str, float], names: list[str], default: float, key: str) -> Array:
    shares = {_label_meant(name, names): share for name, share in shares.items()}
    if strangers := [name for name in shares if name not in names]:
        misread = re.fullmatch(r"True|False|None|[-\d.]+", strangers[0])
        hint = ". In YAML, put a label such as 007, 1.50 or NO in quotes" if misread else ""
        nearest = difflib.get_close_matches(strangers[0], names, 1)
        known = quoted(dict.fromkeys([*nearest, *names]))  # Only the first few are shown.
        cause = f"no item is in {quoted(strangers)}; there are {known}{hint}"
        raise KeyedError([key], cause)
    return np.array([shares.get(name, default) for name in names], np.float64)


def _label_meant(name: str, names: list[str]) -> str:
    """Return the one label that YAML would have read as this truth value, or else the name."""
    meant = [label for label in names if label.lower() in YAML_WORDS.get(name, ())]
    return meant[0] if len(meant) == 1 else name
