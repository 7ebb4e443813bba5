"""The dual variables with which a fitted Joint enters service.

Where the sample cannot meet a bound, the batch search leaves dual variables that are huge and far
from balanced. Served lists would pay for that, so the sample itself is served until they settle.
"""

from dataclasses import replace

import numpy as np

from moregin.core.errors import without_warnings
from moregin.core.types import Lists
from moregin.rerank.joint.ledger import Ledger
from moregin.rerank.joint.online import Online

SETTLING_LISTS = 2000


def settled(online: Online, sample: Lists) -> Online:
    """Return `online` ready for service. It holds the sample's dual variables, and is used up."""
    ordinary = online.objective.beyond_any_swap
    parts = [online, online.planner] if online.planner else [online]
    sizes = (np.abs(part.ledger.fitted[part.limits.pinned == 0]) for part in parts)
    if any((size >= ordinary).any() for size in sizes):
        for part in parts:
            part.ledger = Ledger.starting_at(part.ledger.duals.clip(-ordinary, ordinary))
        users = np.random.default_rng(0).permutation(np.flatnonzero(sample.lengths))
        with without_warnings():
            for user in np.resize(users, SETTLING_LISTS):
                own, offsets = slice(*sample.offsets[user : user + 2]), [0, sample.lengths[user]]
                online.rerank(user, Lists(np.array(offsets), sample.items[own], sample.scores[own]))
    return _restarted(online)


def _restarted(online: Online) -> Online:
    # A label that the sample could not supply has no price yet, however hard it was sought.
    counts, least, _ = online.ledger.served
    ledger = Ledger.starting_at(np.where((counts == 0) & (least > 0), 0, online.ledger.duals))
    return replace(online, ledger=ledger, planner=online.planner and _restarted(online.planner))
