"""This module turns a user's table into candidates or final lists."""

import logging
from dataclasses import replace

import numpy as np

from moregin.core import Array, Dataset, Lists, offsets_of, pair_keys, ranking, ranks_of
from moregin.datasets.scores import LARGEST_SCORE, describe_padding, is_padding, ranked_candidates
from moregin.errors import InputError, quoted
from moregin.files import cells, shapes
from moregin.files.columns import Layout
from moregin.files.table import Table

log = logging.getLogger(__name__)

CANDIDATES = FINAL_LISTS = Layout(("user", "item"), ("score", "rank"), shapes.OF_LISTS)
LIST_ORDERS = ("auto", "file")


def candidates_of(
    table: Table, dataset: Dataset, users_need_history: bool = False, is_sample: bool = False
) -> Lists:
    """Return each user's candidates in descending order of score.

    Without scores, they score 1 / rank.

    Rows are dropped, with a warning, if they are padding, the item is not in the catalogue, or the
    user rated it in training. With `users_need_history`, so are the rows of users without training
    ratings. With `is_sample`, users are expected to be missing.
    """
    table, scores = _without_padding(table, "candidates")
    user_names, item_names = cells.ids(table, "user"), cells.ids(table, "item")
    if (huge := np.flatnonzero(np.abs(scores) > LARGEST_SCORE)).size:
        raise table.error(huge[0], "score", f"beyond the limit of {LARGEST_SCORE:g}")
    _refuse_repeats(table, user_names, item_names)
    users, items = (
        user_names.positions_in(dataset.user_ids),
        item_names.positions_in(dataset.item_ids),
    )
    with_history = np.append(dataset.has_history(), False)[users]
    keep, reasons = np.ones(len(table), bool), []
    for dropped, reason in (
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
    if "score" in table.columns:
        ranks = _candidates_ranks(table, keep)
    else:
        ranks, scores = None, _reciprocal_ranks(table, user_names.codes)
    lists = ranked_candidates(
        table.source, users[keep], items[keep], scores[keep], ranks, len(dataset.user_ids)
    )
    _check_users_match(table, dataset, lists, is_sample)
    return lists


def final_lists_of(table: Table, dataset: Dataset, k: int, order: str = "auto") -> Lists:
    """Return each user's first k items.

    With the order `auto`, items are ranked by the `rank` column, or else by `score`, or else by the
    order of the rows, which also breaks ties where there is no rank. With `file`, only the order
    of the rows counts.
    """
    if order not in LIST_ORDERS:
        raise InputError(f"order: {order!r} is not one of {quoted(LIST_ORDERS)}")
    table, scores = _without_padding(table, "rows")
    user_names, item_names = cells.ids(table, "user"), cells.ids(table, "item")
    _refuse_repeats(table, user_names, item_names)
    users, items = (
        user_names.positions_in(dataset.user_ids),
        item_names.positions_in(dataset.item_ids),
    )
    rows = np.argsort(users, kind="stable")
    if order == "auto":
        rows = _ranked(table, rows, users, items, scores)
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


def _without_padding(table: Table, noun: str) -> tuple[Table, Array]:
    """Return the rows that are not padding, and their scores, which are 0 if the table has none.

    This comes before any other check, since padding often repeats an item or names none.
    """
    if "score" not in table.columns:
        return table, np.zeros(len(table))
    scores = cells.numbers(table, "score", allow_minus_infinity=True)
    if table.is_guessed and "rank" not in table.columns:
        _warn_if_ranks(table, scores)
    if not (padding := is_padding(scores)).any():
        return table, scores
    dropped = describe_padding(scores[padding], noun)
    if padding.all():
        raise InputError(f"{table.source}: nothing is left after dropping {dropped}")
    log.warning(f"{table.source}: dropped {dropped}")
    rows = np.flatnonzero(~padding)
    columns = {role: column.take(rows) for role, column in table.columns.items()}
    return replace(table, columns=columns, place=lambda row: table.place(rows[row])), scores[rows]


def _candidates_ranks(table: Table, keep: Array) -> Array | None:
    """Return the kept rows' ranks. They only break ties, so unreadable ones are no error."""
    try:
        return cells.numbers(table, "rank")[keep] if "rank" in table.columns else None
    except InputError as error:
        log.warning(f"{error}. The column is not used, and equal scores go by item order")
        return None


def _warn_if_ranks(table: Table, scores: Array) -> None:
    """Warn if the column that was taken for the scores only counts each user's rows."""
    steps = np.diff(scores[np.isfinite(scores)])
    restarts = np.append(0, np.flatnonzero(steps != 1) + 1)
    if (steps == 1).any() and np.isin(scores[restarts], (0, 1)).all():
        setting = table.reading.setting("header", "[user, item, rank]", "user,item,rank")
        log.warning(
            f"{table.source}: its third column counts up as ranks do, but is taken as the score, "
            f"so the last row is the best. If it is the rank, set {setting}"
        )


def _reciprocal_ranks(table: Table, users: Array) -> Array:
    """Score candidates that have no scores by 1 / rank, which is the row's place if there is none."""
    numeric = [] if "score" in table.names else table.unused_numbers(table.names)
    unused = f"{quoted(numeric)} holds numbers. If one is the score, name it under `columns`"
    if "rank" in table.columns:
        ranks, basis = cells.numbers(table, "rank"), "rank"
    elif numeric:
        raise InputError(
            f"{table.source}: no column 'score' or 'rank', but {unused} (--column score=NAME). If "
            "the rows are in rank order, say that there is none (`score: null`, or --column score=)"
        )
    else:
        ranks, basis = np.empty(len(users)), "its place among the user's rows"
        ranks[np.argsort(users, kind="stable")] = ranks_of(offsets_of(np.bincount(users)))
    log.warning(
        f"{table.source}: no scores, so each candidate scores 1 / {basis}, counted from 1"
        + (f". {unused}" if numeric else "")
    )
    return 1 / (ranks - ranks.min() + 1)


def _ranked(table: Table, rows: Array, users: Array, items: Array, scores: Array) -> Array:
    """Sort each user's rows by `rank` or `score`. With neither, they stay in the order of `rows`."""
    items = np.where(items < 0, items.max() + 1, items)  # An unknown item loses every tie.
    if "rank" in table.columns:
        return ranking(users, items, scores, cells.numbers(table, "rank"), by_rank=True)
    if "score" in table.columns:
        # These are lists already, so a row's place stands in for its rank.
        ranked = ranking(users, items, scores, np.arange(len(table)))
        if (ranked != rows).any():
            log.warning(
                f"{table.source}: rows are not in order of score, and have been sorted. If their "
                "order is the ranking, add a `rank` column or use --order file"
            )
        return ranked
    if "score" not in table.names and (numeric := table.unused_numbers({})):
        raise InputError(
            f"{table.source}: no column 'rank' or 'score', but {quoted(numeric)} holds numbers. "
            "Name the one that ranks the lists (`columns`, or --column score=NAME). If the rows are "
            "in rank order, use --order file or `columns: {score: null}`"
        )
    return rows


def _warn_of_unmeasured_users(table: Table, dataset: Dataset, lists: Lists) -> None:
    """Warn of users who have only a list or only test ratings, since nDCG leaves them out."""
    tested = np.bincount(dataset.test.users, minlength=lists.n_users) > 0
    listed = lists.lengths > 0
    for left_out, who in (
        (listed & ~tested, "with a list have no test ratings"),
        (tested & ~listed, "with test ratings have no list"),
    ):
        if count := int(left_out.sum()):
            log.warning(f"{table.source}: {count:,} users {who}, and count for no accuracy metric")


def _check_users_match(
    table: Table, dataset: Dataset, lists: Lists, is_sample: bool = False
) -> None:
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
    if not is_sample and (count := int((with_history & ~listed).sum())):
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
