"""How an experiment was split and measured, in the sentences of a caption."""

from collections.abc import Iterable

from moregin.components import Metric, builtin
from moregin.components.loading import Instance, is_builtin
from moregin.config.experiment import Experiment
from moregin.core.fairness import parse_entries
from moregin.metrics.accuracy import GAINS, NdcgSettings
from moregin.metrics.disparity import ENTRY_ADDRESS
from moregin.report.aims import NAMED_SHARES, column_noun, percent
from moregin.report.names import TARGETS
from moregin.report.wording import listed

TEST_SETS = {
    "user_temporal": "the latest {share} of each user's ratings",
    "global_temporal": "the latest {share} of all ratings",
    "leave_last_out": "each user's latest rating",
    "random": "a random {share} of each user's ratings",
}
COUNTINGS = {
    "first": "Calibration counts only an item's first category.",
    "split": "An item counts in equal parts for its categories.",
}


def split_sentence(experiment: Experiment) -> str:
    """Say which ratings are the test set."""
    if "test" in experiment.inputs.files:
        return "The test set comes with the data."
    share = f"{100 * experiment.split['test_fraction']:g}%"
    method = experiment.split["method"]
    at_random = method != "random" and experiment.split["ties"] == "random"
    ties = ", with equal times in random order" if at_random else ""
    return f"The test set is {TEST_SETS[method].format(share=share)}{ties}."


def gain_sentences(metrics: Iterable[Instance[Metric]]) -> str:
    """State the gain of each nDCG whose name does not."""
    gains = {
        metric.name.partition("@")[0]: settings.gain
        for metric in metrics
        if isinstance(settings := metric.settings, NdcgSettings)
    }
    return " ".join(
        f"The gain of {'nDCG' if name == builtin.ACCURACY else name} is {GAINS[gain]}."
        for name, gain in gains.items()
    )


def condition_sentence(metric: Instance[Metric], experiment: Experiment) -> str:
    """Name the setting that a metric's values depend on, if there is one."""
    if threshold := getattr(metric.settings, "relevant_from", None):
        scope = "" if threshold == experiment.relevant_from else f" for {metric.name}"
        return f"A test rating is relevant from {threshold:g}{scope}."
    if metric.use == ENTRY_ADDRESS:
        return _aim_sentence(experiment, metric.values["entry"])
    if not is_builtin(metric.use):
        return ""  # A user's function sees all of an item's labels, and no targets.
    if "categories" in metric.needs():
        return f"{COUNTINGS[experiment.category_counting]} {_profile_sentence(experiment)}"
    if "groups" in metric.needs():
        target = TARGETS.get(str(experiment.group_targets), TARGETS[""])
        unless = ", unless an aim states another" if experiment.fairness else ""
        return f"A group's target is {target}{unless}."
    return ""


def _aim_sentence(experiment: Experiment, number: int) -> str:
    entry = parse_entries(experiment.fairness)[number]
    bounds = [
        f"{label} {words} {percent(share)}"
        for words, shares in (("at least", entry.at_least), ("at most", entry.at_most))
        for label, share in (shares or {}).items()
    ]
    bounds[NAMED_SHARES:] = [f"{len(bounds) - NAMED_SHARES} more"] * (len(bounds) > NAMED_SHARES)
    target = TARGETS.get(str(entry.exact_targets(experiment.group_targets)), TARGETS[""])
    within = f" within {column_noun(entry.within)}" if entry.within else ""
    asked = listed(bounds) if bounds else f"each {target}"
    return f"The aim for {entry.measure} by {column_noun(entry.attribute)}{within} gives {asked}."


def _profile_sentence(experiment: Experiment) -> str:
    if half_life := experiment.profile_half_life:
        return f"In a user's shares, a rating's weight halves every {half_life:g} ratings back."
    return "A user's shares are those of their whole history."
