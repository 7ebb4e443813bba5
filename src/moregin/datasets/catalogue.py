"""This module builds the catalogue: the items, with their groups and categories."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from moregin import limits
from moregin.attributes import POPULARITY
from moregin.core import LABEL_ROLES, Labels, offsets_of
from moregin.datasets.label_warnings import warn_of_misread_labels, warn_of_similar_ids
from moregin.datasets.popularity_groups import uncounted
from moregin.errors import InputError, quoted
from moregin.files import cells, shapes
from moregin.files.columns import Layout
from moregin.files.reading import overruled_by
from moregin.files.table import Table
from moregin.outline import Cells, Outline
from moregin.spellings import NO_LABEL, canonical_spellings

log = logging.getLogger(__name__)

ITEMS = Layout(("item",), LABEL_ROLES, shapes.OF_ITEMS, computed={"groups": POPULARITY})
BETWEEN_LIST_VALUES = "\x1f"


@dataclass(frozen=True)
class MissingLabels:
    """These further labels mean "missing". Each role has its own, since `NA` may be a place."""

    groups: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    """A catalogue holds the items and their labels. Its fields are those of a `Dataset`."""

    item_ids: list[str]
    groups: Labels
    categories: Labels
    item_attributes: dict[str, list[str]]
    separator: str

    def outline(self, users: Mapping[str, Cells]) -> Outline:
        """Return the outline of a dataset with these items, and these columns of the users."""
        labels = {role: names for role in LABEL_ROLES if (names := getattr(self, role).names)}
        return Outline(labels | self.item_attributes, users, self.separator)


def items_layout(needed_by: Mapping[str, str]) -> Layout:
    """Return the layout of the items, in which groups and categories are required if needed."""
    required = tuple(role for role in LABEL_ROLES if role in needed_by)
    optional = tuple(role for role in LABEL_ROLES if role not in needed_by)
    return replace(
        ITEMS, required=ITEMS.required + required, optional=optional, needed_by=needed_by
    )


def catalogue_of(
    table: Table,
    separator: str = "|",
    missing_labels: Mapping[str, Collection[str]] | None = None,
    needed: Collection[str] = (),
) -> Catalogue:
    """Build a catalogue of the items that have a group and a category, where the table has those.

    An item may appear on several rows, provided that they give it the same labels.
    `missing_labels` holds the fields of `MissingLabels`. Any other column becomes an attribute if
    it has one value for each item; if not, it is left out, or refused if it is `needed`.
    """
    if not separator:
        raise InputError("separator: it cannot be empty")
    items = cells.ids(table, "item")
    warn_of_similar_ids(table.source, "item", items.values)
    labels = {
        role: _labels(table, role, items, separator, (missing_labels or {}).get(role, ()))
        for role in LABEL_ROLES
        if role in table.columns
    }
    for role, item_labels in list(labels.items()):
        if role not in needed and not any(item_labels.values()):
            log.warning(f"{table.source}: {table.headers[role]!r} is empty, so there are no {role}")
            del labels[role]
        elif unlabelled := [item for item, names in item_labels.items() if not names]:
            log.warning(
                f"{table.source}: {len(unlabelled):,} items are left out for want of a value in "
                f"{table.headers[role]!r}: {quoted(unlabelled, 3)}"
            )
    item_ids = cells.in_id_order(
        item for item in items.values if all(own[item] for own in labels.values())
    )
    if not item_ids:
        raise InputError(
            f"{table.source}: no item has a value in {' and '.join(map(repr, map(table.headers.get, labels)))}"
        )
    groups, categories = (
        _coded(table, role, [labels[role][item] for item in item_ids])
        if role in labels
        else Labels.none(len(item_ids))
        for role in LABEL_ROLES
    )
    if "groups" not in table.columns and ITEMS.computes("groups", table.names):
        groups = uncounted(len(item_ids))
    attributes = _attributes(table, items, item_ids, separator, needed)
    return Catalogue(item_ids, groups, categories, attributes, separator)


def _attributes(
    table: Table, items: cells.Coded, item_ids: list[str], separator: str, needed: Collection[str]
) -> dict[str, list[str]]:
    """Return the other columns that can be read as text and have one value for each item."""
    _, first_rows = np.unique(items.codes, return_index=True)
    first_row_of = dict(zip(items.values, first_rows.tolist(), strict=True))
    attributes = {}
    for name in (name for name in table.others if name not in ("", "item", *LABEL_ROLES)):
        column = replace(table, columns={name: table.others[name]}, headers={name: name})
        try:
            texts = cells.texts(column, name, separator)
            differs = texts.codes != texts.codes[first_rows][items.codes]
            if differs.any():
                row = int(differs.argmax())
                first = first_row_of[items.at(row)]
                raise _contradiction(column, name, items, texts, (first, row), separator)
            attributes[name] = [texts.at(first_row_of[item]) for item in item_ids]
        except InputError:
            if name in needed:
                raise
    return attributes


def _contradiction(
    table: Table,
    role: str,
    items: cells.Coded,
    column: cells.Coded,
    rows: tuple[int, int],
    separator: str,
) -> InputError:
    first, row = rows
    return table.error(
        row,
        role,
        f"item {items.at(row)!r} has {column.at(row)!r} here and {column.at(first)!r} on "
        f"{table.place(first)}; join several values with {separator!r} in one cell",
    )


def _labels(
    table: Table, role: str, items: cells.Coded, separator: str, missing: Collection[str]
) -> dict[str, list[str]]:
    """Return each item's labels for one role, refusing rows that contradict one another."""
    are_lists = cells.holds_lists(table, role, separator)
    column = cells.texts(table, role, separator, BETWEEN_LIST_VALUES)
    between = BETWEEN_LIST_VALUES if are_lists else separator
    no_label = NO_LABEL | {name.strip().lower() for name in missing}
    # A space as the separator must not make labels of the words of "(no genres listed)".
    filled = ("" if text.lower() in no_label else text for text in column.values)
    parts = [[name.strip() for name in text.split(between)] for text in filled]
    present = [name for names in parts for name in names if name.lower() not in no_label]
    canonical = _canonical_spellings(table, role, present)
    split = [
        list(dict.fromkeys(canonical[name] for name in names if name in canonical))
        for names in parts
    ]
    _, rows = np.unique(items.codes.astype(np.int64) << 32 | column.codes, return_index=True)
    first_rows: dict[str, int] = {}
    for row in np.sort(rows).tolist():
        first = first_rows.setdefault(items.at(row), row)
        if split[column.codes[first]] != split[column.codes[row]]:
            shown = cells.texts(table, role, separator)
            raise _contradiction(table, role, items, shown, (first, row), separator)
    item_labels = {item: split[column.codes[row]] for item, row in first_rows.items()}
    where = f"{table.source}, column {table.headers[role]!r}"
    # A list's values are apart already, and the user may have said that the labels are right.
    splittable = not are_lists and "labels" not in table.reading.trust
    names = {name for names in item_labels.values() for name in names}
    if splittable and (joined := _wrongly_joined(where, names)):
        row = next(row for item, row in first_rows.items() if joined in item_labels[item])
        raise table.error(
            row,
            role,
            f"{joined!r} looks like several values; join them with {separator!r}, or set "
            f"`separator`. {overruled_by('labels')}",
        )
    warn_of_misread_labels(where, role, item_labels.values(), separator if splittable else None)
    return item_labels


def _canonical_spellings(table: Table, role: str, names: list[str]) -> dict[str, str]:
    """Map each label to its most frequent spelling, and warn of those that change."""
    canonical = canonical_spellings(names)
    if respelled := [
        name for name in canonical if canonical[name] != unicodedata.normalize("NFC", name)
    ]:
        log.warning(
            f"{table.source}, column {table.headers[role]!r}: {quoted(respelled)} read as "
            f"{quoted(canonical[name] for name in respelled)}"
        )
    return canonical


def _wrongly_joined(where: str, names: set[str]) -> str | None:
    """Return a label that seems to be several labels joined with the wrong separator, if any.

    That is a printed list or array, or a label such as "Drama, War" whose parts all occur
    elsewhere. If the later parts never begin a label, as in "Korea, Republic of", it only warns.
    """
    if printed := [
        name for name in names if re.fullmatch(r"[\[({]\s*(['\"].*['\"],?)?\s*[\])}]", name, re.S)
    ]:
        return min(printed)
    parts = {
        name: [part.strip(" '\"[]") for part in re.split("[,;|]", name)] for name in sorted(names)
    }
    seen = Counter(part for pieces in parts.values() for part in set(pieces))
    doubtful = [
        name
        for name, pieces in parts.items()
        if len(set(pieces)) > 1 and all(seen[part] > 1 for part in pieces)
    ]
    beginnings = {pieces[0] for pieces in parts.values()}
    joined = next((name for name in doubtful if beginnings.intersection(parts[name][1:])), None)
    if doubtful and not joined:
        log.warning(
            f"{where}: {quoted(doubtful, 3)} may be several values, but counts as one label. To "
            f"split it, set `separator`. {overruled_by('labels')}"
        )
    return joined


def _coded(table: Table, role: str, item_labels: list[list[str]]) -> Labels:
    """Number the labels in sorted order, and return each item's labels as those codes."""
    names = sorted({name for item in item_labels for name in item})
    where = f"{table.source}, column {table.headers[role]!r}"
    if len(names) > limits.LABELS:
        raise InputError(f"{where}: {len(names):,} {role} is above the limit of {limits.LABELS}")
    index = {name: code for code, name in enumerate(names)}
    codes = np.array([index[name] for item in item_labels for name in item], np.int32)
    return Labels(names, offsets_of(np.array([len(item) for item in item_labels])), codes)
