"""The paper's claims and ours, judged from one experiment's results."""

from collections.abc import Callable
from dataclasses import dataclass, field

from moregin.paper.names import METHODS
from moregin.report.results import Results, Row
from moregin.report.wording import how_many, listed

LITTLE_LOSS = 0.05  # the most that MOReGIn loses in the paper's own Movies table is 4.6%
ROUNDED_QUOTAS = 0.0001  # about six of the 60,400 items in the Movies lists
HOLDS, FAILS, NOT_TESTED = "holds", "fails", "not tested"

Lookup = Callable[[str, str], float]  # a model's value for (re-ranker, metric)


@dataclass(frozen=True)
class Claim:
    """A statement, and the rule that decides it from the re-rankers that it needs.

    Attributes:
        check: Whether the claim holds for one model, and the figure.
        plainly: The claim is that MOReGIn does this, if the claim is the paper's.
        on_accuracy: A model that ranks no better than chance can neither support nor refute it.
        metric: The one that it is about, if the paper has a table of that.
    """

    statement: str
    rule: str
    needs: tuple[str, ...]
    check: Callable[[Lookup], tuple[bool, str]]
    plainly: str = ""
    on_accuracy: bool = False
    metric: str = ""


@dataclass(frozen=True)
class Verdict:
    """A claim's outcome over all models, with each model's own, even if not counted."""

    claim: Claim
    outcome: str  # holds, fails or not tested
    evidence: str
    models: dict[str, tuple[bool, str]]
    uncounted: dict[str, tuple[bool, str]] = field(default_factory=dict)

    @property
    def held(self) -> int:
        """The number of counted models for which the claim is true."""
        return sum(holds for holds, _ in self.models.values())

    @property
    def true_for(self) -> str:
        """That number, in words."""
        return how_many(self.held, len(self.models))


def _is_fair(value: Lookup) -> tuple[bool, str]:
    disparity = value("MOReGIn", "delta_total")
    return round(disparity, 4) <= ROUNDED_QUOTAS, f"{disparity:.4f}"


def _is_best_calibrated(value: Lookup) -> tuple[bool, str]:
    moregin = value("MOReGIn", "delta_genre")
    rival = min(METHODS[:3], key=lambda method: value(method, "delta_genre"))
    best_other = value(rival, "delta_genre")
    return moregin < best_other, f"{moregin:.3f} against {rival}'s {best_other:.3f}"


def _keeps(metric: str) -> Callable[[Lookup], tuple[bool, str]]:
    def check(value: Lookup) -> tuple[bool, str]:
        moregin, original = value("MOReGIn", metric), value("OR", metric)
        return moregin >= (1 - LITTLE_LOSS) * original, _share(moregin, original)

    return check


def _joint_is_better(value: Lookup) -> tuple[bool, str]:
    gaps = "delta_total", "delta_genre", "user_miscalibration"
    nearer = all(round(value("Joint", gap), 4) <= round(value("MOReGIn", gap), 4) for gap in gaps)
    joint, moregin = value("Joint", "ndcg"), value("MOReGIn", "ndcg")
    figure = f"{_share(joint, moregin)} of MOReGIn's nDCG"
    return nearer and joint > moregin, figure if nearer else f"{figure}, a larger gap"


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else f"{part:.4f} against 0"


_KEEPS = f"It keeps at least {1 - LITTLE_LOSS:.0%} of OR's."
FAIR = Claim(
    "MOReGIn brings ΔTotal to zero",
    f"It prints as at most {ROUNDED_QUOTAS}, which on MovieLens-1M is the rounding of quotas to "
    "whole items. On less data, rounding alone can pass that.",
    ("MOReGIn",),
    _is_fair,
    "gives each group of providers its share of the lists",
    metric="delta_total",
)
CALIBRATED = Claim(
    "MOReGIn has the lowest ΔGenre of the paper's four",
    "It is below OR's, CL's and PF's.",
    METHODS,
    _is_best_calibrated,
    "matches the average user's genres better than the paper's other methods",
    metric="delta_genre",
)
CHEAP = Claim(
    "MOReGIn costs little of the paper's nDCG",
    _KEEPS,
    ("OR", "MOReGIn"),
    _keeps("ndcg_list"),
    "loses little accuracy by the paper's own measure",
    on_accuracy=True,
    metric="ndcg_list",
)
USUALLY_CHEAP = Claim(
    "MOReGIn costs little of the usual nDCG",
    _KEEPS,
    ("OR", "MOReGIn"),
    _keeps("ndcg"),
    on_accuracy=True,
)
BEATEN = Claim(
    "Joint beats MOReGIn",
    "Its usual nDCG is higher, and its ΔTotal, ΔGenre and user miscalibration are no larger.",
    ("MOReGIn", "Joint"),
    _joint_is_better,
    on_accuracy=True,
)
CLAIMS = FAIR, CALIBRATED, CHEAP, USUALLY_CHEAP, BEATEN


def are_judged(results: Results) -> bool:
    """Tell whether the report judges the claims: only on the paper's data, and never on a replay."""
    return results.paper["concerned"] and not results.replay


def verdicts(results: Results) -> list[Verdict]:
    """Judge each claim. It holds if it is true for every counted model, on the mean over seeds."""
    return [verdict_on(claim, results) for claim in CLAIMS]


def broken_in_replay(results: Results) -> dict[str, str]:
    """Say, by metric, where a replay's own numbers break a claim of the paper."""
    broken = {}
    for verdict in verdicts(results) if results.replay else ():
        if verdict.claim.plainly and verdict.outcome == FAILS:
            where = (
                f"{model} ({by})" for model, (holds, by) in verdict.models.items() if not holds
            )
            broken[verdict.claim.metric] = (
                f"The claim that {verdict.claim.statement} is false here for {listed(where)}. "
                f"The rule: {verdict.claim.rule.partition('. ')[0].rstrip('.')}."
            )
    return broken


def verdict_on(claim: Claim, results: Results) -> Verdict:
    """Judge one claim."""
    if missing := [method for method in claim.needs if method not in results.rerankers]:
        return Verdict(claim, NOT_TESTED, f"The run lacks {', '.join(missing)}.", {})

    def checked(row: Row, seed: int | None = None) -> tuple[bool, str]:
        if seed is None:
            return claim.check(lambda method, metric: results.mean(row, method, metric))
        return claim.check(lambda method, metric: results.values(row, method, metric)[seed])

    left_out = results.like_chance if claim.on_accuracy else []
    rows = [row for row in results.rows if row not in left_out]
    if not rows:
        return Verdict(claim, NOT_TESTED, "No model ranks better than chance.", {})
    models, uncounted = (
        {results.label(row): checked(row) for row in part} for part in (rows, left_out)
    )
    held, n_seeds = sum(holds for holds, _ in models.values()), len(results.seeds)
    evidence = f"True for {how_many(held, len(rows))}"
    if n_seeds > 1:
        by_seed = [all(checked(row, seed)[0] for row in rows) for seed in range(n_seeds)]
        evidence += f"; the same verdict at {by_seed.count(held == len(rows))} of {n_seeds} seeds."
    else:
        evidence += ", at one seed."
    return Verdict(claim, HOLDS if held == len(rows) else FAILS, evidence, models, uncounted)
