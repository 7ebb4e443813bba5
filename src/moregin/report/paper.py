"""The paper's printed cells, and how ours compare."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from moregin.report.results import Results, Row

NEAR_SHARE, NEAR_DEVIATIONS = 0.1, 2
RULE = (
    "A cell is exact if it prints the same four decimals; near if it is within "
    f"{NEAR_SHARE:.0%} of the printed value, or within {NEAR_DEVIATIONS} standard deviations of "
    "our seeds; and otherwise it differs."
)
PAPER_METHODS = ("OR", "CL", "PF", "MOReGIn")

# Found on Movies, by running Elliot 0.3.1. docs/method.md has more.
KNOWN_CAUSES = {
    "UserKNN": "Many candidates tie at a score of 0, and the cells move with the order of the ties.",
    "BPRMF": "It is trained from a random start, and the paper gives one run and no seed.",
    "NeuMF": (
        "The paper does not say how many negatives it drew, and its layer setting does not exist "
        "in Elliot 0.3.1. With one negative for each rating the model ranks far better than printed."
    ),
    "SVDpp": (
        "Elliot never applies its regularisers, so it overfits and ranks no better than chance. "
        "Real Elliot 0.3.1 does not give the printed cells either."
    ),
    "CL": (
        "It follows Steck's definition on raw scores. The paper's CL changes the lists much less, "
        "and the paper does not say enough to tell why."
    ),
    "PF": "It runs until the disparity is gone. The paper's PF column hardly differs from OR.",
    "MOReGIn": (
        "It inherits each model's difference, and the paper's pseudocode cannot fill the lists as "
        "printed, so ours is the reading that gives its ΔTotal of zero."
    ),
}


@dataclass(frozen=True)
class Comparison:
    printed: float
    difference: float
    verdict: str


def compare(results: Results, row: Row, reranker: str, metric: str) -> Comparison | None:
    printed = _cells().get((results.paper or "", row.model, reranker, metric))
    if printed is None:
        return None
    ours, spread = results.mean(row, reranker, metric), results.spread(row, reranker, metric)
    if f"{ours:.4f}" == f"{printed:.4f}":
        verdict = "exact"
    else:
        near = abs(ours - printed) <= max(NEAR_SHARE * printed, NEAR_DEVIATIONS * (spread or 0))
        verdict = "near" if near else "differs"
    return Comparison(printed, ours - printed, verdict)


def comparability_note(results: Results) -> str:
    if not results.paper or not results.departures:
        return ""
    return f"This is not the paper's experiment: {'; '.join(results.departures)}."


@cache
def _cells() -> dict[tuple[str, ...], float]:
    with Path(__file__).with_name("paper_tables.csv").open(encoding="utf-8") as file:
        return {tuple(keys): float(value) for *keys, value in list(csv.reader(file))[1:]}
