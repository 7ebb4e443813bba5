"""This module judges the paper's claims, and ours, from one experiment's results."""

from collections.abc import Callable
from dataclasses import dataclass

from moregin.paper.names import METHODS
from moregin.report.results import Results, Row

LITTLE_LOSS = 0.05  # the most that MOReGIn loses in the paper's own Movies table is 4.6%
ROUNDED_QUOTAS = 0.0001  # about six of the 60,400 items in the Movies lists

Lookup = Callable[[str, str], float]  # a model's value for (re-ranker, metric)


@dataclass(frozen=True)
class Claim:
    """A claim is a statement, and the rule that decides it from the re-rankers that it needs."""

    statement: str
    rule: str
    needs: tuple[str, ...]
    check: Callable[[Lookup], tuple[bool, str]]  # for one model: whether it holds, and the figure


@dataclass(frozen=True)
class Verdict:
    """A verdict is a claim's outcome over all models, with each model's own."""

    claim: Claim
    outcome: str  # holds, fails or not tested
    evidence: str
    models: dict[str, tuple[bool, str]]


def _is_fair(value: Lookup) -> tuple[bool, str]:
    own = value("MOReGIn", "delta_total")
    return round(own, 4) <= ROUNDED_QUOTAS, f"{own:.4f}"


def _is_best_calibrated(value: Lookup) -> tuple[bool, str]:
    own = value("MOReGIn", "delta_genre")
    rival = min(METHODS[:3], key=lambda method: value(method, "delta_genre"))
    return own < value(
        rival, "delta_genre"
    ), f"{own:.3f} against {rival}'s {value(rival, 'delta_genre'):.3f}"


def _keeps(metric: str) -> Callable[[Lookup], tuple[bool, str]]:
    def check(value: Lookup) -> tuple[bool, str]:
        own, original = value("MOReGIn", metric), value("OR", metric)
        return own >= (1 - LITTLE_LOSS) * original, _share(own, original)

    return check


def _joint_is_better(value: Lookup) -> tuple[bool, str]:
    gaps = "delta_total", "delta_genre", "user_miscalibration"
    nearer = all(round(value("Joint", gap), 4) <= round(value("MOReGIn", gap), 4) for gap in gaps)
    own, other = value("Joint", "ndcg"), value("MOReGIn", "ndcg")
    return nearer and own > other, f"{_share(own, other)} of its nDCG" + (
        "" if nearer else ", a larger gap"
    )


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else f"{part:.4f} against 0"


_KEEPS = f"It keeps at least {1 - LITTLE_LOSS:.0%} of OR's."
CLAIMS = (
    Claim(
        "MOReGIn brings ΔTotal to zero",
        f"It prints as at most {ROUNDED_QUOTAS}, since quotas are whole items.",
        ("MOReGIn",),
        _is_fair,
    ),
    Claim(
        "MOReGIn has the lowest ΔGenre of the paper's four",
        "It is below OR's, CL's and PF's.",
        METHODS,
        _is_best_calibrated,
    ),
    Claim(
        "MOReGIn costs little of the paper's nDCG", _KEEPS, ("OR", "MOReGIn"), _keeps("ndcg_list")
    ),
    Claim("MOReGIn costs little of the usual nDCG", _KEEPS, ("OR", "MOReGIn"), _keeps("ndcg")),
    Claim(
        "Ours, not the paper's: Joint beats MOReGIn",
        "Its usual nDCG is higher, and its ΔTotal, ΔGenre and user miscalibration are no larger.",
        ("MOReGIn", "Joint"),
        _joint_is_better,
    ),
)


def verdicts(results: Results) -> list[Verdict]:
    """Judge each claim. It holds if it is true for every model, on the mean over seeds."""
    return [_verdict(claim, results) for claim in CLAIMS]


def _verdict(claim: Claim, results: Results) -> Verdict:
    if missing := [method for method in claim.needs if method not in results.rerankers]:
        return Verdict(claim, "not tested", f"The run lacks {', '.join(missing)}.", {})

    def checked(row: Row, seed: int | None = None) -> tuple[bool, str]:
        if seed is None:
            return claim.check(lambda method, metric: results.mean(row, method, metric))
        return claim.check(lambda method, metric: results.values(row, method, metric)[seed])

    models = {results.label(row): checked(row) for row in results.rows}
    held, n_seeds = sum(holds for holds, _ in models.values()), len(results.seeds)
    evidence = f"True for {held} of {len(models)} models"
    if n_seeds > 1:
        by_seed = [all(checked(row, seed)[0] for row in results.rows) for seed in range(n_seeds)]
        evidence += (
            f"; the same verdict at {by_seed.count(held == len(models))} of {n_seeds} seeds."
        )
    else:
        evidence += ", at one seed."
    return Verdict(claim, "holds" if held == len(models) else "fails", evidence, models)
