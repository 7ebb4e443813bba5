"""The groups or the categories of each item, read from one column."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from moregin.core.errors import quoted
from moregin.core.notes import NONE, warn
from moregin.core.spellings import NO_LABEL, canonical_spellings
from moregin.core.types import Array
from moregin.datasets.item_tables import refuse_disagreement
from moregin.datasets.label_warnings import warn_of_misread_labels
from moregin.files import cells
from moregin.files.reading import overruled_by
from moregin.files.table import Table

log = logging.getLogger(__name__)


def read_labels(
    table: Table, role: str, items: cells.Coded, separator: str, missing: Collection[str]
) -> dict[str, list[str]]:
    """Return each item's labels for one role, refusing rows that contradict one another."""
    written, of_row = cells.texts_or_lists(table, role, separator)
    by_cell = _split(table.where(role), written, separator, missing)
    # Cells that are written differently may hold the same labels.
    codes = {tuple(names): code for code, names in enumerate(by_cell)}
    alike = np.array([codes[tuple(names)] for names in by_cell])
    refuse_disagreement(table, role, "item", items, alike[of_row], separator)
    rows = np.sort(items.first_rows).tolist()
    by_row = {row: by_cell[of_row[row]] for row in rows}
    # A list's values are apart already, and the user may have said that the labels are right.
    are_lists = any(isinstance(cell, list) and cell for cell in written)
    splittable = not are_lists and "labels" not in table.reading.trust
    if "labels" not in table.reading.trust:
        _refuse_records(table, role, written, of_row)
    if splittable:
        _refuse_joined(table, role, by_row, separator)
    warn_of_misread_labels(
        table.where(role), role, by_row.values(), separator if splittable else None
    )
    return {items.at(row): names for row, names in by_row.items()}


def _split(
    where: str, written: list[Any], separator: str, missing: Collection[str]
) -> list[list[str]]:
    """Return the distinct labels of each text or list, in their usual spelling."""
    no_label = NO_LABEL | {name.strip().lower() for name in missing}
    # A space as the separator must not make labels of the words of "(no genres listed)".
    lists = (
        cell
        if isinstance(cell, list)
        else []
        if cell.lower() in no_label
        else cell.split(separator)
        for cell in written
    )
    parts = [[name.strip() for name in names] for names in lists]
    present = [name for names in parts for name in names if name.lower() not in no_label]
    canonical = _canonical_spellings(where, present)
    return [
        list(dict.fromkeys(canonical[name] for name in names if name in canonical))
        for names in parts
    ]


def _refuse_records(table: Table, role: str, written: list[Any], of_row: Array) -> None:
    """Refuse a cell that a program has printed, and that is no plain list."""
    for code, cell in enumerate(written):
        if isinstance(cell, str) and re.fullmatch(r"(?s)(c\(|[\[({]+)\s*['\"].*[\])}]", cell):
            cause = f"{cell[:60]!r} is no plain list of labels. {overruled_by('labels')}"
            raise table.error(int(np.argmax(of_row == code)), role, cause)


def _refuse_joined(
    table: Table, role: str, by_row: Mapping[int, list[str]], separator: str
) -> None:
    names = {name for names in by_row.values() for name in names}
    if joined := _wrongly_joined(table.where(role), names):
        cause = (
            f"{joined!r} looks like several values; join them with {separator!r}, or set "
            f"`separator`. {overruled_by('labels')}"
        )
        raise table.error(next(row for row in by_row if joined in by_row[row]), role, cause)


def _canonical_spellings(where: str, names: list[str]) -> dict[str, str]:
    """Map each label to its most frequent spelling, and warn of those that change."""
    canonical = canonical_spellings(names)
    if respelled := [
        name for name in canonical if canonical[name] != unicodedata.normalize("NFC", name)
    ]:
        warn(
            log,
            f"{where}: {quoted(respelled)} read as {quoted(canonical[name] for name in respelled)}",
            NONE,
        )
    return canonical


def _wrongly_joined(where: str, names: set[str]) -> str | None:
    """Return a label that seems to be several labels joined with the wrong separator, if any.

    That is a label such as "Drama, War", whose parts all occur elsewhere. If the later parts never
    begin a label, as in "Korea, Republic of", it only warns.
    """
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
