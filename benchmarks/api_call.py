"""`api.rerank` with OR, from frames to a frame, beside one stable argsort of the candidates' scores.

The data is synthetic, and has the size of Movies: 6,040 users with 1,000 candidates each.

python benchmarks/api_call.py
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from harness import least_cpu_time, print_machine, print_table
from moregin import api
from moregin.datasets import synthetic

ID_TYPES: dict[str, Callable[[pd.Series], pd.Series]] = {
    "Integer": lambda ids: ids,
    "Text": lambda ids: "id" + ids.astype(str),
    "Categorical": lambda ids: ("id" + ids.astype(str)).astype("category"),
    "Python strings": lambda ids: ("id" + ids.astype(str)).astype(object),
}


def tables() -> tuple[pd.DataFrame, pd.DataFrame, dict[str, pd.DataFrame]]:
    """Return the training set, the items, and one model's candidates in several forms."""
    settings = synthetic.Settings(6040, 3700, 1_000_000, genres=18)
    ratings, items = map(pd.DataFrame, synthetic.generate(settings))
    train, _ = api.split(ratings)
    ranked = api.recommend(train, items, "ItemKNN", protocol="paper")
    unranked = ranked.drop(columns="rank")
    forms = {
        "By user and score, with `rank`": ranked,
        "By user and item": unranked.sort_values(["user", "item"], ignore_index=True),
        "Shuffled": unranked.sample(frac=1, random_state=1, ignore_index=True),
    }
    return train, items, forms


def with_ids(frame: pd.DataFrame, convert: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
    return frame.assign(**{name: convert(frame[name]) for name in {"user", "item"} & {*frame}})


def main() -> None:
    print_machine()
    train, items, forms = tables()
    rows = []
    for form, candidates in forms.items():
        scores = candidates["score"].to_numpy(np.float64)
        sort, times = least_cpu_time(partial(np.argsort, scores, kind="stable")), []
        for convert in ID_TYPES.values():
            given = [with_ids(frame, convert) for frame in (train, items, candidates)]
            times.append(least_cpu_time(partial(api.rerank, *given, "OR")))
        rows.append([form, f"{sort:.2f}", *(f"{time / sort:.1f}×" for time in times)])
    title = f"Synthetic data, {len(scores):,} candidates: CPU time over that of the sort"
    print_table(title, ["Rows", "Sort s", *ID_TYPES], rows)


if __name__ == "__main__":
    main()
