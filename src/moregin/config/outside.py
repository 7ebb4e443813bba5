"""Checks of what a dataset's entry takes from other tools: candidates and finished lists."""

from collections.abc import Collection, Mapping
from pathlib import Path

from moregin.components import Reranker, builtin
from moregin.config.layers import Layer
from moregin.core.errors import KeyedError, quoted, unknown

Candidates = Mapping[str, Mapping[str, str | None]]  # Paths, by model and then by split.


def files_for(split: str, files: Candidates) -> dict[str, str]:
    """Return the file of each outside model that has one for the `test` or `validation` split."""
    return {name: path for name, by_split in files.items() if (path := by_split[split])}


def check_candidates(files: Candidates, models: list[str], layers: list[Layer]) -> None:
    """Refuse an outside model whose name is taken, or whose file is missing."""
    for name, by_split in files.items():
        at = _place("candidates", name, layers)
        if name in models or name in builtin.PAPER_MODELS:
            raise KeyedError(at, "another model has this name")
        for path in filter(None, by_split.values()):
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


def refuse_tuning(files: Candidates, tuned: Collection[str], layers: list[Layer]) -> None:
    """Refuse a re-ranker's grid beside an outside model that has no validation candidates."""
    lacking = [name for name, by_split in files.items() if not by_split["validation"]]
    if lacking and tuned:
        cause = (
            f"{quoted(tuned)} cannot be tuned for {quoted(lacking)}, which has no candidates for the "
            "validation split. Give them, as in `{validation: PATH, test: PATH}`, or give this "
            "dataset single values under `settings`"
        )
        raise KeyedError(_place("candidates", lacking[0], layers), cause)


def _place(key: str, name: str, layers: list[Layer]) -> list[str]:
    return next([*at, key, name] for at, layer in reversed(layers) if name in layer.get(key, {}))


def _require(path: str, place: list[str]) -> None:
    if not Path(path).exists():
        raise KeyedError(place, f"no such file: {path}")
