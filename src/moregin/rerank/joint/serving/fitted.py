"""From one request's ids and scores to a list of ids."""

import logging
import re
import threading
from collections.abc import Hashable, Iterable
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from moregin.core import limits
from moregin.core.calls import known_keywords, path_text
from moregin.core.errors import InputError, quoted
from moregin.core.types import Array, Lists
from moregin.datasets.scores import LARGEST_SCORE, is_padding
from moregin.files.atomic import PathLike
from moregin.rerank.joint.online import SHARE_COLUMNS, Online
from moregin.rerank.joint.serving import stored
from moregin.rerank.joint.serving.known import Known

log = logging.getLogger(__name__)

Id = TypeVar("Id", bound=Hashable)


class Fitted:
    """A fitted re-ranker makes one list at a time. `api.fit` and `api.load` return one.

    Threads may share it, and then take turns. Each process has its own dual variables.
    """

    def __init__(self, online: Online, known: Known) -> None:
        self._online, self._known = online, known
        self._user_codes, self._item_codes = _codes_by_id(known.users), _codes_by_id(known.items)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        # A lock cannot be copied, or sent to another process.
        return Fitted, (self._online, self._known)

    @known_keywords()
    def rerank(
        self,
        user: Hashable,
        items: Iterable[Id],
        scores: Iterable[float],
        history: Iterable[Hashable] | None = None,
    ) -> list[Id]:
        """Return those of `items` that make one user's list, in order, and adjust the dual variables.

        Args:
            user: A user whom `fit` saw, or a new one who has a `history`.
            items: The user's candidates, in any order. Any that the catalogue lacks, or
                that the user rated in training, are dropped with a warning.
            scores: Their scores. Equal scores keep the order of `items`.
            history: The items that the user has rated, oldest first. They give the user's category
                shares in this call, and are never recommended. If there are none, a new user gets
                the average user's shares.
        """
        if user is None or not isinstance(user, Hashable) or isinstance(user, tuple):
            raise InputError(f"user: one id is needed, not {user!r:.60}")
        if pd.isna(user) is True:
            raise InputError(f"user: the id is missing ({user!r})")
        code = self._user_codes.get(user, _code_by_text(self._user_codes, user))
        if code < 0 and history is None and self._online.calibrates:
            raise InputError(
                f"user {user!r} is new, and needs a `history`; [] gives the average user's shares"
            )
        rated = None
        if history is not None:
            rated = self._coded(user, "history", _as_list(user, "history", history))
            rated = np.array([*dict.fromkeys(rated[rated >= 0].tolist())], np.int32)
        ids = _as_list(user, "items", items)
        candidates, origins = self._candidates(user, code, ids, scores, rated)
        if not len(candidates.items):
            return []
        with self._lock:
            who = len(self._known.users) if code < 0 else code
            positions = self._online.rerank(who, candidates, rated)
        return [ids[at] for at in origins[positions].tolist()]

    @known_keywords()
    def save(self, path: PathLike) -> None:
        """Write the whole state to a file, which is replaced only once it is complete."""
        with self._lock:
            stored.save(path_text("path", path), self._online, self._known)

    def shares(self) -> pd.DataFrame:
        """Return the shares of all lists served so far, beside their bounds.

        There is a row for each `entry`, group of `users` and `label`, with its `share`, its bounds
        `at_least` and `at_most`, and the count that the share is `out_of`.
        """
        with self._lock:
            return pd.DataFrame(self._online.shares(), columns=SHARE_COLUMNS)

    def _candidates(
        self, user: Any, code: int, ids: list[Any], scores: Any, rated: Array | None
    ) -> tuple[Lists, Array]:
        """Return the usable candidates in descending order of score, and their places in `ids`."""
        if len(ids) > limits.TOP_N:
            raise InputError(
                f"user {user!r}: {len(ids):,} items is above the limit of {limits.TOP_N:,}"
            )
        try:
            values = np.asarray(scores if hasattr(scores, "__len__") else list(scores), np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"user {user!r}: `scores` should be numbers: {error}") from None
        if values.shape != (len(ids),):
            raise InputError(
                f"user {user!r}: there are {len(ids):,} items, but `scores` has the shape {values.shape}"
            )
        origins = np.flatnonzero(~is_padding(values))
        if len(origins) < len(ids):
            ids, values = [ids[at] for at in origins], values[origins]
        if not (finite := np.abs(values) <= LARGEST_SCORE).all():
            at = int(finite.argmin())
            raise InputError(f"user {user!r}: item {ids[at]!r} has the score {values[at]}")
        items = self._coded(user, "items", ids)
        usable = items >= 0 if rated is None else (items >= 0) & ~np.isin(items, rated)
        items, values, origins = items[usable], values[usable], origins[usable]
        ordered = np.sort(items)
        if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
            raise InputError(f"user {user!r} has item {self._known.items[repeated[0]]!r} twice")
        if code >= 0 and len(seen := self._known.rated_among(code, ordered)):
            log.warning(
                f"user {user!r}: dropped {len(seen):,} of `items` that they rated in training"
            )
            unseen = ~np.isin(items, seen)
            items, values, origins = items[unseen], values[unseen], origins[unseen]
        order = np.argsort(-values, kind="stable")
        return Lists(np.array([0, len(order)]), items[order], values[order]), origins[order]

    def _coded(self, user: Any, name: str, ids: list[Any]) -> Array:
        """Return the items' codes, with -1 and a warning for those that the catalogue lacks."""
        try:
            codes = np.fromiter(map(self._item_codes.get, ids, repeat(-1)), np.int32, len(ids))
        except TypeError:
            raise InputError(f"user {user!r}: `{name}` should be a flat sequence of ids") from None
        if len(unknown := np.flatnonzero(codes < 0)):
            codes[unknown] = [_code_by_text(self._item_codes, ids[at]) for at in unknown]
        if len(unknown := unknown[codes[unknown] < 0]):
            log.warning(
                f"user {user!r}: dropped {len(unknown):,} of `{name}` that are not in the catalogue: "
                f"{quoted([ids[at] for at in unknown], 3)}"
            )
        return codes


@known_keywords()
def load(path: PathLike) -> Fitted:
    """Read a fitted re-ranker from the file that its `save` wrote."""
    return Fitted(*stored.load(path_text("path", path)))


def _codes_by_id(ids: list[str]) -> dict[Hashable, int]:
    """Map each id to its code. An id that is the usual text of a number is found by that too."""
    codes: dict[Hashable, int] = {name: code for code, name in enumerate(ids)}
    numbers = (name for name in ids if len(name) < 21 and name.removeprefix("-").isdecimal())
    return codes | {int(name): codes[name] for name in numbers if str(int(name)) == name}


def _code_by_text(codes: dict[Hashable, int], name: object) -> int:
    """Find an id of any type, such as a UUID or "7.0", by its spelling in a table. -1 is none."""
    text = str(name).strip()
    return codes.get(text, codes.get(re.sub(r"^(-?\d+)\.0+$", r"\1", text), -1))


def _as_list(user: Any, name: str, ids: Any) -> list[Any]:
    if isinstance(ids, str) or not isinstance(ids, Iterable) or hasattr(ids, "columns"):
        raise InputError(f"user {user!r}: `{name}` should be a flat sequence of ids")
    return ids.tolist() if hasattr(ids, "tolist") else list(ids)
