"""What the tables and figures are called. The Snakefile reads this, so it imports nothing."""

# By metric: the file, and the title.
TABLES = {
    "delta_total": (
        "table1",
        "Table 1. ΔTotal: disparate visibility of the groups (lower is better)",
    ),
    "delta_genre": (
        "table2",
        "Table 2. ΔGenre: miscalibration of the average user (lower is better)",
    ),
    "ndcg_list": (
        "table3",
        "Table 3. The paper's nDCG, against the list's own best order (higher is better)",
    ),
    "ndcg": ("ndcg", "The usual nDCG (higher is better)"),
    "user_miscalibration": ("user_miscalibration", "Miscalibration of each user (lower is better)"),
    "delta_exposure": ("delta_exposure", "Disparate exposure of the groups (lower is better)"),
}
TABLE_FILES = [file for file, _ in TABLES.values()]

SHORT_NAMES = {
    "delta_total": "ΔTotal",
    "delta_genre": "ΔGenre",
    "ndcg_list": "paper's nDCG",
    "ndcg": "usual nDCG",
    "user_miscalibration": "user miscalibration",
    "delta_exposure": "ΔExposure",
}

CAPTIONS = {
    "figure1_representation": "The paper's Figure 1a. Each group's share of the training ratings.",
    "figure1_propensity": (
        "The paper's Figure 1c. Users' propensity for each category, summed over users and "
        "split by the group that the items come from."
    ),
    "figure2_disparity": (
        "The paper's Figure 2a, for every model. A group's share of the lists minus its target; "
        "0 is fair."
    ),
    "figure2_miscalibration": (
        "The paper's Figure 2b, for every model. A category's share of a user's list minus their "
        "propensity, as a mean over users; 0 is calibrated."
    ),
    "trade_off": (
        "Accuracy against each user's miscalibration, at the first seed; up and to the left is "
        "better. The line is Joint as its weight varies. Each panel has its own vertical scale."
    ),
    "miscalibration_spread": (
        "How miscalibration is spread over users: median, middle half, and 5th to 95th percentile."
    ),
    "phases": (
        "The phase in which MOReGIn took its items: 1 meets both quotas, 2 only the group's, "
        "and 3 neither."
    ),
}


def figure_names(rerankers: list[str]) -> list[str]:
    return [name for name in CAPTIONS if name != "phases" or "MOReGIn" in rerankers]


def method_label(reranker: str) -> str:
    return "Joint (ours)" if reranker == "Joint" else reranker
