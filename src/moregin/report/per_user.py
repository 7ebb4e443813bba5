"""Per-user metrics, and the paired tests made on them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow.parquet

from moregin.core import Array
from moregin.metrics.evaluation import PER_USER_METRICS
from moregin.metrics.significance import holm, paired_t_test
from moregin.report.results import Results, Row

TEST_COLUMNS = [
    "dataset",
    "engine",
    "model",
    "reranker",
    "against",
    "metric",
    "users",
    "difference",
    "low",
    "high",
    "p",
    "p_holm",
    "title",
]


def per_user_values(results: Results, row: Row) -> dict[str, dict[str, Array]]:
    """By re-ranker and metric: a seeds x users block."""
    values: dict[str, dict[str, Array]] = defaultdict(dict)
    files = [
        pyarrow.parquet.ParquetFile(run["per_user"]).read(columns=list(PER_USER_METRICS))
        for run in results.runs[row]
    ]
    for metric in PER_USER_METRICS:
        block = np.array([file[metric].to_numpy() for file in files])
        for reranker, part in zip(
            results.rerankers, np.hsplit(block, len(results.rerankers)), strict=True
        ):
            values[reranker][metric] = part
    return values


def paired_tests(results: Results) -> list[dict[str, Any]]:
    """On each user's mean over seeds. All of one dataset's tests are one family for Holm."""
    methods = results.rerankers
    wanted = [(method, "OR") for method in methods if method != "OR"] + [("Joint", "MOReGIn")]
    pairs = [pair for pair in wanted if set(pair) <= set(methods)]
    tests: list[dict[str, Any]] = []
    for row in results.runs:
        values = per_user_values(results, row)
        for metric in PER_USER_METRICS:
            for one, other in pairs:
                test = paired_t_test(
                    *(values[method][metric].mean(axis=0) for method in (one, other))
                )
                about = {"dataset": results.name, "title": results.title, **row._asdict()}
                tests.append(
                    about | {"reranker": one, "against": other, "metric": metric, **asdict(test)}
                )
    corrected = holm([test["p"] for test in tests])
    return [test | {"p_holm": p} for test, p in zip(tests, corrected, strict=True)]


def as_rows(tests: Sequence[dict[str, Any]]) -> list[list[Any]]:
    return [[test[column] for column in TEST_COLUMNS] for test in tests]
