"""A metric's own cut-off in place of k, as in `recall@5`."""

import re
from dataclasses import replace

from moregin.components.kinds import Metric
from moregin.components.loading import Instance
from moregin.core import limits
from moregin.core.errors import InputError


def split_cutoff(text: str) -> tuple[str, int | None]:
    """Split a name or an address into what comes before its cut-off, and the cut-off, if any."""
    # The path in an address may hold an @ too.
    _, at, digits = text.rpartition(":")[2].partition("@")
    if not at:
        return text, None
    if not re.fullmatch(r"[1-9][0-9]{0,8}", digits) or int(digits) > limits.TOP_N:
        raise InputError(
            f"{text!r}: the cut-off after @ must be a whole number from 1 to {limits.TOP_N:,}"
        )
    return text.removesuffix(at + digits), int(digits)


def at_cutoff(metric: Instance[Metric], cutoff: int | None) -> Instance[Metric]:
    """Return the metric at a cut-off, which its name, its title and its label then show."""
    if cutoff is None:
        return metric
    plain = metric.component
    title = plain.title and f"{plain.title}, at {cutoff}"
    label = plain.label and f"{plain.label}@{cutoff}"
    component = replace(plain, title=title, label=label)
    return replace(metric, name=f"{metric.name}@{cutoff}", component=component, cutoff=cutoff)
