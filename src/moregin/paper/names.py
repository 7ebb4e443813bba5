"""What the paper calls its methods, tables and figures."""

from collections.abc import Container

METHODS = ("OR", "CL", "PF", "MOReGIn")
MODELS = ("ItemKNN", "UserKNN", "BPRMF", "SVDpp", "NeuMF")  # Their defaults are those for Movies.
COMPARED_PAIRS = [("Joint", "MOReGIn")]  # tested beside each re-ranker against OR.
COLOURED = (*METHODS, "Joint", "PMMF", "FAIR", "xQuAD", "LeapRec")  # in the order of the colours
METRICS = {
    "delta_total": {
        "file": "table1",
        "number": "Table 1. ",
        "title": "ΔTotal: disparate visibility of the groups",
    },
    "delta_genre": {
        "file": "table2",
        "number": "Table 2. ",
        "title": "ΔGenre: miscalibration of the average user",
    },
    "ndcg": {"file": "ndcg", "title": "The usual nDCG", "label": "usual nDCG"},
    "ndcg_list": {
        "file": "table3",
        "number": "Table 3. ",
        "title": "The paper's nDCG, against the list's own best order",
        "label": "paper's nDCG",
        "meaning": (
            "The measure of Gómez and others (2024). It judges only the order of a list's hits, and "
            "is blind to relevant items that it misses."
        ),
    },
}
MEANINGS = {
    "OR": "The model's own list, not re-ranked.",
    "CL": "Calibrates each list to its user's categories (Steck, 2018).",
    "PF": "Swaps items until each group has its share of all lists (Gómez and others, 2022).",
    "MOReGIn": "Fills quotas for groups and categories together (Gómez and others, 2024).",
    "Joint": "This project's optimiser, which seeks the best-scored lists that are fair and calibrated.",
    "PMMF": "Serves users in turn, and favours the groups that lag (Xu and others, 2023).",
    "FAIR": "Puts enough protected items in every prefix of a list (Zehlike and others, 2017).",
    "xQuAD": "Adds the classes of items that a list lacks (Abdollahpouri and others, 2019).",
    "LeapRec": "Calibrates each list, and leaves its top to the scores (Jeon and others, 2024).",
    "delta_total": "How far the groups' shares of all lists are from their targets, summed. 0 is fair.",
    "delta_exposure": "Like ΔTotal, but an item counts for more the higher it ranks.",
    "delta_genre": "Miscalibration of the average user. Users are averaged first, so one user's error can cancel another's.",
    "user_miscalibration": (
        "How far a list's categories are from those that its user rated: 0 is a match, 2 no overlap."
    ),
    "ndcg": "Rewards a list for holding the user's relevant test items, and for ranking them high.",
    "ndcg_list": "Judges only the order of a list's hits, and is blind to relevant items that it misses.",
}
CAPTIONS = {
    "phases": (
        "The quotas that MOReGIn's items met when it took them: first the group's and the user's, "
        "then only the group's, and last neither."
    ),
}


def described(metric: str, has_printed_cells: bool) -> dict[str, str]:
    """Return the paper's words for a metric. Only a table with the printed cells bears their number."""
    about = dict(METRICS.get(metric, {}))
    if (number := about.pop("number", "")) and has_printed_cells:
        about |= {"number": number, "title": number + about["title"]}
    return about


def figures(rerankers: Container[str]) -> list[str]:
    """Name the figures that only the paper's method has."""
    return list(CAPTIONS) if "MOReGIn" in rerankers else []
