"""Each user's values of the metrics, and paired tests on them."""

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
    """Test each user's mean over seeds. The tests of one experiment's table are Holm's family."""
    from moregin.metrics.significance import holm, paired_t_test  # Figures need no SciPy.

    results = results.tabled()
    tests: list[dict[str, Any]] = []
    for row in results.rows:
        for metric in results.metrics:
            values = per_user_values(results, row, metric)
            for name, other in (pair for pair in results.pairs if values.keys() >= {*pair}):
                means = values[name].mean(axis=0), values[other].mean(axis=0)
                if not np.isnan(means[0] - means[1]).all():
                    about = {"dataset": results.name, "title": results.title, **row._asdict()}
                    about |= {"reranker": name, "against": other, "metric": metric}
                    tests.append(about | asdict(paired_t_test(*means)))
    corrected = holm([test["p"] for test in tests])
    return [test | {"p_holm": p} for test, p in zip(tests, corrected, strict=True)]


def as_rows(tests: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    """Lay tests out under `TEST_COLUMNS`."""
    return [[test[column] for column in TEST_COLUMNS] for test in tests]
