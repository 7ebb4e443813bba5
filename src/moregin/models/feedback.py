"""Feedback: what a model sees in place of each training rating."""

from typing import Literal

import numpy as np

from moregin.core.errors import InputError
from moregin.core.types import Array

Feedback = Literal["binary", "log", "rating", "ones"]
# For a model that knows positive items and others, and no degrees between them.
UnaryFeedback = Literal["binary", "ones"]


def feedback_values(ratings: Array, feedback: Feedback) -> Array:
    """Transform ratings. Under `binary` and `log`, one of 0 or less is no like, and becomes 0."""
    if feedback == "rating":
        return ratings
    if feedback == "ones":
        return np.ones_like(ratings)
    if not (ratings > 0).any():
        raise InputError(
            f"no training rating is above 0, so `feedback: {feedback}` leaves nothing to learn "
            "from. With `feedback: ones` in the model's settings, every rating counts as a like"
        )
    likes = np.maximum(ratings, 0)
    return np.log1p(likes) if feedback == "log" else np.sign(likes)
