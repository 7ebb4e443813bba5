"""Why one of our cells differs from the printed one. docs/findings.md has more."""

from moregin.elliot import SAMPLING_SEED
from moregin.report.results import Results, Row

UNEXPLAINED = "unexplained"
OF_RERANKERS = {
    "CL": (
        f"{UNEXPLAINED}: CL here follows Steck's definition on raw scores. The paper's CL changes the "
        "lists much less."
    ),
    "PF": (
        "another procedure: The paper's PF seems to have read each item's continents from the row "
        "before, as this one does, but to have made its swaps in another order (inferred)."
    ),
    "MOReGIn": (
        f"{UNEXPLAINED}: The paper's pseudocode cannot fill the lists as printed. This one gives its "
        "ΔTotal, but not its ΔGenre or nDCG."
    ),
}
TIES = (
    "tied scores: Many of UserKNN's candidates score 0, and its cells move with the order of such "
    "ties (shown)."
)
ROUNDING = "rounding: SVDpp trains in single precision, and varies a little by processor."
NO_NEGATIVES = (
    "no negatives: NeuMF seems to have been trained without negative samples (inferred). Its scores "
    "then lie within rounding of 1, and the last bit of each decides the lists."
)
NEUMF_DISPARITY = (
    f"{UNEXPLAINED}: Training NeuMF without negative samples does not give this ΔTotal."
)
# For a run that follows the paper's text, and does not replay the authors' run.
BEST_EPOCH = (
    "best epoch: The paper's row is the best epoch on the test set, and this one the last (shown)."
)
NOT_REPLAYED = {
    "BPRMF": BEST_EPOCH,
    "SVDpp": BEST_EPOCH,
    "NeuMF": "negatives: NeuMF here draws negative samples, and the paper's seems to have had none (inferred).",
    "PF": (
        "row before: PF here removes the disparity. The paper's PF seems to have read each item's "
        "continents from the row before (inferred)."
    ),
}
SEEDED = ("BPRMF", "SVDpp", "NeuMF")


def difference_cause(results: Results, row: Row, reranker: str, metric: str) -> str:
    """Return a few words, then a colon and a sentence; or only "unexplained"."""
    model, paper = row.model, results.paper
    if departures := [text for name, text in paper["departures"] if name in ("", model, reranker)]:
        return f"another experiment: Here {'; '.join(departures)}."
    if paper["cells"] != "movies":
        return UNEXPLAINED
    if model in SEEDED and results.seeds != [str(SAMPLING_SEED)]:
        return f"other seeds: The paper's row is one run at seed {SAMPLING_SEED}."
    if not results.replay and (known := NOT_REPLAYED.get(model) or NOT_REPLAYED.get(reranker)):
        return known
    if model == "NeuMF" and reranker != "CL":
        inherited = metric == "delta_total" and reranker != "MOReGIn"
        return NEUMF_DISPARITY if inherited else NO_NEGATIVES
    return OF_RERANKERS.get(reranker) or {"UserKNN": TIES, "SVDpp": ROUNDING}.get(
        model, UNEXPLAINED
    )
