"""One dataset with every setting resolved."""

import hashlib
import itertools
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from moregin import limits
from moregin.datasets import split, synthetic
from moregin.errors import InputError
from moregin.models import MODELS
from moregin.pipeline.config import ConfigError, unknown
from moregin.rerank import RERANKERS
from moregin.settings import build

Values = dict[str, Any]

KEYS_OF_KIND = {
    "files": ("ratings", "items", "separator"),
    "synthetic": ("synthetic",),
    "movielens": ("movielens", "continents", "links", "country_overrides", "compare_with"),
}


@dataclass(frozen=True)
class Study:
    name: str  # its folder under results/
    dataset: str
    trained_in: str  # the study whose split and candidates it uses
    kind: str
    source: Values  # the dataset's entry in the config
    title: str
    paper: str | None
    k: int
    top_n: int
    split: Values
    category_counting: str
    group_targets: Any
    sweep_weights: list[float]
    grids: dict[str, list[Values]]  # for each model; one point unless it is searched
    reranker_settings: dict[str, Values]

    @property
    def targets(self) -> Values:
        return {"group_targets": self.group_targets, "category_counting": self.category_counting}

    @property
    def reading(self) -> Values:
        """How the dataset's tables are to be read."""
        return {
            "columns": self.source.get("columns", {}),
            "separator": self.source.get("separator", "|"),
        }

    @property
    def outside_models(self) -> dict[str, str]:
        return self.source.get("candidates", {})

    def trials(self, model: str) -> dict[str, Values]:
        """Named by their settings, so that a wider grid trains only what is new."""
        return {
            f"trial-{hashlib.sha256(json.dumps(point).encode()).hexdigest()[:10]}": point
            for point in self.grids[model]
        }

    def departures(self) -> list[str]:
        """Where the experiment is not the paper's, so that its cells are not comparable."""
        paper: Values = {"k": 10, "top_n": 1000, "category_counting": "first"}
        paper |= {
            "group_targets": "training",
            "split.method": "user_temporal",
            "split.test_fraction": 0.2,
        }
        own = asdict(self) | {f"split.{key}": value for key, value in self.split.items()}
        tried = {name: [self.reranker_settings[name]] for name in ("CL", "PF", "MOReGIn")}
        if self.paper == "movies":
            tried |= self.grids  # the defaults are the paper's settings for Movies
        for name, points in tried.items():
            for key, default in asdict((MODELS.get(name) or RERANKERS[name]).settings()).items():
                paper[f"{name}.{key}"] = default
                values = dict.fromkeys(point[key] for point in points)
                own[f"{name}.{key}"] = points[0][key] if len(values) == 1 else list(values)
        if self.kind == "movielens":
            paper |= {"columns": {}}
            own |= self.reading
        found = [f"{key} is {own[key]}" for key, value in paper.items() if own[key] != value]
        return found + ["continents come from OMDb"] * (self.source.get("continents") == "omdb")

    def other_readings(self) -> dict[str, "Study"]:
        """The study again, each time with one open choice of the method made the other way."""
        counting = "split" if self.category_counting == "first" else "first"
        buckets = "each" if self.reranker_settings["MOReGIn"]["buckets"] == "sets" else "sets"
        changes: dict[str, Values] = {
            f"genres_{counting}": {"category_counting": counting},
            f"buckets_{buckets}": {
                "reranker_settings": self.reranker_settings | {"MOReGIn": {"buckets": buckets}}
            },
        }
        if self.split["method"] != "random":
            changes["random_split"] = {
                "split": self.split | {"method": "random"},
                "trained_in": f"{self.name}/sensitivity/random_split",
                "source": self.source | {"candidates": {}},  # they were trained on the other split
            }
        if self.k <= 100 < self.top_n:
            changes["top_100"] = {"top_n": 100}
        return {
            reading: replace(self, name=f"{self.name}/sensitivity/{reading}", **change)
            for reading, change in changes.items()
        }


def study_of(name: str, config: Mapping[str, Any]) -> Study:
    entry = dict(config["datasets"][name])
    kind = _kind(name, entry)

    def setting(key: str) -> Any:
        return entry.get(key, config[key])

    def points(settings: type[Any], *keys: str, searchable: bool = False) -> list[Values]:
        layers = [([], config), (["datasets", name], entry)]
        return _points(
            settings, [([*at, *keys], _nested(part, keys)) for at, part in layers], searchable
        )

    for at, part in (([], config), (["datasets", name], entry)):
        for owner in part.get("settings", {}).keys() - MODELS.keys() - RERANKERS.keys():
            cause = unknown("model or re-ranker", owner, [*MODELS, *RERANKERS])
            raise ConfigError([*at, "settings", owner], cause)
    if setting("k") > setting("top_n"):
        raise ConfigError(["k"], f"{setting('k')} is more than top_n, {setting('top_n')}")
    title = entry.get("title", name)
    if kind == "synthetic":
        (entry["synthetic"],) = points(synthetic.Settings, "synthetic")
        title = f"{title} (synthetic)"
    return Study(
        name=name,
        dataset=name,
        trained_in=name,
        kind=kind,
        source=entry,
        title=title,
        paper=entry.get("paper", "movies" if kind == "movielens" else None),
        k=int(setting("k")),
        top_n=int(setting("top_n")),
        split=points(split.Settings, "split")[0],
        category_counting=setting("category_counting"),
        group_targets=setting("group_targets"),
        sweep_weights=sorted(setting("sweep_weights")),
        grids={
            model: points(spec.settings, "settings", model, searchable=True)
            for model, spec in MODELS.items()
        },
        reranker_settings={
            method: points(spec.settings, "settings", method)[0]
            for method, spec in RERANKERS.items()
        },
    )


def _kind(name: str, entry: Values) -> str:
    held = {key for key, value in entry.items() if value is not None}
    if entry.get("continents") == "authors" and held & {"ratings", "synthetic"}:
        held.remove("continents")  # only the default of `movies`, showing through
    if name == "demo" and "ratings" in held:
        held.discard("synthetic")  # likewise
    kinds = [kind for kind, keys in KEYS_OF_KIND.items() if held & set(keys)]
    if len(kinds) != 1 or (kinds == ["files"] and "ratings" not in held):
        cause = (
            "give one of `ratings` (with `items`), `movielens` (with `continents`) and `synthetic`"
        )
        raise ConfigError(["datasets", name], cause)
    return kinds[0]


def _nested(part: Mapping[str, Any], keys: tuple[str, ...]) -> Mapping[str, Any]:
    for key in keys:
        part = part.get(key, {})
    return part


def _points(
    settings: type[Any], layers: list[tuple[list[str], Mapping[str, Any]]], searchable: bool
) -> list[Values]:
    """Every combination of the values, where later layers override earlier ones."""
    options: dict[str, list[Any]] = {}
    for keys, values in layers:
        for key, value in values.items():
            if value == [] or (isinstance(value, list) and not searchable):
                cause = "a list is a grid search, for models only, and cannot be empty"
                raise ConfigError([*keys, key], cause)
            options[key] = value if isinstance(value, list) else [value]
            for option in options[key]:
                try:
                    build(settings, {key: option})
                except InputError as error:
                    raise ConfigError([*keys, key], str(error).removeprefix(f"{key}: ")) from None
    if (size := math.prod(map(len, options.values()))) > limits.GRID_POINTS:
        raise ConfigError(
            layers[0][0], f"{size:,} grid points is above the limit of {limits.GRID_POINTS}"
        )
    combinations = (
        dict(zip(options, point, strict=True)) for point in itertools.product(*options.values())
    )
    built = dict.fromkeys(build(settings, point) for point in combinations)
    return [asdict(point) for point in built]
