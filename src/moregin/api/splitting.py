"""The workflow's filters and split, on one table of ratings."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from moregin.api.arguments import Items, Reader, Source, over_protocol, reads_tables
from moregin.components.settings import validated
from moregin.config import protocols
from moregin.core import limits
from moregin.core.attributes import label_names
from moregin.core.calls import whole
from moregin.core.errors import under_keys
from moregin.core.fairness import parse_entries
from moregin.core.outline import Outline
from moregin.core.types import LABEL_ROLES, Array, Dataset, Interactions, pair_keys
from moregin.datasets import split as splitting
from moregin.datasets.catalogue import Catalogue, build_catalogue
from moregin.datasets.filters import MinRatings, filtered
from moregin.datasets.ratings import RATINGS, build_dataset
from moregin.datasets.share_changes import share_changes, warn_of_share_changes
from moregin.files import cells
from moregin.files.columns import columns_for
from moregin.files.table import Table, frame_column

log = logging.getLogger(__name__)


@reads_tables
def split(
    ratings: Source,
    items: Items | None = None,
    *,
    protocol: str = protocols.DEFAULT,
    method: str | None = None,
    test_fraction: float | None = None,
    seed: int | None = None,
    ties: str | None = None,
    min_ratings: Mapping[str, int] | None = None,
    max_items: int | None = None,
    fairness: Any = None,
    **reading: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Drop repeated ratings, filter, split, and return the training set and the test set.

    `method`, `test_fraction`, `seed` and `ties` are the keys of the config's `split`. `min_ratings`,
    as in `{"user": 5, "item": 5}`, and `max_items` are its filters. The `items` serve
    `unlabelled="drop"`, and a warning if the filters change a share that `fairness` names by much.
    The columns keep their names. Of a frame, the rows keep their index and all columns.
    """
    defaults = protocols.shipped_protocol(protocol)
    stated = over_protocol(
        defaults["split"], method=method, test_fraction=test_fraction, seed=seed, ties=ties
    )
    settings = splitting.Settings(**validated(splitting.Settings, stated))
    with under_keys("min_ratings"):
        least = MinRatings(**validated(MinRatings, {} if min_ratings is None else min_ratings))
    most = None if max_items is None else whole("max_items", max_items, 1, limits.ROWS)
    reader = Reader(defaults, **reading)
    table = reader.table(ratings, "ratings", RATINGS)
    catalogue = _catalogue(reader, table) if items is None else reader.catalogue(items, {})
    cleaning = replace(reader.cleaning, needs_times=settings.method != "random")
    dataset = build_dataset(catalogue, {"train": table}, reader.names, cleaning)
    for number, entry in enumerate(parse_entries([] if fairness is None else fairness)):
        with under_keys("fairness", number):
            label_names(Outline.of(dataset), entry.attribute)  # It refuses an unknown column.
    kept = filtered(dataset, least, most)
    warn_of_share_changes(share_changes(dataset, kept), fairness)
    dataset = splitting.split(kept, settings)
    return (
        _frame(reader, ratings, table, dataset, dataset.train),
        _frame(reader, ratings, table, dataset, dataset.test),
    )


def _catalogue(reader: Reader, table: Table) -> Catalogue:
    """Return the rated items, with the labels that the ratings give them if those decide who stays."""
    columns, headers, others = dict(table.columns), dict(table.headers), list(table.others)
    if reader.cleaning.unlabelled == "drop":
        for role in LABEL_ROLES:
            for at in columns_for(others, role, reader.names)[:1]:
                columns[role], headers[role] = table.others[others[at]], others[at]
        if columns.keys().isdisjoint(LABEL_ROLES):
            log.warning("split: there are no `items`, so no rating is dropped as `unlabelled`")
    items = replace(table, columns=columns, headers=headers, others={})
    return build_catalogue(items, reader.separator, reader.missing_labels)


def _frame(
    reader: Reader, source: Any, table: Table, dataset: Dataset, part: Interactions
) -> pd.DataFrame:
    """Return a part of the split in the form of the ratings, so that it is read as they were."""
    rating = table.headers.get("rating", "rating")
    counts = {rating: part.ratings} if reader.cleaning.repeats == "count" else {}
    if all(frame_column(source, table, role) is not None for role in ("user", "item")):
        return source.take(_rows(table, dataset, part, reader.cleaning.repeats)).assign(**counts)
    times: Any = part.times
    if table.reading.time_format and times is not None:
        times = pd.to_datetime(times, unit="s")
    columns = {
        "user": reader.ids("user", dataset.user_ids, part.users),
        "item": reader.ids("item", dataset.item_ids, part.items),
        "rating": part.ratings,
        "timestamp": times,
    }
    named = {
        name: columns[role] for role, name in table.headers.items() if columns[role] is not None
    }
    return pd.DataFrame(named | counts)


def _rows(table: Table, dataset: Dataset, part: Interactions, repeats: str) -> Array:
    """Return the row of the table that each rating came from."""
    keys = pair_keys(
        cells.ids(table, "user").positions_in(dataset.user_ids),
        cells.ids(table, "item").positions_in(dataset.item_ids),
    )
    positions = pd.Index(pair_keys(part.users, part.items)).get_indexer(pd.Index(keys))
    rows = np.flatnonzero(positions >= 0)
    if len(rows) == len(part):
        return rows
    if part.times is not None:
        rows = rows[cells.times(table, "timestamp")[rows] == part.times[positions[rows]]]
    rows = rows[::-1] if repeats == "last" else rows
    return rows[np.unique(positions[rows], return_index=True)[1]]
