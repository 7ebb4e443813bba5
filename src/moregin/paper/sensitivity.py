"""Which of the paper's claims survive the variants of an experiment."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from moregin.paper.claims import CLAIMS, verdicts
from moregin.paper.names import METRICS
from moregin.report.results import MISSING, Results
from moregin.report.tables import metric_table
from moregin.report.text_tables import TextTable

# The column of the variant is called `reading`, and programs rely on that.
COLUMNS = ["dataset", "reading", "engine", "model", "reranker", "metric", "value", "title"]


def sensitivity(experiments: Sequence[Results]) -> tuple[list[TextTable], list[list[Any]]]:
    """Return each dataset's claims and each variant's tables, and every value as a row."""
    by_dataset: dict[str, dict[str, Results]] = {}
    for results in experiments:
        dataset, _, variant = results.name.partition("/sensitivity/")
        by_dataset.setdefault(dataset, {})[variant or "as configured"] = results
    tables, rows = [_claims_table(variants) for variants in by_dataset.values()], []
    for dataset, variants in by_dataset.items():
        for variant, results in variants.items():
            titled = replace(results, title=f"{results.title}, {variant}")
            tables += [
                metric_table(titled, metric)
                for metric in dict.fromkeys([*METRICS, results.accuracy])
            ]
            rows += [
                [dataset, variant, engine, model, reranker, metric, value, results.title]
                for _, engine, model, reranker, _, metric, value in results.table
            ]
    return tables, rows


def _claims_table(variants: dict[str, Results]) -> TextTable:
    found = [verdicts(results) for results in variants.values()]
    rows = []
    for claim, *under_each in zip(CLAIMS, *found, strict=True):
        cells = [f"{each.outcome} ({each.held}/{len(each.models)})" for each in under_each]
        same = len({verdict.outcome for verdict in under_each}) == 1
        survives = "yes" if same else "no"
        tested = any(verdict.models for verdict in under_each)
        rows.append([claim.statement, *cells, survives if tested else MISSING])
    first = next(iter(variants.values()))
    note = f"{first.method_note()} In brackets: the models for which the claim is true."
    header = ["Claim", *variants, "Verdict survives"]
    return TextTable(
        f"{first.title}: the claims under each variant", note, header, rows, len(header)
    )
