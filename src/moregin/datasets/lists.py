"""A user's table as candidates or final lists."""

import logging
from dataclasses import replace

import numpy as np

from moregin.core import limits
from moregin.core.errors import InputError, quoted
from moregin.core.notes import warn
from moregin.core.types import (
    Array,
    Dataset,
    Lists,
    ranking,
    ranks_in_rows,
    start_offsets,
)
from moregin.datasets.scores import LARGEST_SCORE, describe_padding, is_padding, ranked_candidates
from moregin.files import cells, shapes
from moregin.files.columns import Layout
from moregin.files.table import Table

log = logging.getLogger(__name__)

CANDIDATES = FINAL_LISTS = Layout(("user", "item"), ("score", "rank"), shapes.OF_LISTS)
LIST_ORDERS = ("auto", "rank", "positions", "file")
UNKNOWN_ITEM = "is not in the dataset, and has no known group or category"


def parse_candidates(
    table: Table, dataset: Dataset, users_need_history: bool = False, is_sample: bool = False
) -> Lists:
    """Return each user's candidates in descending order of score.

    Without scores, they score 1 / rank.

    Rows are dropped, with a warning, if they are padding, the item is not in the catalogue, or the
    user rated it in training. With `users_need_history`, so are the rows of users without training
    ratings. With `is_sample`, users are expected to be missing.
    """
    table, _ = without_padding(table, "candidates")
    scores = _scores(table)
    if max(scores.max(), -scores.min()) > LARGEST_SCORE:
        row = int((np.abs(scores) > LARGEST_SCORE).argmax())
        raise table.error(row, "score", f"beyond the limit of {LARGEST_SCORE:g}")
    cells.check_numbering(table, dataset.item_ids)
    user_names, item_names = _distinct_pairs(table)
    users = user_names.positions_in(dataset.user_ids)
    items = item_names.positions_in(dataset.item_ids)
    with_history = np.append(dataset.has_history(), False)[users]
    keep, reasons = np.ones(len(table), bool), {}
    for dropped, reason in (
        (items < 0, f"whose item {UNKNOWN_ITEM}"),
        (~with_history & users_need_history, "whose user has no training ratings"),
        (dataset.train.holds(users, items), "that their user rated in training"),
    ):
        if count := int(np.count_nonzero(dropped & keep)):
            reasons[f"{count:,} candidates {reason}"] = count / len(keep)
            keep &= ~dropped
    if not keep.any():
        raise InputError(f"{table.source}: nothing is left after dropping {'; '.join(reasons)}")
    for reason, share in reasons.items():
        warn(log, f"{table.source}: dropped {reason}", share)
    kept = keep if reasons else slice(None)  # A mask would copy each column.
    if "score" in table.columns:
        ranks = _candidates_ranks(table, kept)
    else:
        ranks, scores = None, _reciprocal_ranks(table, user_names.codes)
    lists = ranked_candidates(
        table.source, users[kept], items[kept], scores[kept], ranks, len(dataset.user_ids)
    )
    _check_users_match(table, dataset, lists)
    if not is_sample and (count := int((dataset.has_history() & (lists.lengths == 0)).sum())):
        warn(
            log,
            f"{table.source}: {count:,} users with training ratings get no list",
            count / lists.n_users,
        )
    return dataset.eligible(lists)


def parse_final_lists(table: Table, dataset: Dataset, k: int, order: str = "auto") -> Lists:
    """Return each user's first k items, without those of their validation set.

    Items go by the `rank` column, or else by `score`, or else by the order of the rows, which is
    all that counts under the order `file`. Ranks with gaps need `rank`, which closes the gaps, or
    `positions`, under which rank r is place r.
    """
    if order not in LIST_ORDERS:
        raise InputError(f"order: {order!r} is not one of {quoted(LIST_ORDERS)}")
    if order in ("rank", "positions") and "rank" not in table.columns:
        raise InputError(f"{table.source}: the order {order!r} needs a column 'rank'")
    table, _ = without_padding(table, "rows")
    scores = _scores(table)
    cells.check_numbering(table, dataset.item_ids)
    user_names, item_names = _distinct_pairs(table)
    users = user_names.positions_in(dataset.user_ids)
    items = item_names.positions_in(dataset.item_ids)
    rows = np.argsort(users, kind="stable")
    if order != "file":
        rows = _ranked(table, rows, users, items, scores)
    if strangers := len(np.unique(user_names.codes[users < 0])):
        text = f"{table.source}: dropped the lists of {strangers:,} users without ratings"
        warn(log, text, float(np.mean(users < 0)))
        rows = rows[users[rows] >= 0]
    offsets = start_offsets(np.bincount(users[rows], minlength=len(dataset.user_ids)))
    lists = Lists(offsets, items[rows], scores[rows])
    _check_users_match(table, dataset, lists)
    if order == "positions":
        lists = replace(lists, places=_places(table, rows, lists))
    elif order == "auto" and "rank" in table.columns:
        _refuse_gaps(table, rows, lists, k)
    lists = dataset.eligible(lists).head(k)
    if (unknown := lists.users[lists.items < 0]).size:
        row = rows[(users[rows] == unknown[0]) & (items[rows] < 0)][0]
        cause = f"item {item_names.at(row)!r} {UNKNOWN_ITEM}, so its list cannot be measured"
        raise table.error(row, "item", cause)
    if seen := int(dataset.train.holds(lists.users, lists.items).sum()):
        warn(
            log,
            f"{table.source}: {seen:,} listed items were rated in training, and are misses",
            seen / len(lists.items),
        )
    _warn_of_unmatched_users(table, dataset, np.diff(offsets) > 0)
    return lists


def without_padding(table: Table, noun: str) -> tuple[Table, Array | slice]:
    """Return a table of the rows that are not padding, and which rows those are.

    This comes before any other check, since padding often repeats an item or names none.
    """
    scores = _scores(table)
    if table.is_guessed and "score" in table.columns and "rank" not in table.columns:
        _refuse_if_ranks(table, scores)
    if not (padding := is_padding(scores)).any():
        return table, slice(None)
    dropped = describe_padding(scores[padding], noun)
    if padding.all():
        raise InputError(f"{table.source}: nothing is left after dropping {dropped}")
    log.warning(f"{table.source}: dropped {dropped}")
    rows = np.flatnonzero(~padding)
    columns = {role: column.take(rows) for role, column in table.columns.items()}
    return replace(table, columns=columns, place=lambda row: table.place(rows[row])), rows


def _ranks_from_0(table: Table, rows: Array) -> Array:
    ranks = cells.numbers(table, "rank")[rows]
    return ranks - min(ranks.min(), 1)


def _refuse_gaps(table: Table, rows: Array, lists: Lists, k: int) -> None:
    """Refuse a rank among a user's first k that is beyond the number of their rows up to it."""
    ranks = _ranks_from_0(table, rows)
    # Equal ranks may be written as the least, the mean or the greatest of their places.
    ends = np.flatnonzero(np.append((np.diff(ranks) != 0) | (np.diff(lists.users) != 0), True))
    last_places = np.repeat(lists.ranks[ends], np.diff(ends, prepend=-1))
    if (gaps := rows[(ranks > last_places) & (lists.ranks < k)]).size:
        raise table.error(
            gaps[0],
            "rank",
            "the user's ranks have a gap before this one. Set `order` (--order) to `positions` if "
            "rank r is place r, so that the empty places are misses; or to `rank` if the ranks "
            "only order the rows",
        )


def _places(table: Table, rows: Array, lists: Lists) -> Array:
    ranks = _ranks_from_0(table, rows)
    taken = np.append(False, (np.diff(ranks) == 0) & (np.diff(lists.users) == 0))
    if (faults := rows[taken | (ranks % 1 != 0) | (ranks < 0)]).size:
        cause = "the order `positions` needs whole ranks, of which a user has none twice"
        raise table.error(faults[0], "rank", cause)
    return np.minimum(ranks, limits.TOP_N).astype(np.int64)


def _scores(table: Table) -> Array:
    """Return the scores, which are 0 if the table has none."""
    if "score" not in table.columns:
        return np.zeros(len(table))
    if "score" not in table.parsed:
        table.parsed["score"] = cells.numbers(table, "score", allow_minus_infinity=True)
    return table.parsed["score"]


def _candidates_ranks(table: Table, kept: Array | slice) -> Array | None:
    """Return the kept rows' ranks. They only break ties, so unreadable ones are no error."""
    try:
        return cells.numbers(table, "rank")[kept] if "rank" in table.columns else None
    except InputError as error:
        log.warning(f"{error}. The column is not used, and equal scores go by item order")
        return None


def _refuse_if_ranks(table: Table, values: Array) -> None:
    """Refuse a column without a header that could be the rank as well as the score.

    Its whole numbers then never fall along a user's rows, or they number those rows in no order.
    """
    users = cells.ids(table, "user").codes[np.isfinite(values)]
    values, by_row = values[np.isfinite(values)], np.argsort(users, kind="stable")
    steps = np.diff(values[by_row])[np.diff(users[by_row]) == 0]
    if (values % 1).any() or not (steps > 0).any():
        return
    numbered = values[np.lexsort((values, users))] - ranks_in_rows(
        start_offsets(np.bincount(users))
    )
    if (steps >= 0).all() or np.isin(numbered, (0, 1)).all():
        rank, score = (
            table.reading.setting("header", f"[user, item, {role}]", f"user,item,{role}")
            for role in ("rank", "score")
        )
        raise InputError(
            f"{table.source}: it has no header, and its third column counts up as ranks do. If the "
            f"lowest is the best, set {rank}; if the highest is, {score}"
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
        ranks[np.argsort(users, kind="stable")] = ranks_in_rows(start_offsets(np.bincount(users)))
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
        # The rows are lists already, so a row's place stands in for its rank.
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


def _warn_of_unmatched_users(table: Table, dataset: Dataset, listed: Array) -> None:
    """Count the users who have only a list, and those who are tested and have none."""
    tested = dataset.tested_users()
    if not (tested & listed).any():
        raise InputError(f"{table.source}: no user has both a list and test ratings")
    for users, what in (
        (listed & ~tested, "with a list lack test or training ratings, and count for no accuracy"),
        (tested & ~listed, "with test ratings have no list, which counts as the worst one"),
    ):
        if count := int(users.sum()):
            warn(log, f"{table.source}: {count:,} users {what}", count / len(users))


def _check_users_match(table: Table, dataset: Dataset, lists: Lists) -> None:
    """Count the users with a list and no training ratings, and fail if nobody has both."""
    with_history, listed = dataset.has_history(), lists.lengths > 0
    if not (listed & with_history).any():
        raise InputError(
            f"{table.source}: none of its users has training ratings; do the ids match?"
        )
    if count := int((listed & ~with_history).sum()):
        warn(
            log,
            f"{table.source}: {count:,} users have no training ratings; they get the average "
            "user's category shares",
            count / lists.n_users,
        )


def _distinct_pairs(table: Table) -> tuple[cells.Coded, cells.Coded]:
    """Return the users and the items, and refuse a pair that occurs twice."""
    users, items = cells.ids(table, "user"), cells.ids(table, "item")
    # Keys of 32 bits, where they will do, are sorted twice as fast.
    keys: Array = users.codes.astype(
        np.int32 if len(users.values) * len(items.values) < 2**31 else np.int64
    )
    keys *= len(items.values)
    keys += items.codes
    keys.sort()
    if (repeated := keys[1:][keys[1:] == keys[:-1]]).size:
        user, item = divmod(repeated[0], len(items.values))
        first, again = np.flatnonzero((users.codes == user) & (items.codes == item))[:2]
        pair = f"user {users.at(first)!r} has item {items.at(first)!r}"
        raise table.error(again, "item", f"{pair} twice; it is also on {table.place(first)}")
    return users, items
