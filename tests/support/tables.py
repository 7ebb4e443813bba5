"""These helpers write small frames in a line each, and call the API with them."""

import pandas as pd

from moregin import api


def table(header, *rows):
    return pd.DataFrame(rows, columns=header.split())


TRAIN = table("user item rating", ("u", "a", 5), ("v", "b", 5))
ITEMS = pd.DataFrame(
    {"item": list("abcdefz"), "groups": list("NSNSNSN"), "categories": list("XYXYXYX")}
)


def ratings(**of_item):
    """Return the test ratings of the user `u`."""
    return table("user item rating", *(("u", *pair) for pair in of_item.items()))


def ranked(items):
    """Return a list for the user `u`, from one-letter item ids."""
    return table("user item rank", *(("u", item, at + 1) for at, item in enumerate(items)))


def measured(test, lists, k, train=TRAIN, items=ITEMS, **options):
    found = api.evaluate(train, test, items, lists, k, **options)
    return dict(zip(found["metric"], found["value"], strict=True))


def flags(folder, **frames):
    """Write frames as CSV files, and return the command line's options that name them."""
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return [f"--{name}={folder / name}.csv" for name in frames]
