"""This module holds what the paper calls its methods, tables and figures."""

from collections.abc import Container

METHODS = ("OR", "CL", "PF", "MOReGIn")
COMPARED_PAIRS = [("Joint", "MOReGIn")]  # These are tested beside each re-ranker against OR.
METRICS = {
    "delta_total": {
        "file": "table1",
        "title": "Table 1. ΔTotal: disparate visibility of the groups",
    },
    "delta_genre": {
        "file": "table2",
        "title": "Table 2. ΔGenre: miscalibration of the average user",
    },
    "ndcg_list": {
        "file": "table3",
        "title": "Table 3. The paper's nDCG, against the list's own best order",
        "label": "paper's nDCG",
    },
}
TABLE_FILES = {metric: about["file"] for metric, about in METRICS.items()}
CAPTIONS = {
    "phases": (
        "The phase in which MOReGIn took its items: 1 meets both quotas, 2 only the group's, "
        "and 3 neither."
    ),
}


def figures(rerankers: Container[str]) -> list[str]:
    """Name the figures that only the paper's method has."""
    return list(CAPTIONS) if "MOReGIn" in rerankers else []
