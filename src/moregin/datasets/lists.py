"""This module turns a user's table into candidates or final lists."""

import logging

import numpy as np

from moregin.core import Array, Dataset, Lists, offsets_of, pair_keys, ranks_of
from moregin.errors import InputError, quoted
from moregin.files import cells
from moregin.files.columns import Layout
from moregin.files.table import Table

log = logging.getLogger(__name__)

CANDIDATES = Layout(required=("user", "item", "score"), headerless=("user", "item", "score"))
FINAL_LISTS = Layout(("user", "item"), ("score", "rank"), headerless=("user", "item", "score"))
LIST_ORDERS = ("auto", "file")
LARGEST_SCORE = 1e300  # This keeps differences of scores finite.


def candidates_of(table: Table, dataset: Dataset, users_need_history: bool = False) -> Lists:
    """Return each user's candidates in descending order of score.

    Rows are dropped, with a warning, if the score is -inf, the item is not in the catalogue, or the
    user rated it in training. With `users_need_history`, so are the rows of users without training
    ratings.
    """
    user_names, item_names = cells.ids(table, "user"), cells.ids(table, "item")
    scores = cells.numbers(table, "score", allow_minus_infinity=True)
    if (huge := np.flatnonzero(np.isfinite(scores) & (np.abs(scores) > LARGEST_SCORE))).size:
        raise table.error(huge[0], "score", f"beyond the limit of {LARGEST_SCORE:g}")
    _refuse_repeats(table, user_names, item_names)
    users, items = (
        user_names.positions_in(dataset.user_ids),
        item_names.positions_in(dataset.item_ids),
    )
    with_history = np.append(dataset.has_history(), False)[users]
    keep, reasons = np.ones(len(table), bool), []
    for dropped, reason in (
        (np.isneginf(scores), "scored -inf"),
        (items < 0, "whose item has no known group or category"),
        (~with_history & users_need_history, "whose user has no training ratings"),
        (dataset.train.holds(users, items), "that their user rated in training"),
    ):
        if count := int((dropped & keep).sum()):
            reasons.append(f"{count:,} candidates {reason}")
            keep &= ~dropped
    if not keep.any():
        raise InputError(f"{table.source}: nothing is left after dropping {'; '.join(reasons)}")
    for reason in reasons:
        log.warning(f"{table.source}: dropped {reason}")
    lists = Lists.by_score(users[keep], items[keep], scores[keep], len(dataset.user_ids))
    _check_users_match(table, dataset, lists)
    return lists


def final_lists_of(table: Table, dataset: Dataset, k: int, order: str = "auto") -> Lists:
    """Return each user's first k items.

    With the order `auto`, items are ranked by the `rank` column, or else by `score`, or else by the
    order of the rows. With `file`, only the order of the rows counts.
    """
    if order not in LIST_ORDERS:
        raise InputError(f"order: {order!r} is not one of {quoted(LIST_ORDERS)}")
    user_names, item_names = cells.ids(table, "user"), cells.ids(table, "item")
    _refuse_repeats(table, user_names, item_names)
    users, items = (
        user_names.positions_in(dataset.user_ids),
        item_names.positions_in(dataset.item_ids),
    )
    scored = "score" in table.columns
    scores = (
        cells.numbers(table, "score", allow_minus_infinity=True) if scored else np.zeros(len(table))
    )
    rows = np.flatnonzero(np.isfinite(scores))
    if not len(rows):
        raise InputError(f"{table.source}: every score is -inf")
    if len(rows) < len(table):
        log.warning(f"{table.source}: dropped {len(table) - len(rows):,} rows scored -inf")
    rows = rows[np.argsort(users[rows], kind="stable")]
    if order == "auto":
        rows = _ranked(table, rows, users, scores)
    lengths = np.bincount(users[rows], minlength=len(dataset.user_ids))
    rows = rows[ranks_of(offsets_of(lengths)) < k]
    if (unknown := rows[items[rows] < 0]).size:
        cause = f"item {item_names.at(unknown[0])!r} has no known group or category"
        raise table.error(unknown[0], "item", f"{cause}, so its list cannot be measured")
    if seen := int(dataset.train.holds(users[rows], items[rows]).sum()):
        log.warning(f"{table.source}: {seen:,} listed items were rated in training; they stay")
    lists = Lists(offsets_of(np.minimum(lengths, k)), items[rows], scores[rows])
    _check_users_match(table, dataset, lists)
    _warn_of_unmeasured_users(table, dataset, lists)
    return lists


def _ranked(table: Table, rows: Array, users: Array, scores: Array) -> Array:
    """Sort each user's rows by `rank` if the table has it, and otherwise by descending score."""
    if "rank" in table.columns:
        return rows[np.lexsort((cells.numbers(table, "rank")[rows], users[rows]))]
    if "score" not in table.columns and (numeric := table.unused_numbers({})):
        raise InputError(
            f"{table.source}: no column 'rank' or 'score', but {quoted(numeric)} holds numbers. "
            "Name the one that ranks the lists (--column score=NAME), or use --order file"
        )
    ranked = rows[np.lexsort((-scores[rows], users[rows]))]
    if (ranked != rows).any():
        log.warning(
            f"{table.source}: rows are not in order of score, and have been sorted. If their "
            "order is the ranking, add a `rank` column or use --order file"
        )
    return ranked


def _warn_of_unmeasured_users(table: Table, dataset: Dataset, lists: Lists) -> None:
    """Warn of users who have only a list or only test ratings, since nDCG leaves them out."""
    tested = np.bincount(dataset.test.users, minlength=lists.n_users) > 0
    listed = lists.lengths > 0
    for left_out, who in (
        (listed & ~tested, "with a list have no test ratings"),
        (tested & ~listed, "with test ratings have no list"),
    ):
        if count := int(left_out.sum()):
            log.warning(f"{table.source}: {count:,} users {who}, and count for neither nDCG")


def _check_users_match(table: Table, dataset: Dataset, lists: Lists) -> None:
    """Warn of users with only a list or only training ratings, and fail if nobody has both."""
    with_history, listed = dataset.has_history(), lists.lengths > 0
    if not (listed & with_history).any():
        raise InputError(
            f"{table.source}: none of its users has training ratings; do the ids match?"
        )
    if count := int((listed & ~with_history).sum()):
        log.warning(
            f"{table.source}: {count:,} users have no training ratings; they get the average "
            "user's category shares"
        )
    if count := int((with_history & ~listed).sum()):
        log.warning(
            f"{table.source}: {count:,} users with training ratings have no list, and are left out"
        )


def _refuse_repeats(table: Table, users: cells.Coded, items: cells.Coded) -> None:
    keys = pair_keys(users.codes, items.codes)
    ordered = np.sort(keys)
    if (repeated := ordered[1:][np.diff(ordered) == 0]).size:
        first, again = np.flatnonzero(keys == repeated[0])[:2]
        pair = f"user {users.at(first)!r} has item {items.at(first)!r}"
        raise table.error(again, "item", f"{pair} twice; it is also on {table.place(first)}")
