"""This module puts an experiment's protocol into the sentences of a caption."""

from moregin.components import Metric
from moregin.components.loading import Instance, is_builtin
from moregin.pipeline.experiment import Experiment

TEST_SETS = {
    "user_temporal": "the latest {share} of each user's ratings",
    "global_temporal": "the latest {share} of all ratings",
    "leave_last_out": "each user's latest rating",
    "random": "a random {share} of each user's ratings",
}
TARGETS = {
    "training": "its share of the training ratings",
    "catalogue": "its share of the catalogue",
    "equal": "an equal share",
}


def split_of(experiment: Experiment) -> str:
    """Say which ratings are the test set."""
    if "test" in experiment.inputs.files:
        return "The test set comes with the data."
    share = f"{100 * experiment.split['test_fraction']:g}%"
    return f"The test set is {TEST_SETS[experiment.split['method']].format(share=share)}."


def condition_of(metric: Instance[Metric], experiment: Experiment) -> str:
    """Name the setting that a metric's values depend on, if there is one."""
    if threshold := getattr(metric.settings, "relevant_from", None):
        own = f" for {metric.name}" * (threshold != experiment.relevant_from)
        return f"A test rating is relevant from {threshold:g}{own}."
    if not is_builtin(metric.use):
        return ""  # A user's function sees all of an item's labels, and no targets.
    if "categories" in metric.needs() and experiment.category_counting == "first":
        return "Calibration counts only an item's first category."
    if "groups" in metric.needs():
        target = TARGETS.get(str(experiment.group_targets), "a stated share")
        unless = ", unless an entry of fairness is measured" * bool(experiment.fairness)
        return f"A group's target is {target}{unless}."
    return ""
