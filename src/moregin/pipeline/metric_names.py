"""This module resolves the config's names of metrics, which may end in a cut-off."""

from collections.abc import Iterable

from moregin.components import Metric
from moregin.components.cutoffs import at_cutoff, split_cutoff
from moregin.components.loading import Instance
from moregin.errors import KeyedError
from moregin.pipeline.instances import Instances


def metrics_of(instances: Instances, names: Iterable[str], k: int) -> dict[str, Instance[Metric]]:
    """Return the instance of each name. `recall@5` has the settings of `recall`."""
    metrics = {}
    for name in names:
        plain, cutoff = split_cutoff(name)
        if cutoff and cutoff > k:
            cause = f"{name!r} needs lists of {cutoff} items, but k is {k}"
            raise KeyedError(["metrics"], f"{cause}. Raise k, or lower the cut-off")
        metrics[name] = at_cutoff(instances.one_each(Metric, [plain])[plain], cutoff)
    return metrics
