"""Warnings of labels and ids that look misread. Each could be meant, so none is refused."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from unicodedata import normalize

import numpy as np

from moregin.core.constraints import Constraint
from moregin.core.errors import quoted
from moregin.core.notes import WHOLE, warn
from moregin.core.spellings import canonical_spellings
from moregin.core.targets import Targets
from moregin.core.types import LABEL_ROLES, Array, Dataset

log = logging.getLogger(__name__)

JOINERS = (" ", "/", ">", "+", "&", "-", "_", ":")
MAYBE_MISSING = {"na", "<na>", "none", "nil", "?", "-"}
LONGEST_CODE = 3  # Among labels no longer than this, the group `NA` is a place.
NEARLY_ALL = 0.95
NOUN_AND_AIM = {
    "groups": ("group", "group disparity"),
    "categories": ("category", "miscalibration"),
}


def warn_of_misread_labels(
    where: str, role: str, item_labels: Collection[Sequence[str]], separator: str | None
) -> None:
    """Warn if one column's labels seem wrongly joined or cut, or to stand for a missing value.

    Without a `separator`, the values are known to be rightly split.
    """
    names = {name for labels in item_labels for name in labels}
    if separator:
        _warn_of_separator(where, item_labels, separator)
    missing = sorted(name for name in names if name.lower() in MAYBE_MISSING)
    codes = role == "groups" and all(len(name) <= LONGEST_CODE for name in names - {*missing})
    if missing := [name for name in missing if not (codes and name.lower() == "na")]:
        count = sum(any(name in missing for name in labels) for labels in item_labels)
        warn(
            log,
            f"{where}: {count:,} items have {quoted(missing)}, which counts as one of the {role}. "
            f"If it means a missing value, set `missing_labels: {{{role}: {missing}}}` "
            f"(--missing-label {role}={shlex.quote(missing[0])})",
            count / len(item_labels),
        )


def warn_of_similar_ids(source: str, role: str, ids: Sequence[str]) -> None:
    """Warn of ids that differ only as the spellings of one label do, such as `Ann` and `ann.`."""
    are_numbers = all(name.isascii() and name.isdigit() for name in ids)
    spelling = {} if are_numbers else canonical_spellings(ids)
    if similar := [name for name in spelling if spelling[name] != normalize("NFC", name)]:
        warn(
            log,
            f"{source}: {len(similar):,} {role} ids differ from another only in case, spacing, "
            "width or a full stop. They stay apart",
            len(similar) / len(ids),
            f", as {similar[0]!r} from {spelling[similar[0]]!r}",
        )


def warn_if_one_label_counts(
    dataset: Dataset, targets: Targets, *listed: Array, roles: Collection[str] = LABEL_ROLES
) -> None:
    """Warn if the rated and the `listed` items hardly differ in the labels that are counted.

    Only the columns in `roles` are looked at.
    """
    used = np.concatenate([dataset.train.items, dataset.test.items, *listed])
    for role in (role for role in dataset.labels if role in roles):
        counted, (noun, aim) = getattr(targets, role), NOUN_AND_AIM[role]
        sizes = np.diff(dataset.labels[role].offsets)
        items = np.flatnonzero((np.bincount(used, minlength=len(sizes)) > 0) & (sizes > 0))
        commonest = counted.tally(items).argmax()
        alike = items[counted.of_item[items] == commonest]
        names = "|".join(counted.names[code] for code in counted.table[commonest] if code >= 0)
        if (
            len(alike) >= NEARLY_ALL * len(items)
            and (sizes[alike] > counted.sizes[commonest]).any()
        ):
            warn(
                log,
                f"Only one category is counted for {len(alike):,} of {len(items):,} items: "
                f"{names!r} is their first, so miscalibration says next to nothing. Set "
                "`category_counting: split` (--category-counting split), or remove that label",
                WHOLE,
            )
        elif len(alike) == len(items):
            warn(
                log,
                f"Only one {noun} is counted: every item has {names!r}, so {aim} is 0 for any "
                f"lists. Check `separator`, or name another column for the {role} under `columns` "
                "(--column)",
                WHOLE,
            )


def warn_of_attributes(constraints: Sequence[Constraint], separator: str) -> None:
    """Warn if a further attribute that `fairness` names lacks values, or looks misread."""
    for attribute, labels in {entry.attribute: entry.labels for entry in constraints}.items():
        if attribute in LABEL_ROLES:
            continue
        occurring = labels.table[np.unique(labels.of_item)]
        held = [[labels.names[code] for code in row if code >= 0] for row in occurring]
        held = [names for names in held if names]
        _warn_of_separator(f"The attribute {attribute!r}", held, separator)
        if len(held) == 1:
            warn(
                log,
                f"The attribute {attribute!r} has only the value {separator.join(held[0])!r}, so "
                "its shares are the same in any lists. Check `separator`, or name another column",
                WHOLE,
            )
        if count := int((labels.sizes[labels.of_item] == 0).sum()):
            warn(
                log,
                f"{count:,} of {len(labels.of_item):,} items have no value in {attribute!r}. They "
                "can be listed, and count for none of its shares",
                count / len(labels.of_item),
            )


def _warn_of_separator(where: str, item_labels: Collection[Sequence[str]], separator: str) -> None:
    names = {name for labels in item_labels for name in labels}
    # Where the separator is in use, a second one is less likely.
    least_share = 0.5 if any(len(labels) > 1 for labels in item_labels) else 0.25
    for joiner in JOINERS:
        if joined := _joined_labels(names, joiner, least_share):
            warn(
                log,
                f"{where}: {len(joined):,} of {len(names):,} labels look like several values "
                f"joined by {joiner!r}: {quoted(joined, 3)}. Each counts as one label; to split "
                f"them, set `separator` (--separator) to {joiner!r}",
                len(joined) / len(names),
            )
            break
    if separator.isspace() and (cut := _cut_labels(item_labels)):
        log.warning(
            f"{where}: `separator` cuts {quoted(cut, 3)} into a label for each word. If that is "
            "one label, write it without the space, or join the values with another separator"
        )


def _joined_labels(names: set[str], joiner: str, least_share: float) -> list[str]:
    """Return the labels that seem joined from others, unless they are too few to be a pattern."""
    parts = {name: tuple(part.strip() for part in name.split(joiner)) for name in names}
    alone = set(parts.values())

    def is_joined(pieces: tuple[str, ...]) -> bool:
        ends = [0]  # A run of labels that occur alone can end at each of these parts.
        for stop in range(1, len(pieces) + 1):
            if any(pieces[start:stop] in alone for start in ends if stop - start < len(pieces)):
                ends.append(stop)
        return ends[-1] == len(pieces)

    several = sorted(name for name in names if len(parts[name]) > 1)
    joined = [name for name in several if is_joined(parts[name])]
    if len(joined) >= least_share * len(names):
        return joined
    # Values that never occur alone still show, as many labels made of few words.
    words = {part for pieces in alone for part in pieces}
    return several if 2 * len(words) <= len(several) else []


def _cut_labels(item_labels: Collection[Sequence[str]]) -> list[str]:
    """Return the pairs of words that never occur alone, of which the first needs the second."""
    alone = {labels[0] for labels in item_labels if len(labels) == 1}
    followers = defaultdict(set)
    for labels in item_labels:
        for word, following in pairwise([*labels, ""]):
            followers[word].add(following)
    return sorted(
        f"{word} {following}"
        for word, (following, *others) in followers.items()
        if following and not others and not {word, following} & alone
    )
