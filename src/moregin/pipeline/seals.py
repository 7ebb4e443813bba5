"""This module records what made each result. The record is called the result's *seal*."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from moregin.errors import InputError
from moregin.files.atomic import staged, write_json
from moregin.files.checksums import cached_checksum, checksum, text_checksum
from moregin.pipeline.runs import RESULTS, require_latest_run, staging_folder

SEALS = RESULTS / ".seals"
FORMAT = 2


class Code(str):
    """This is the digest of some code. `files` holds the checksum of each file that it covers."""

    files: Mapping[str, str]


@dataclass(frozen=True)
class Seal:
    """This is the record of one result.

    Attributes:
        checksum: This is the SHA-256 of the result.
        fingerprint: This is a digest of the job's rule and parameters, so of its settings and code.
        inputs: These are the SHA-256 of the files that the job read, by path.
        job: This holds the job's rule and name, its time and memory, and its processor.
    """

    checksum: str
    fingerprint: str
    inputs: dict[str, str]
    job: dict[str, Any]


def fingerprint(rule: str, params: Iterable[Any]) -> str:
    """Return the digest of a job's rule and parameters."""
    return text_checksum(repr([rule, *(str(_in_fixed_order(value)) for value in params)]))


def is_result(path: str) -> bool:
    """Tell whether a path lies under `results/`."""
    return Path(path).is_relative_to(RESULTS)


def seal_file(path: str) -> Path:
    """Return the file that holds a result's seal."""
    return SEALS / f"{Path(path).relative_to(RESULTS)}.seal"


def sealed_paths() -> list[str]:
    """Return the path of every result that has a seal of any format."""
    return [str(RESULTS / one.relative_to(SEALS).with_suffix("")) for one in SEALS.rglob("*.seal")]


def read_seal(path: str) -> Seal | None:
    """Return a file's seal, or None if it has none, or one that is damaged or of another format."""
    try:
        record = dict(json.loads(seal_file(path).read_bytes()))
        return Seal(**record) if record.pop("format", None) == FORMAT else None
    except (FileNotFoundError, ValueError, TypeError):
        return None


@contextmanager
def sealing(
    rule: str,
    wildcards: Sequence[str],
    params: Sequence[Any],
    inputs: list[str],
    outputs: list[str],
) -> Iterator[dict[str, Any]]:
    """Surround the writing of a job's outputs, and then seal them.

    The block gets the description of the job, to add its time and memory to. The job fails if its
    inputs or its code change meanwhile, or if a later run starts.
    """
    require_latest_run()
    made_by, read = fingerprint(rule, params), {path: cached_checksum(path) for path in inputs}
    _require_unchanged(
        {path: seal.checksum for path in inputs if (seal := read_seal(path))}, params
    )
    job = {"rule": rule, "name": " ".join([rule, *wildcards])}
    results = list(filter(is_result, outputs))
    for path in results:
        seal_file(path).unlink(missing_ok=True)
    try:
        with staged(RESULTS, staging_folder()):
            yield job
            _require_unchanged(read, params)
            for path in results:
                seal = Seal(checksum(path), made_by, read, job)
                write_json(seal_file(path), {"format": FORMAT, **asdict(seal)})
    except (InputError, OSError):
        require_latest_run()  # That would be the true cause.
        raise


def _require_unchanged(inputs: Mapping[str, str], params: Sequence[Any]) -> None:
    code = [item for value in params if isinstance(value, Code) for item in value.files.items()]
    changed = [path for path, digest in inputs.items() if cached_checksum(path) != digest]
    changed += [path for path, digest in code if checksum(path) != digest]
    if changed:
        raise InputError(f"{changed[0]}: changed during this run; run again")


def _in_fixed_order(value: Any) -> Any:
    """Sort the sets in a value, whose order differs from one process to the next."""
    if isinstance(value, dict):
        return {key: _in_fixed_order(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_in_fixed_order, value))
    return sorted(value, key=repr) if isinstance(value, set | frozenset) else value
