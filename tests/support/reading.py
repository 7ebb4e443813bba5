"""These helpers read one table, under settings for reading, into plain values."""

from moregin.api.arguments import Reader
from moregin.config.protocols import shipped_protocol
from moregin.datasets.catalogue import ITEMS, build_catalogue
from moregin.datasets.ratings import RATINGS
from moregin.datasets.users import USERS, user_attributes
from moregin.files import cells

STANDARD = shipped_protocol("standard")


def read_ratings(source, **reading):
    """Return the rows, with those of user, item, rating and timestamp that the table has."""
    table = Reader(STANDARD, **reading).table(source, "train", RATINGS)
    ids = [cells.ids(table, role) for role in ("user", "item")]
    columns = [map(column.at, range(len(table))) for column in ids]
    for role, read in (("rating", cells.numbers), ("timestamp", cells.times)):
        columns += [read(table, role).tolist()] if role in table.columns else []
    return list(zip(*columns, strict=True))


def read_items(source, columns=None, separator="|", **reading):
    """Return each item's categories."""
    table = Reader(STANDARD, columns, separator, **reading).table(source, "items", ITEMS)
    catalogue = build_catalogue(table, separator)
    labels = catalogue.categories
    held = ([labels.names[code] for code in own] for own in labels.of_each_item())
    return dict(zip(catalogue.item_ids, held, strict=True))


def read_users(source, user_ids):
    return user_attributes(Reader(STANDARD).table(source, "users", USERS), user_ids, "|")
