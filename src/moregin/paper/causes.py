"""Why one of our cells differs from the printed one. docs/findings.md has more."""

from moregin.elliot import SAMPLING_SEED
from moregin.report.results import Results, Row

UNEXPLAINED = "unexplained"
NO_CAUSE = f"{UNEXPLAINED}: We know no cause for this cell's difference from the printed one."
OF_RERANKERS = {
    "CL": (
        f"{UNEXPLAINED}: Our CL follows Steck's definition, on raw scores. The paper's CL cells lie "
        "much nearer to those of the lists before re-ranking, and we do not know why."
    ),
    "PF": (
        "another order of swaps: The paper's PF seems to have made its swaps in another order than "
        "ours (inferred). It also seems to have taken each movie's continents from the previous row "
        "of the authors' table, which the replay repeats."
    ),
    "MOReGIn": (
        f"{UNEXPLAINED}: The paper's pseudocode for MOReGIn leaves lists unfilled, so we had to "
        "complete it. No version that we tried gives the printed ΔGenre and nDCG."
    ),
}
TIES = (
    "tied scores: Many of UserKNN's candidates score 0, and its cells move with the order of such "
    "ties."
)
ROUNDING = "rounding: SVDpp trains in single precision, so its cells vary a little by processor."
NO_NEGATIVES = (
    "no negative samples: The paper's NeuMF seems to have been trained without negative samples "
    "(inferred). Ours in the replay is too. All its scores then lie within rounding of 1, so the "
    "last bit of each decides the lists."
)
NEUMF_DISPARITY = (
    f"{UNEXPLAINED}: Our NeuMF does not give the printed ΔTotal, even when trained without negative "
    "samples, as the paper's seems to have been."
)
# For a run that follows the paper's text, and does not replay the authors' run.
BEST_EPOCH = (
    "best epoch: The paper prints BPRMF and SVDpp at their best epochs on the test set, and we use "
    "the last epoch."
)
NOT_REPLAYED = {
    "BPRMF": BEST_EPOCH,
    "SVDpp": BEST_EPOCH,
    "NeuMF": (
        "negative samples: Our NeuMF draws negative samples, and the paper's seems to have had none "
        "(inferred)."
    ),
    "PF": (
        "shifted continents: The paper's PF seems to have taken each movie's continents from the "
        "previous row of the authors' table, and ours takes the movie's own (inferred)."
    ),
}
SEEDED = ("BPRMF", "SVDpp", "NeuMF")


def difference_cause(results: Results, row: Row, reranker: str, metric: str) -> str:
    """Return a few words, then a colon and sentences that need no other text."""
    model, paper = row.model, results.paper
    if departures := [text for name, text in paper["departures"] if name in ("", model, reranker)]:
        return f"another experiment: Here {'; '.join(departures)}, unlike in the paper."
    if paper["cells"] != "movies":
        return NO_CAUSE
    if model in SEEDED and results.seeds != [str(SAMPLING_SEED)]:
        return f"other seeds: The paper's row for {model} is one run at seed {SAMPLING_SEED}, and ours has other seeds."
    if not results.replay and (known := NOT_REPLAYED.get(model) or NOT_REPLAYED.get(reranker)):
        return known
    if model == "NeuMF" and reranker != "CL":
        inherited = metric == "delta_total" and reranker != "MOReGIn"
        return NEUMF_DISPARITY if inherited else NO_NEGATIVES
    return OF_RERANKERS.get(reranker) or {"UserKNN": TIES, "SVDpp": ROUNDING}.get(model, NO_CAUSE)
