"""This module finds out which column of a table has which role, such as `user` or `rating`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from moregin.errors import InputError, quoted

# This maps a role to the names that the user gave its column. None says that there is no column.
ColumnNames = Mapping[str, str | Sequence[str] | None]

ALIASES = {
    "user": ("userid",),
    "item": ("itemid", "movieid"),
    "rating": ("ratings",),
    "timestamp": ("time", "date", "datetime"),
    "score": ("prediction",),
    "rank": (),
    "groups": ("group", "continent", "continents"),
    "categories": ("category", "genre", "genres"),
    "provider": ("providerid", "artistid", "authorid"),
}
ROLES = tuple(ALIASES)


@dataclass(frozen=True)
class Layout:
    """A layout lists the roles of the columns in one kind of table.

    Attributes:
        required: The table must have a column for each of these roles.
        optional: The table may have a column for each of these roles.
        headerless: This is the order of the columns in a file without a header, such as Elliot's.
        needed_by: This says what needs a required role, where that depends on the run.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    headerless: tuple[str, ...] = ()
    needed_by: Mapping[str, str] = field(default_factory=dict)


def _normalised(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff\"]+", "", name).casefold()


def columns_for(header: list[str], role: str, names: ColumnNames) -> list[int]:
    """Return the indices of the columns that may have this role.

    The names that the user stated are tried in turn or, if the role is not in `names`, its own name
    and then its aliases. The first try that matches any column decides.
    """
    if role not in names:
        alternatives = [(_normalised(role),), ALIASES.get(role, ())]
    else:
        alternatives = [(_normalised(name),) for name in stated_names(names, role)]
    normalised = [_normalised(name) for name in header]
    hits = (
        [index for index, name in enumerate(normalised) if name in wanted]
        for wanted in alternatives
    )
    return next(filter(None, hits), [])


def find_columns(
    where: str, header: list[str], layout: Layout, names: ColumnNames
) -> dict[str, int]:
    """Return the column index of each role that the header has.

    An ambiguous column is an error, and so is a missing one that is required or that the user
    named. `where` names the table in the message.
    """
    found = {}
    for role in layout.required + layout.optional:
        matches = columns_for(header, role, names)
        if len(matches) > 1:
            ambiguous = quoted(header[index] for index in matches)
            raise InputError(
                f"{where}: {ambiguous} could each be the {role} column; name or keep one"
            )
        if matches:
            found[role] = matches[0]
        elif role in layout.required or names.get(role):
            reason = (
                f". It is needed by {layout.needed_by[role]}" if role in layout.needed_by else ""
            )
            raise InputError(
                f"{where}: no column {names.get(role) or role!r} among {quoted(header)}. Add or "
                f"mend the header, or name the {role} column under `columns` or with --column{reason}"
            )
    return found


def with_usual_id_names(names: ColumnNames) -> ColumnNames:
    """Accept `user` and `item` as the id columns, after the names that the user stated.

    A table of lists need not name its ids as the ratings do. Those that we write do not.
    """
    ids = {role: [*stated_names(names, role), role] for role in ("user", "item") if names.get(role)}
    return {**names, **ids}


def stated_names(names: ColumnNames, role: str) -> list[str]:
    """Return the column names that the user stated for a role, as a list that may be empty."""
    stated = names.get(role)
    return [stated] if isinstance(stated, str) else list(stated or [])
