"""The authors' table of the movies' countries, and its true order.

The table's ids ascend as numbers, but its countries and continents stand in the order of the same
ids sorted as text (1, 10, 100, 1000, 1002, ...). docs/findings.md has the evidence.
"""

import hashlib
import json
from dataclasses import replace

import pyarrow as pa

from moregin.core.errors import InputError
from moregin.files import cells
from moregin.files.table import Table

ROLES = ("item", "country", "continent")
# Digests of the rows, so that a copy is known however it was saved.
AS_PUBLISHED = "8690e6f0de4956fa2f3f54aa6017261a"
REALIGNED = "671846e67b359ad9da84c03609259ce8"


def is_as_published(table: Table) -> bool:
    """Tell whether a table has exactly the rows that the authors published."""
    return _digest(table) == AS_PUBLISHED


def require_as_published(table: Table) -> None:
    """Refuse any other table, which realigning would ruin and which would replay nothing."""
    if (digest := _digest(table)) != AS_PUBLISHED:
        cause = (
            "this is the authors' table, but already realigned"
            if digest == REALIGNED
            else "its rows are not those of the authors' published table"
        )
        raise InputError(
            f"{table.source}: {cause}. `authors_table` takes only an unchanged copy, since "
            "realigning would ruin a table that is right. To use this one as it stands, remove "
            f"`authors_table` and write `continents: {table.source}`"
        )


def realigned(table: Table) -> Table:
    """Give the countries of the n-th id in numeric order to the n-th id in text order."""
    ids = cells.ids(table, "item")
    true_ids = dict(zip(cells.in_id_order(ids.values), sorted(ids.values), strict=True))
    owners = pa.array([true_ids[ids.at(row)] for row in range(len(table))])
    return replace(table, columns=table.columns | {"item": owners})


def _digest(table: Table) -> str | None:
    if not table.columns.keys() >= set(ROLES):
        return None
    columns = [cells.ids(table, "item"), *(cells.texts(table, role) for role in ROLES[1:])]
    rows = sorted([column.at(row) for column in columns] for row in range(len(table)))
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:32]
