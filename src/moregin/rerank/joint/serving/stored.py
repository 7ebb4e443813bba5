"""The file of a fitted re-ranker, which docs/serving.md describes."""

import os
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from moregin.core.combinations import Combinations
from moregin.core.constraints import NOTICEABLE, Constraint
from moregin.core.errors import InputError
from moregin.core.types import Array
from moregin.core.user_shares import UserShares
from moregin.files.atomic import PathLike
from moregin.files.store import load_arrays, save_arrays
from moregin.rerank.joint.ledger import Ledger
from moregin.rerank.joint.online import Online
from moregin.rerank.joint.serving.known import Known
from moregin.rerank.joint.variables import Variables

FORMAT, VERSION = "moregin fitted re-ranker", 3
ADVICE = "it should be a file that a fitted re-ranker's `save` wrote"


def save(path: PathLike, online: Online, known: Known) -> None:
    """Write the state atomically. A link's target is written, and the link stays."""
    arrays: dict[str, Array] = {}
    header = {"format": FORMAT, "version": VERSION}
    header |= {"state": _plain(online, arrays), "known": _plain(known, arrays)}
    save_arrays(os.path.realpath(path), arrays, header)


def load(path: PathLike) -> tuple[Online, Known]:
    """Return the state, and what is known of the dataset."""
    arrays, header = load_arrays(path, ADVICE)
    if header.get("format") != FORMAT:
        raise InputError(f"{path}: {ADVICE}")
    if header.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path}: it has format {header.get('version')}, and this moregin reads up to format "
            f"{VERSION}; upgrade moregin"
        )

    def built(kind: type, plain: dict[str, Any], **parts: Any) -> Any:
        named = {name: arrays[key] for name, key in plain["arrays"].items()}
        return kind(**(plain["values"] | named | parts))

    def online(state: dict[str, Any]) -> Any:
        values = state["values"]
        constraints = [
            built(Constraint, stored, labels=built(Combinations, stored["values"]["labels"]))
            for stored in values["constraints"]
        ]
        shares = built(UserShares, values["user_shares"])
        planner = online(values["planner"]) if values.get("planner") else None
        if header["version"] < 3:
            # Fields that version 1 lacks have defaults that are what it did.
            ledger = Ledger.starting_at(arrays[state["arrays"].pop("duals")])
            constraints = _with_concessions(constraints, arrays[state["arrays"].pop("concessions")])
        else:
            ledger = built(Ledger, values["ledger"])
        parts = {"constraints": constraints, "user_shares": shares, "planner": planner}
        return built(Online, state, ledger=ledger, **parts)

    try:
        return online(header["state"]), built(Known, header["known"])
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"{path}: damaged ({error!r}); {ADVICE}") from None


def _with_concessions(constraints: list[Constraint], concessions: Array) -> list[Constraint]:
    """Widen the bounds by the disparities that versions 1 and 2 accepted, where entries conflicted.

    A floor that was waived altogether, since the sample had no item for it, holds again.
    """
    variables, widened = Variables.of(constraints), []
    parts = np.split(concessions, variables.block_offsets[variables.first_block[1:-1]])
    for constraint, part in zip(constraints, parts, strict=False):
        by_group = part.reshape(len(constraint.user_groups) + 1, -1)[:-1]
        if by_group.any() and not constraint.auxiliary:
            low = constraint.low + np.minimum(by_group, 0)
            low = np.where((low < NOTICEABLE) & (constraint.high == 1), constraint.low, low)
            constraint = replace(
                constraint, low=low, high=constraint.high + np.maximum(by_group, 0)
            )
        widened.append(constraint)
    return widened


def _plain(value: Any, arrays: dict[str, Array]) -> Any:
    """Return what JSON can hold of a value, and move its arrays into `arrays`."""
    if isinstance(value, list | tuple):
        return [_plain(part, arrays) for part in value]
    if not is_dataclass(value):
        return value
    plain: dict[str, dict[str, Any]] = {"values": {}, "arrays": {}}
    for name in (field.name for field in fields(value)):
        if isinstance(part := getattr(value, name), np.ndarray):
            plain["arrays"][name] = key = f"{name}.{len(arrays)}"
            arrays[key] = part
        else:
            plain["values"][name] = _plain(part, arrays)
    return plain
