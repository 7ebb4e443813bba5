"""The results of a finished run as frames, read only while their seals vouch for them."""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.csv

from moregin.core.calls import known_keywords, path_text
from moregin.core.errors import InputError
from moregin.files.checksums import checksum, folder_checksum
from moregin.pipeline.runs import RESULTS
from moregin.pipeline.seals import Seal, read_seal

METRICS = str(RESULTS / "metrics.csv")
KEYS = ("dataset", "engine", "model", "reranker", "seed")
CURE = "run the workflow again"


@known_keywords()
def results(folder: str | os.PathLike[str] = "results") -> "Run":
    """Load the results folder of a finished run.

    It is refused if a result was edited, if a later run has replaced only some of them, if a file
    of the data has changed since, or if an earlier release wrote it.
    """
    return Run(Path(path_text("folder", folder)).absolute())


class Run:
    """A run's results, which `api.results` returns. Each frame is read when it is first used.

    Rows are keyed by dataset, engine, model, reranker and seed. Ids are text.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._seals = folder, dict[str, Seal]()
        if not (folder / "metrics.csv").is_file():
            cause = "it has no metrics.csv" if folder.is_dir() else "there is no such folder"
            raise InputError(f"folder: {folder} holds no finished run, since {cause}")
        self._source_checksums: dict[str, str | None] = {}
        self._read(METRICS)
        summaries = (
            path for path in self._seal(METRICS).inputs if path.endswith("evaluation.json")
        )
        self._evaluations = [json.loads(self._read(path)) for path in summaries]
        for run in self._evaluations:
            # These two are the work of one job, which may have been killed between them.
            beside = str(Path(run["per_user"]).with_name("evaluation.json"))
            if self._seal(run["per_user"]).fingerprint != self._seal(beside).fingerprint:
                raise self._error(beside, "a later run has not finished it")
        for path in [*(run["per_user"] for run in self._evaluations), *dict(self._lists_files())]:
            if self._place(path).exists():
                self._read(path)

    def __repr__(self) -> str:
        return f"<Run in {self._folder}: metrics, lists, per_user, settings>"

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The keys, `metric` and `value`, as in metrics.csv."""
        return self._delimited(METRICS, ",", [*KEYS[:-1], "metric"])

    @cached_property
    def lists(self) -> pd.DataFrame:
        """The keys, `user`, `item`, `score`, `rank` and any column that a re-ranker adds."""
        return _stacked(
            (keys, self._delimited(path, "\t", ["user", "item"]))
            for path, keys in self._lists_files()
        )

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """The keys, `user`, `metric` and `value`, for each user who counts for a metric."""
        parts = []
        for run in self._evaluations:
            wide = pd.read_parquet(io.BytesIO(self._read(run["per_user"])))
            for reranker, rows in wide.groupby("reranker", sort=False):
                values = rows.drop(columns=["reranker", "user"]).set_axis(pd.Index(rows["user"]))
                long = values.unstack().dropna().rename_axis(["metric", "user"])
                frame = long.to_frame("value").reset_index()  # type: ignore[operator]
                parts.append((_keys(run, str(reranker)), frame[["user", "metric", "value"]]))
        return _stacked(iter(parts))

    @cached_property
    def settings(self) -> pd.DataFrame:
        """What was chosen on validation: `dataset`, `engine`, `model`, `method`, `setting`, `value`.

        `method` is the model itself, or a re-ranker of its candidates.
        """
        chosen = {}
        for run in self._evaluations:
            row = run["experiment"], run["engine"], run["model"]
            chosen[*row, run["model"]] = (run["training"].get("grid") or {}).get("chosen", {})
            for name, outcome in run["rerankers"].items():
                chosen[*row, name] = outcome["facts"].get("tuning", {}).get("settings", {})
        rows = [(*key, *setting) for key, values in chosen.items() for setting in values.items()]
        frame = pd.DataFrame(rows, columns=[*KEYS[:3], "method", "setting", "value"])
        return frame.assign(value=pd.Series([row[-1] for row in rows], dtype=object))

    def _lists_files(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for run in self._evaluations:
            for name in run["rerankers"]:
                yield str(Path(run["per_user"]).with_name(f"{name}.tsv")), _keys(run, name)

    def _delimited(self, path: str, delimiter: str, texts: list[str]) -> pd.DataFrame:
        # Arrow reads each float back to its last digit, which pandas 2 does not.
        types = dict.fromkeys(texts, "string") | dict.fromkeys(["score", "value"], "float64")
        return pyarrow.csv.read_csv(
            io.BytesIO(self._read(path)),
            parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(column_types=types),
        ).to_pandas()

    def _read(self, path: str) -> bytes:
        """Return a result's content, if it is what was sealed when the run was loaded."""
        seal = self._seal(path)
        try:
            content = self._place(path).read_bytes()
        except OSError as error:
            raise self._error(path, f"it cannot be read: {error.strerror}") from None
        if hashlib.sha256(content).hexdigest() != seal.checksum:
            raise self._error(path, "it has changed since this run wrote it")
        return content

    def _seal(self, path: str) -> Seal:
        """Return a result's seal, if all that it was made from is as it was then."""
        if path not in self._seals:
            if not (seal := read_seal(path, self._folder)):
                raise self._error(path, "it has no seal of this release, so its origin is unknown")
            for source, digest in seal.inputs.items():
                if digest and self._checksum(source) not in (digest, None):
                    raise self._error(path, f"it is out of date, since {source} has changed")
            self._seals[path] = seal
        return self._seals[path]

    def _checksum(self, path: str) -> str | None:
        """Return an input's checksum, or None for a file of the data that is not on this machine."""
        if Path(path).is_relative_to(RESULTS) and read_seal(path, self._folder):
            return self._seal(path).checksum
        if path not in self._source_checksums:
            file = self._place(path)
            digest = folder_checksum if file.is_dir() else checksum
            self._source_checksums[path] = digest(file) if file.exists() else None
        return self._source_checksums[path]

    def _place(self, path: str) -> Path:
        """Return where a path of the workflow leads now. The folder may have been renamed."""
        if Path(path).is_relative_to(RESULTS):
            return self._folder / Path(path).relative_to(RESULTS)
        return self._folder.parent / path

    def _error(self, path: str, cause: str) -> InputError:
        return InputError(f"{self._place(path)}: {cause}; {CURE}")


def _keys(run: dict[str, Any], reranker: str) -> dict[str, Any]:
    values = run["experiment"], run["engine"], run["model"], reranker, int(run["seed"])
    return dict(zip(KEYS, values, strict=True))


def _stacked(parts: Iterator[tuple[dict[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    return pd.concat(
        [frame.assign(**keys)[[*keys, *frame]] for keys, frame in parts], ignore_index=True
    )
