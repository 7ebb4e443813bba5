"""The attributes that items take from their providers, such as artists or authors."""

import logging
from dataclasses import replace

import pyarrow as pa

from moregin.core.errors import InputError, quoted
from moregin.core.spellings import NO_LABEL
from moregin.core.types import LABEL_ROLES
from moregin.datasets.item_tables import other_texts, refuse_disagreement, text_column
from moregin.files import cells
from moregin.files.columns import ColumnNames, Layout, columns_for, find_columns
from moregin.files.table import Table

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
        new_name = PREFIX + name if _is_taken(name, list(items.others), names) else name
        others.setdefault(new_name, text_column(of_cell, named.codes))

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
    attributes = {}
    for name, texts in other_texts(providers, separator).items():
        refuse_disagreement(providers.other(name), name, "provider", listed, texts.codes, separator)
        values = (texts.at(row) for row in listed.first_rows)
        attributes[name] = ["" if value.lower() in NO_LABEL else value for value in values]
    return attributes


def _providers_of_cells(
    items: Table, named: cells.Coded, source: str, listed: cells.Coded, separator: str
) -> list[list[int]]:
    """Return the codes of the providers that each distinct cell of the items names."""
    code_by_name = {name: code for code, name in enumerate(listed.values)}
    # A column of whole numbers with a gap is often saved as floats.
    code_by_name = {
        f"{name}.0": code for name, code in code_by_name.items() if name.isdigit()
    } | code_by_name
    names_of_cell = [
        [cell] if cell in code_by_name else [name.strip() for name in cell.split(separator)]
        for cell in cells.without_exponents(pa.array(named.values)).to_pylist()
    ]
    codes = [
        [code_by_name[name] for name in names if name in code_by_name] for names in names_of_cell
    ]
    if not any(codes):
        raise InputError(
            f"{source}: none of its providers ({quoted(listed.values, 3)}) is among those of "
            f"{items.source} ({quoted(named.values, 3)}); do the ids match?"
        )
    absent = dict.fromkeys(
        name
        for names in names_of_cell
        for name in names
        if name not in code_by_name and name.lower() not in NO_LABEL
    )
    if absent:
        log.warning(
            f"{source}: {len(absent):,} providers of {items.source} are not in it, so their "
            f"attributes are unknown: {quoted(absent, 3)}"
        )
    return codes
