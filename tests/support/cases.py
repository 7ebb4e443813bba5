"""Small datasets for tests. All of them are made up."""

import numpy as np

from moregin.core.types import Dataset, Interactions, Labels, Lists, start_offsets
from moregin.datasets import split, synthetic


def labels(held):
    names = sorted({name for own in held for name in own})
    codes = np.array([names.index(name) for own in held for name in own], np.int32)
    return Labels(names, start_offsets(np.array([len(own) for own in held])), codes)


def interactions(rows):
    """From (user, item, rating)."""
    users, items, ratings = np.array(rows, float).reshape(-1, 3).T
    return Interactions(users.astype(np.int32), items.astype(np.int32), ratings)


def dataset(groups, categories, train, test=()):
    """Each item's groups and categories are a string of one-letter names."""
    user_ids = [f"u{user}" for user in range(max(row[0] for row in [*train, *test]) + 1)]
    item_ids = [f"i{item}" for item in range(len(groups))]
    return Dataset(
        user_ids,
        item_ids,
        labels(groups),
        labels(categories),
        interactions(train),
        interactions(test),
    )


def lists(rows):
    """From each user's items, best first."""
    items = np.array([item for row in rows for item in row], np.int32)
    scores = np.array([float(len(row) - rank) for row in rows for rank in range(len(row))])
    return Lists(start_offsets(np.array([len(row) for row in rows])), items, scores)


def rows_of(lists):
    return [part.tolist() for part in np.split(lists.items, lists.offsets[1:-1])]


def random_case(seed, n_users=12, n_items=30, ties=False, ragged=True):
    """A dataset and candidates; ragged ones include lists that are short or empty."""
    random = np.random.default_rng(seed)

    def drawn(names, shares):
        sizes = random.choice([1, 1, 1, 2, 3], n_items)
        return [
            "".join(random.choice(list(names), size, replace=False, p=shares)) for size in sizes
        ]

    train, users, items = [], [], []
    for user in range(n_users):
        order, n_rated = random.permutation(n_items), random.integers(2, 9)
        train += [(user, item, random.integers(1, 6)) for item in order[:n_rated]]
        unseen = order[n_rated:][: random.choice([0, 2, 9, 99, 99]) if ragged and user else None]
        users += [user] * len(unseen)
        items += list(unseen)
    scores = random.integers(0, 4, len(items)) / 4 if ties else random.normal(size=len(items))
    made = dataset(drawn("ABC", [0.6, 0.3, 0.1]), drawn("wxyz", [0.4, 0.3, 0.2, 0.1]), train)
    return made, Lists.by_score(np.array(users), np.array(items), scores, n_users)


def synthetic_split(**settings):
    return split.split(synthetic.read({}, {}, **settings), split.Settings())
