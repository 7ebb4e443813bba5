"""The catalogue: the items, with their groups and categories."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from moregin.core import limits
from moregin.core.attributes import POPULARITY
from moregin.core.errors import InputError, quoted
from moregin.core.notes import warn
from moregin.core.outline import Cells, Outline
from moregin.core.types import LABEL_ROLES, Labels, start_offsets
from moregin.datasets.item_tables import refuse_disagreement
from moregin.datasets.label_warnings import warn_of_similar_ids
from moregin.datasets.labels import read_labels
from moregin.datasets.popularity_groups import uncounted
from moregin.files import cells, shapes
from moregin.files.columns import Layout, columns_for
from moregin.files.table import Table

log = logging.getLogger(__name__)

ITEMS = Layout(("item",), LABEL_ROLES, shapes.OF_ITEMS, computed={"groups": POPULARITY})


@dataclass(frozen=True)
class MissingLabels:
    """Further labels that mean "missing". Each role has its own, since `NA` may be a place."""

    groups: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    """The items and their labels. Its fields are those of a `Dataset`."""

    item_ids: list[str]
    groups: Labels
    categories: Labels
    item_attributes: dict[str, list[str]]
    separator: str
    headers: dict[str, str]

    def outline(self, users: Mapping[str, Cells]) -> Outline:
        """Return the outline of a dataset with these items, and these columns of the users."""
        labels = {role: names for role in LABEL_ROLES if (names := getattr(self, role).names)}
        return Outline(labels | self.item_attributes, users, self.separator)

    def labelled(self) -> "Catalogue":
        """Leave out the items that lack a group or a category, where others have one."""
        kept = np.ones(len(self.item_ids), bool)
        for labels in (self.groups, self.categories):
            kept &= (np.diff(labels.offsets) > 0) | (not labels.names)
        if not kept.any():
            raise InputError("no item has both a group and a category, so `unlabelled` drops all")
        return self._with_ids(list(compress(self.item_ids, kept)))

    def with_items(self, ids: Iterable[str]) -> "Catalogue":
        """Add those of these items that it lacks, with no labels and no attributes."""
        return self._with_ids(cells.in_id_order([*self.item_ids, *ids]))

    def _with_ids(self, item_ids: list[str]) -> "Catalogue":
        if item_ids == self.item_ids:
            return self
        rows = cells.find_positions(item_ids, self.item_ids)
        attributes = {
            name: np.array([*values, ""], object)[rows].tolist()
            for name, values in self.item_attributes.items()
        }
        groups, categories = self.groups.take(rows), self.categories.take(rows)
        return Catalogue(item_ids, groups, categories, attributes, self.separator, self.headers)


def items_layout(needed_by: Mapping[str, str]) -> Layout:
    """Return the layout of the items, in which groups and categories are required if needed."""
    required = tuple(role for role in LABEL_ROLES if role in needed_by)
    optional = tuple(role for role in LABEL_ROLES if role not in needed_by)
    return replace(
        ITEMS, required=ITEMS.required + required, optional=optional, needed_by=needed_by
    )


def build_catalogue(
    table: Table,
    separator: str = "|",
    missing_labels: Mapping[str, Collection[str]] | None = None,
    needed: Collection[str] = (),
) -> Catalogue:
    """Build the catalogue of a table's items.

    An item may appear on several rows, provided that they give it the same labels.
    `missing_labels` holds the fields of `MissingLabels`. Any other column becomes an attribute if
    it has one value for each item; if not, it is left out, or refused if it is `needed`.
    """
    if not separator:
        raise InputError("separator: it cannot be empty")
    items = cells.ids(table, "item")
    warn_of_similar_ids(table.source, "item", items.values)
    item_ids = cells.in_id_order(items.values)
    by_role = {
        role: read_labels(table, role, items, separator, (missing_labels or {}).get(role, ()))
        for role in LABEL_ROLES
        if role in table.columns
    }
    labels = dict.fromkeys(LABEL_ROLES, Labels.none(len(item_ids)))
    for role, item_labels in by_role.items():
        _report_unlabelled(table, role, item_labels, role in needed)
        if any(item_labels.values()):
            labels[role] = _coded(table, role, [item_labels[item] for item in item_ids])
    headers = {role: table.headers[role] for role in by_role}
    if "groups" not in table.columns and ITEMS.computes("groups", table.names):
        labels["groups"], headers["groups"] = uncounted(len(item_ids)), POPULARITY
    attributes = _attributes(table, items, item_ids, separator, needed)
    if found := columns_for(list(attributes), "provider", table.names):
        headers["provider"] = list(attributes)[found[0]]
    return Catalogue(
        item_ids, labels["groups"], labels["categories"], attributes, separator, headers
    )


def _report_unlabelled(
    table: Table, role: str, item_labels: Mapping[str, list[str]], is_needed: bool
) -> None:
    header = table.headers[role]
    if not any(item_labels.values()):
        if is_needed:
            raise InputError(f"{table.source}: no item has a value in {header!r}")
        log.warning(f"{table.source}: {header!r} is empty, so there are no {role}")
    elif unlabelled := [item for item, names in item_labels.items() if not names]:
        warn(
            log,
            f"{table.source}: {len(unlabelled):,} of {len(item_labels):,} items have no value "
            f"in {header!r}, and count for none of the {role}: {quoted(unlabelled, 3)}",
            len(unlabelled) / len(item_labels),
        )


def _attributes(
    table: Table, items: cells.Coded, item_ids: list[str], separator: str, needed: Collection[str]
) -> dict[str, list[str]]:
    """Return the other columns that can be read as text and have one value for each item."""
    rows = items.first_rows[cells.find_positions(item_ids, items.values)]
    attributes = {}
    for name in (name for name in table.others if name not in ("", "item", *LABEL_ROLES)):
        try:
            texts = cells.texts(table.other(name), name, separator)
            refuse_disagreement(table.other(name), name, "item", items, texts.codes, separator)
            attributes[name] = [texts.at(row) for row in rows]
        except InputError:
            if name in needed:
                raise
    return attributes


def _coded(table: Table, role: str, item_labels: list[list[str]]) -> Labels:
    """Number the labels in sorted order, and return each item's labels as those codes."""
    names = sorted({name for item in item_labels for name in item})
    if len(names) > limits.LABELS:
        where = table.where(role)
        raise InputError(f"{where}: {len(names):,} {role} is above the limit of {limits.LABELS}")
    index = {name: code for code, name in enumerate(names)}
    codes = np.array([index[name] for item in item_labels for name in item], np.int32)
    return Labels(names, start_offsets(np.array([len(item) for item in item_labels])), codes)
