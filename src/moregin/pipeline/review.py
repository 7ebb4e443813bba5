"""This module compares the results with their seals, and takes away those that are not current."""

import os
import shutil
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from moregin.errors import InputError, quoted
from moregin.files.checksums import cached_checksum
from moregin.pipeline.runs import RESULTS
from moregin.pipeline.seals import is_result, read_seal, seal_file, sealed_paths

OUTDATED = Path("cache/outdated")  # These return to results/ once they are current again.
SET_ASIDE = Path("set-aside")  # These may hold a user's work, and are never touched again.


@dataclass(frozen=True)
class Recipe:
    """These are the fingerprint and the inputs of the job that would make a result now."""

    fingerprint: str
    inputs: list[str]


class Review:
    """A review sorts the files under `results/`. Creating one changes none of them.

    `recipe_of` gives a result's recipe under the present config, or None if no rule makes it.
    The files in `named` are inputs that the config names, so they stay where they are.

    Attributes:
        edited: These differ from what their job wrote.
        unsealed: These have no seal that could vouch for them.
        outdated: These come from other inputs, settings or code, or are no longer configured.
        returning: These lie in `OUTDATED`, and are current again.
        checked: These are all the results and inputs that were looked at.
    """

    def __init__(self, recipe_of: Callable[[str], Recipe | None], named: Iterable[str]) -> None:
        self._recipe_of, self._named = (
            cache(recipe_of),
            set(map(Path, map(os.path.realpath, named))),
        )
        self._seal, self._is_made = cache(read_seal), cache(self._find_if_made)
        self._is_current = cache(self._find_if_current)
        self.edited: list[str] = []
        self.unsealed: list[str] = []
        self.outdated: list[str] = []
        self.returning: list[str] = []
        self._adopted: list[str] = []
        self.checked = {*sealed_paths(), *_results_in(RESULTS)}
        for path in sorted(self.checked):
            self._sort(path)

    def bring_back(self) -> None:
        """Move the results that are current again back to `results/`."""
        for path in self.returning:
            _move(_outdated_copy(path), Path(path))

    def take_away(self, remade: Container[str] = ()) -> list[str]:
        """Empty `results/` of what is not current, and return notes that say where it went.

        An outdated result that this run makes again is deleted. Any other is kept in `OUTDATED`.
        """
        folder = SET_ASIDE / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"
        for path in [*self.edited, *self.unsealed]:
            copy = folder / Path(path).relative_to(RESULTS)
            _move(Path(path), copy, leave_original=self._is_named(path))
        for path in [*self.edited, *self.unsealed, *self._adopted]:
            # An edited result keeps its seal, which vouches for the results made from the original.
            if path not in self.edited or self._is_named(path):
                seal_file(path).unlink(missing_ok=True)
        for path in _results_in(OUTDATED):
            if Path(path).exists() or path in remade:
                _remove(_outdated_copy(path))
        unused = []
        for path in self.outdated:
            if path in remade:
                Path(path).unlink()
            elif not self._is_named(path):
                _move(Path(path), _outdated_copy(path))
                unused.append(path)
        return self._notes(unused, "now", folder)

    def require_current(self) -> None:
        """Raise an error if any result under `results/` is not current."""
        if stale := [*self.edited, *self.unsealed, *self.outdated]:
            raise InputError(
                f"{_count(stale)} did not come from the present inputs, settings and code: "
                f"{quoted(stale, 3)}. Run the workflow first, or give the config of the last run"
            )

    def forecast(self, remade: Container[str]) -> list[str]:
        """Return the notes for a command, such as a dry run, that moves nothing."""
        unused = [path for path in self.outdated if path not in remade]
        notes = self._notes(unused, "after a real run", SET_ASIDE)
        if self.returning:
            notes.append(f"a real run takes {_count(self.returning)} back from {OUTDATED}/")
        return notes

    def _notes(self, unused: list[str], when: str, folder: Path) -> list[str]:
        notes = [
            f"{path} was edited or damaged after it was written. That version is {when} in "
            f"{folder}/, and the result is made again when it is needed"
            for path in self.edited
        ]
        if self.unsealed:
            notes.append(
                f"nothing records what made {_count(self.unsealed)}, {when} in {folder}/: "
                f"{quoted(self.unsealed, 3)}"
            )
        if due := [*{*self.outdated} - {*unused}]:
            notes.append(
                f"this run replaces {_count(due)} made from other inputs, settings or code"
            )
        if unused:
            notes.append(
                f"{RESULTS}/ keeps only what the present config gives. The rest is {when} in "
                f"{OUTDATED}/, until a run needs it again: {quoted(unused, 2)}"
            )
        return notes

    def _sort(self, path: str) -> None:
        seal, copy = self._seal(path), _outdated_copy(path)
        if not Path(path).is_file():
            intact = seal and copy.is_file() and self._is_current(path)
            if seal and intact and cached_checksum(copy) == seal.checksum:
                self.returning.append(path)
        elif self._is_named(path) and not self._is_made(path):
            self._adopted.append(path)  # It was a result once, and is the user's input now.
        elif not seal:
            if self._is_made(path) or seal_file(path).exists():  # Any other file is not ours.
                self.unsealed.append(path)
        elif cached_checksum(path) != seal.checksum:
            self.edited.append(path)
        elif not self._is_current(path):
            self.outdated.append(path)

    def _is_named(self, path: str) -> bool:
        real = Path(os.path.realpath(path))
        return not self._named.isdisjoint([real, *real.parents])

    def _find_if_made(self, path: str) -> bool:
        """Tell whether the present config can make a result, and all the results that it needs."""
        recipe = self._recipe_of(path) if is_result(path) else None
        return recipe is not None and all(
            not is_result(one) or self._is_made(one) or self._is_named(one) for one in recipe.inputs
        )

    def _find_if_current(self, path: str) -> bool:
        """Tell whether a result's seal describes the job that would make it now."""
        seal, recipe = self._seal(path), self._recipe_of(path)
        if not (seal and recipe and self._is_made(path)):
            return False
        self.checked.update(recipe.inputs)
        return (
            seal.fingerprint == recipe.fingerprint
            and list(seal.inputs) == list(dict.fromkeys(recipe.inputs))
            and all(self._input_is(one, digest) for one, digest in seal.inputs.items())
        )

    def _input_is(self, path: str, digest: str) -> bool:
        if self._is_made(path):
            seal = self._seal(path)
            return seal is not None and seal.checksum == digest and self._is_current(path)
        # Only a download can be missing, and its checksum is pinned.
        return not Path(path).exists() or cached_checksum(path) == digest


def _results_in(root: Path) -> Iterator[str]:
    """Yield the path under `results/` of each file in a folder that is laid out like it."""
    for folder, subfolders, files in os.walk(root, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        yield from (str(RESULTS / Path(folder, name).relative_to(root)) for name in files)


def _outdated_copy(path: str) -> Path:
    return OUTDATED / Path(path).relative_to(RESULTS)


def _move(source: Path, target: Path, leave_original: bool = False) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if leave_original:
        shutil.copy2(source, target)
    else:
        shutil.move(source, target)
        _remove(source)


def _remove(file: Path) -> None:
    """Remove a file, and the folders that this leaves empty."""
    file.unlink(missing_ok=True)
    with suppress(OSError):
        os.removedirs(file.parent)


def _count(paths: list[str]) -> str:
    return "1 file" if len(paths) == 1 else f"{len(paths):,} files"
