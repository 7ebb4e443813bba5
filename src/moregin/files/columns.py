"""Which column of a header holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from moregin.errors import InputError, quoted

ColumnNames = Mapping[str, str | Sequence[str] | None]  # by role; None: there is no such column

ALIASES = {
    "user": ("userid",),
    "item": ("itemid", "movieid"),
    "rating": ("ratings",),
    "timestamp": ("time", "date", "datetime"),
    "score": ("prediction",),
    "rank": (),
    "groups": ("group", "continent", "continents"),
    "categories": ("category", "genre", "genres"),
}
ROLES = tuple(ALIASES)


@dataclass(frozen=True)
class Layout:
    """The columns that one kind of table has, by role."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    headerless: tuple[str, ...] = ()  # their order in Elliot's files


def _plain(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff\"]+", "", name).casefold()


def columns_for(header: list[str], role: str, names: ColumnNames) -> list[int]:
    """The columns that may hold a role: those of the first name that any column has."""
    if role not in names:
        tries = [(_plain(role),), ALIASES.get(role, ())]
    else:
        tries = [(_plain(name),) for name in stated_names(names, role)]
    plain = [_plain(name) for name in header]
    hits = ([index for index, name in enumerate(plain) if name in wanted] for wanted in tries)
    return next(filter(None, hits), [])


def find_columns(
    where: str, header: list[str], layout: Layout, names: ColumnNames
) -> dict[str, int]:
    found = {}
    for role in layout.required + layout.optional:
        matches = columns_for(header, role, names)
        if len(matches) > 1:
            rivals = quoted(header[index] for index in matches)
            raise InputError(f"{where}: {rivals} could each be the {role} column; name or keep one")
        if matches:
            found[role] = matches[0]
        elif role in layout.required or names.get(role):
            raise InputError(
                f"{where}: no column {names.get(role) or role!r} among {quoted(header)}. Add or "
                f"mend the header, or name the {role} column under `columns` or with --column"
            )
    return found


def with_usual_id_names(names: ColumnNames) -> ColumnNames:
    """For lists, which need not call their ids what the ratings call them: ours do not."""
    ids = {role: [*stated_names(names, role), role] for role in ("user", "item") if names.get(role)}
    return {**names, **ids}


def stated_names(names: ColumnNames, role: str) -> list[str]:
    stated = names.get(role)
    return [stated] if isinstance(stated, str) else list(stated or [])
