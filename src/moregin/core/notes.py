"""Warnings as they are kept with a result: each with its effect, and without users' ids."""

import logging

# By each warning's text, its *effect*: the share of the ratings, users, lists or aim that it concerns.
Notes = dict[str, float]

UNKNOWN = 0.05  # The effect of a warning that counts nothing, such as a suspicion.
WHOLE, NONE = 1.0, 0.0


def warn(log: logging.Logger, text: str, effect: float, user_ids: str = "") -> None:
    """Log a warning with its effect. `user_ids` follows it in the log, and stays out of the report."""
    log.warning(text + user_ids, extra={"note": text, "effect": float(effect)})


class Collector(logging.Handler):
    """Gathers the warnings that are logged."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notes: Notes = {}

    def emit(self, record: logging.LogRecord) -> None:
        """Keep one warning."""
        text = getattr(record, "note", record.getMessage())
        self.notes[text] = getattr(record, "effect", UNKNOWN)
