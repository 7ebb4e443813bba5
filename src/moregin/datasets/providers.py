"""This module gives items the attributes of their providers, such as artists or authors."""

import logging
from dataclasses import replace

import numpy as np

from moregin.core import LABEL_ROLES
from moregin.datasets.item_tables import other_texts, text_column
from moregin.errors import InputError, quoted
from moregin.files import cells
from moregin.files.columns import ColumnNames, Layout, columns_for, find_columns
from moregin.files.table import Table
from moregin.spellings import NO_LABEL

log = logging.getLogger(__name__)

ITEMS_WITH_PROVIDERS = Layout(required=("item", "provider"))
PROVIDERS = Layout(required=("provider",))
PREFIX = "provider_"


def with_providers(
    items: Table, providers: Table, layout: Layout, names: ColumnNames, separator: str
) -> Table:
    """Add the providers' columns to the items, and find the roles of `layout` among them all.

    An item with several providers gets the values of each. A column whose name or role the items
    have already gets `PREFIX` before its name.
    """
    listed = cells.ids(providers, "provider")
    named = cells.texts(items, "provider", separator)
    codes_of_cell = _providers_of_cells(items, named, providers.source, listed, separator)
    others = {items.headers["provider"]: items.columns["provider"], **items.others}
    for name, values in _attributes(providers, listed, separator).items():
        of_cell = [
            separator.join(dict.fromkeys(filter(None, (values[code] for code in codes))))
            for codes in codes_of_cell
        ]
        own_name = PREFIX + name if _is_taken(name, list(items.others), names) else name
        others.setdefault(own_name, text_column(of_cell, named.codes))

    source, every = f"{items.source} with {providers.source}", dict(others)
    every[items.headers["item"]] = items.columns["item"]
    header = list(every)
    headers = {
        role: header[index] for role, index in find_columns(source, header, layout, names).items()
    }
    # A provider's column keeps its name too where it serves as the groups or the categories.
    with_role = items.others.keys() & headers.values()
    return replace(
        items,
        source=source,
        columns={role: every[name] for role, name in headers.items()},
        headers=headers,
        others={name: column for name, column in others.items() if name not in with_role},
    )


def _is_taken(name: str, header: list[str], names: ColumnNames) -> bool:
    """Tell whether a header has a column of this name, or one for the role that the name implies."""
    roles = [role for role in ("item", *LABEL_ROLES) if columns_for([name], role, names)]
    return (
        "item" in roles
        or bool(columns_for(header, name, {name: name}))
        or any(columns_for(header, role, names) for role in roles)
    )


def _attributes(providers: Table, listed: cells.Coded, separator: str) -> dict[str, list[str]]:
    """Return each other column with a cell for each provider, refusing rows that disagree."""
    _, first_rows = np.unique(listed.codes, return_index=True)
    attributes = {}
    for name, texts in other_texts(providers, separator).items():
        for row in np.flatnonzero(texts.codes != texts.codes[first_rows][listed.codes])[:1]:
            first = first_rows[listed.codes[row]]
            raise InputError(
                f"{providers.source}, {providers.place(row)}, column {name!r}: provider "
                f"{listed.at(row)!r} has {texts.at(row)!r} here and {texts.at(first)!r} on "
                f"{providers.place(first)}; join several values with {separator!r} in one cell"
            )
        values = (texts.at(row) for row in first_rows)
        attributes[name] = ["" if value.lower() in NO_LABEL else value for value in values]
    return attributes


def _providers_of_cells(
    items: Table, named: cells.Coded, source: str, listed: cells.Coded, separator: str
) -> list[list[int]]:
    """Return the codes of the providers that each distinct cell of the items names."""
    code_of = {name: code for code, name in enumerate(listed.values)}
    # A column of whole numbers with a gap is often saved as floats.
    code_of = {f"{name}.0": code for name, code in code_of.items() if name.isdigit()} | code_of
    names_of_cell = [
        [cell] if cell in code_of else [name.strip() for name in cell.split(separator)]
        for cell in named.values
    ]
    codes = [[code_of[name] for name in names if name in code_of] for names in names_of_cell]
    if not any(codes):
        raise InputError(
            f"{source}: none of its providers ({quoted(listed.values, 3)}) is among those of "
            f"{items.source} ({quoted(named.values, 3)}); do the ids match?"
        )
    absent = dict.fromkeys(
        name
        for names in names_of_cell
        for name in names
        if name not in code_of and name.lower() not in NO_LABEL
    )
    if absent:
        log.warning(
            f"{source}: {len(absent):,} providers of {items.source} are not in it, so their "
            f"attributes are unknown: {quoted(absent, 3)}"
        )
    return codes
