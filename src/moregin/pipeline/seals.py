"""Seals: the record of what made each result, by which content and not time decides on reruns."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from moregin.core.errors import InputError
from moregin.files.atomic import replacing, staged, write_json
from moregin.files.checksums import cached_checksum, checksum
from moregin.pipeline import runs
from moregin.pipeline.runs import RESULTS

log = logging.getLogger(__name__)

SEALS = RESULTS / ".seals"
SET_ASIDE = Path("set-aside")
FORMAT = 3


class Code(str):
    """A digest that covers some code. `files` holds the checksum of each of that code's files."""

    files: Mapping[str, str]


@dataclass(frozen=True)
class Seal:
    """The record of one result.

    Attributes:
        checksum: The SHA-256 of the result.
        fingerprint: A digest of its job's settings and code.
        inputs: The SHA-256 of each file that the job read.
        job: The job's rule and name, its time and memory, and its processor.
    """

    checksum: str
    fingerprint: str
    inputs: dict[str, str | None]
    wildcards: dict[str, str]
    job: dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """A job as the present config and code would run it."""

    fingerprint: str
    wildcards: dict[str, str]
    inputs: list[str]
    outputs: list[str]

    def is_sealed(self) -> bool:
        """Tell whether this very job made the outputs, from the inputs as they are now."""
        inputs = self._input_checksums()
        return all(
            (seal := read_seal(path))
            and (seal.fingerprint, seal.checksum) == (self.fingerprint, _present_checksum(path))
            and list(seal.inputs) == list(inputs)
            # Only a download can be missing without a seal, and its checksum is pinned.
            and all(digest in (None, seal.inputs[name]) for name, digest in inputs.items())
            for path in self.outputs
        )

    @contextmanager
    def sealing(self, code: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        """Surround the writing of the outputs, and then seal them.

        The block fills in the seal's `job`. It fails if an input or a file of `code`, which gives
        their checksums, changes meanwhile, or if a later run starts.
        """
        runs.end_earlier_runs()
        inputs, job = self._input_checksums(), dict[str, Any]()
        self._set_aside_edits()
        try:
            with staged(RESULTS, runs.staging_folder()):
                yield job
                changed = [path for path in inputs if _present_checksum(path) != inputs[path]]
                changed += [path for path in code if checksum(path) != code[path]]
                if changed:
                    raise InputError(f"{changed[0]}: changed during this run; run again")
                for path in self.outputs:
                    self._write_seal(path, inputs, job)
        except (InputError, OSError):
            runs.require_latest_run()  # That would be the true cause.
            raise

    def accept_outputs(self) -> None:
        """Seal the outputs as they are, which is what `--touch` asks for."""
        self._set_aside_edits()
        for path in self.outputs:
            if Path(path).is_file():
                seal = read_seal(path)
                self._write_seal(path, self._input_checksums(), seal.job if seal else {})

    def _input_checksums(self) -> dict[str, str | None]:
        return {path: _present_checksum(path) for path in self.inputs}

    def _write_seal(self, path: str, inputs: dict[str, str | None], job: dict[str, Any]) -> None:
        seal = Seal(checksum(path), self.fingerprint, inputs, self.wildcards, job)
        write_json(_seal_file(path), {"format": FORMAT, **asdict(seal)})

    def _set_aside_edits(self) -> None:
        """Keep a copy of each output that no seal vouches for, since it may hold a user's work."""
        started = datetime.fromtimestamp(int(runs.staging_folder().name) / 1e9, UTC)
        folder = SET_ASIDE / f"{started:%Y-%m-%d-%H%M%S-%f}"
        for path in (path for path in self.outputs if Path(path).is_file()):
            seal = read_seal(path)
            if not seal or seal.checksum != cached_checksum(path):
                with replacing(folder / Path(path).relative_to(RESULTS)) as copy:
                    shutil.copy2(path, copy)
                what = (
                    f"{path} was edited or damaged"
                    if seal
                    else "Some results have no seal of this release"
                )
                log.warning(f"{what}. The earlier version is kept in {folder}/")


def read_seal(path: str, folder: Path = RESULTS) -> Seal | None:
    """Return a file's seal, or None if it has none, or one that is damaged or of another format.

    `path` starts with `results/`, and `folder` is where that lies now.
    """
    try:
        record = dict(json.loads(_seal_file(path, folder).read_bytes()))
        return Seal(**record) if record.pop("format", None) == FORMAT else None
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _seal_file(path: str, folder: Path = RESULTS) -> Path:
    return folder / SEALS.name / f"{Path(path).relative_to(RESULTS)}.seal"


def _present_checksum(path: str) -> str | None:
    """Return a file's checksum. A result that was deleted counts as it was sealed."""
    if Path(path).exists():
        return cached_checksum(path)
    seal = read_seal(path)
    return seal.checksum if seal else None
