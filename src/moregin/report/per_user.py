"""Each user's values of the metrics, and paired tests on them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow.parquet

from moregin.core.types import Array
from moregin.report.results import Results, Row

TEST_COLUMNS = [
    *("dataset", "engine", "model", "reranker", "against", "metric"),
    *("users", "difference", "low", "high", "p", "p_holm", "title"),
]


def per_user_values(results: Results, row: Row, metric: str) -> dict[str, Array]:
    """Return a seeds x users block for each re-ranker, or none if the metric is not per user."""
    files = [pyarrow.parquet.ParquetFile(run["per_user"]) for run in results.details[row]]
    if not all(metric in file.schema_arrow.names for file in files):
        return {}
    block = np.array([_column(file, metric) for file in files])
    rerankers = results.details[row][0]["rerankers"]
    return dict(zip(rerankers, np.hsplit(block, len(rerankers)), strict=True))


def _column(file: pyarrow.parquet.ParquetFile, name: str) -> Array:
    # Arrow's `to_numpy` would import pandas.
    return np.from_dlpack(file.read([name])[name].combine_chunks())


def paired_tests(results: Results) -> list[dict[str, Any]]:
    """Test every pair of re-rankers, on each user's mean over seeds.

    The tests `in_table` are those that the table of results marks, and are Holm's family. Any other
    is corrected as one of all tests, so looking at it takes nothing from the table.
    """
    from moregin.metrics.significance import holm, paired_t_test  # Figures need no SciPy.

    tabled = results.tabled()
    pairs = {frozenset(pair): pair for pair in results.pairs}
    for first, second in itertools.combinations(results.rerankers, 2):
        ordered = (first, second) if second == results.baseline else (second, first)
        pairs.setdefault(frozenset(ordered), ordered)
    rows, metrics = dict.fromkeys(tabled.rows + results.rows), {**tabled.metrics, **results.metrics}
    tests: list[dict[str, Any]] = []
    for row, metric in itertools.product(rows, metrics):
        values = per_user_values(results, row, metric)
        means = {name: by_seed.mean(axis=0) for name, by_seed in values.items()}
        for pair in (pair for pair in pairs.values() if means.keys() >= {*pair}):
            name, other = pair
            if not np.isnan(means[name] - means[other]).all():
                about = {"dataset": results.name, "title": results.title, **row._asdict()}
                about |= {"reranker": name, "against": other, "metric": metric}
                in_table = row in tabled.rows and metric in tabled.metrics and pair in tabled.pairs
                test = paired_t_test(means[name], means[other])
                tests.append(about | asdict(test) | {"in_table": in_table})
    for family in (tests, [test for test in tests if test["in_table"]]):
        for each, p in zip(family, holm([each["p"] for each in family]), strict=True):
            each["p_holm"] = p
    return tests


def as_rows(tests: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    """Lay tests out under `TEST_COLUMNS`."""
    return [[test[column] for column in TEST_COLUMNS] for test in tests]
