"""This module checks what a dataset's entry takes from other tools: candidates and finished lists."""

from collections.abc import Collection, Mapping
from pathlib import Path

from moregin.components import Reranker, builtin
from moregin.errors import KeyedError, quoted, unknown
from moregin.pipeline.layers import Layer, place_of


def check_candidates(files: Mapping[str, str], models: list[str], layers: list[Layer]) -> None:
    """Refuse an outside model whose name is taken, or whose file is missing."""
    for name, path in files.items():
        at = _place("candidates", name, layers)
        if name in models or name in builtin.PAPER_MODELS:
            raise KeyedError(at, "another model has this name")
        _require(path, at)


def check_lists(
    lists: Mapping[str, Mapping[str, str]],
    models: list[str],
    rerankers: list[str],
    layers: list[Layer],
) -> None:
    """Refuse finished lists whose name is taken, whose model is not run, or whose file is missing."""
    taken = {name.lower() for name in (*rerankers, *builtin.ADDRESSES[Reranker])}
    for name, files in lists.items():
        at = _place("lists", name, layers)
        if name.lower() in taken:
            raise KeyedError(at, "another re-ranker has this name, perhaps a built-in one")
        taken.add(name.lower())
        for model, path in files.items():
            if model not in models:
                cause = unknown("model", model, models)
                raise KeyedError(
                    [*at, model], f"{cause} Lists stand in the row of the model that they re-rank"
                )
            _require(path, [*at, model])


def refuse_tuning(files: Mapping[str, str], tuned: Collection[str], layers: list[Layer]) -> None:
    """Refuse a re-ranker's grid beside outside candidates, which exist for the test split only."""
    if files and tuned:
        cause = (
            f"{quoted(tuned)} cannot be tuned for {quoted(files)}, which has no candidates for the "
            "validation split. Give this dataset single values under `settings`, or make the model "
            "a function of your own"
        )
        raise KeyedError(place_of("candidates", layers), cause)


def _place(key: str, name: str, layers: list[Layer]) -> list[str]:
    return next([*at, key, name] for at, layer in reversed(layers) if name in layer.get(key, {}))


def _require(path: str, place: list[str]) -> None:
    if not Path(path).exists():
        raise KeyedError(place, f"no such file: {path}")
