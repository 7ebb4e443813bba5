"""Which column of a table has which role, such as `user` or `rating`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from moregin.core.errors import InputError, quoted
from moregin.core.types import LABEL_ROLES
from moregin.files.shapes import Shape

# By role, the names that the user gave its column. None says that there is no column.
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
# Names from retrieval and from RecBole. They count only where a table has none of the above.
RARER_ALIASES = {
    "user": ("qid", "queryid"),
    "item": ("docid", "docno", "corpusid"),
    "rating": ("relevance",),
    "categories": ("class:tokenseq",),
}
RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?\s*$")


@dataclass(frozen=True)
class Layout:
    """The roles of the columns in one kind of table.

    Attributes:
        headerless: A file without a header is read if it has one of these shapes.
        needed_by: What needs a required role, where that depends on the run.
        computed: A role needs no column if the user gives it this name, such as `popularity`.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    headerless: tuple[Shape, ...] = ()
    needed_by: Mapping[str, str] = field(default_factory=dict)
    computed: Mapping[str, str] = field(default_factory=dict)

    @property
    def value(self) -> str:
        """The role of a number that comes with a user and an item."""
        return "score" if "score" in self.optional else "rating"

    def computes(self, role: str, names: ColumnNames) -> bool:
        """Tell whether the user has asked for a role to be computed, if it has no column."""
        return any(
            _normalised(name) == self.computed.get(role) for name in stated_names(names, role)
        )


def untyped(name: str) -> str:
    """Return a column's name without the type that RecBole adds, as in `user_id:token`."""
    return RECBOLE_TYPE.sub("", name).strip()


def _normalised(name: str) -> str:
    return re.sub(r"^#(?=.*\w)|[\s_\-\ufeff\"]+", "", name).casefold()


def columns_for(header: list[str], role: str, names: ColumnNames) -> list[int]:
    """Return the indices of the columns that may have this role.

    The names that the user stated are tried in turn or, if the role is not in `names`, its own name
    and then its aliases. The first try that matches any column decides.
    """
    if role not in names:
        alternatives = [(_normalised(role),), ALIASES.get(role, ()), RARER_ALIASES.get(role, ())]
    else:
        alternatives = [(_normalised(name),) for name in stated_names(names, role)]
    normalised = [{_normalised(name), _normalised(untyped(name))} for name in header]
    hits = (
        [index for index, spellings in enumerate(normalised) if spellings.intersection(wanted)]
        for wanted in alternatives
    )
    return next(filter(None, hits), [])


def find_columns(
    where: str, header: list[str], layout: Layout, names: ColumnNames, advice: str = ""
) -> dict[str, int]:
    """Return the column index of each role that the header has.

    An ambiguous column is an error, and so is a missing one that is required or that the user
    named. `where` names the table in the message, which ends with `advice`.
    """
    found = {}
    for role in layout.required + layout.optional:
        matches = columns_for(header, role, names)
        if len(matches) > 1:
            ambiguous = quoted(header[index] for index in matches)
            raise InputError(
                f"{where}: {ambiguous} could each be the {role} column; name or keep one{advice}"
            )
        if matches:
            found[role] = matches[0]
        elif (role in layout.required or names.get(role)) and not layout.computes(role, names):
            reason = (
                f". It is needed by {layout.needed_by[role]}" if role in layout.needed_by else ""
            )
            if role in layout.computed:
                reason += f". `columns: {{{role}: {layout.computed[role]}}}` needs no column"
            if role in LABEL_ROLES:
                reason += f". Name 0/1 columns with `one_hot: {{{role}: [NAME, ...]}}`"
            raise InputError(
                f"{where}: no column {names.get(role) or role!r} among {quoted(header)}. Add or "
                f"mend the header, or name the {role} column under `columns` or with --column{reason}"
                + advice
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
