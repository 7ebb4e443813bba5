"""What a run consists of: the config, resolved, and the files that each job needs."""

import itertools
import os
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from moregin.elliot import SAMPLING_SEED
from moregin.errors import InputError
from moregin.files.archive import member_path
from moregin.models import MODELS
from moregin.pipeline.config import (
    ConfigError,
    check_shape,
    locate,
    refuse_repeated_keys,
    unknown,
    with_numbers,
)
from moregin.pipeline.study import KEYS_OF_KIND, Study, study_of
from moregin.rerank import RERANKERS

RESERVED_NAMES = ("tables", "figures", "metrics.csv", "report.html", "provenance.json", "readme.md")
DOWNLOADS = "cache/downloads"
PATH_KEYS = ("ratings", "items", *KEYS_OF_KIND["movielens"])
PARITY_SEEDS = 5
OUTSIDE = "external"  # the engine of a model whose candidates come from a file


class Plan:
    def __init__(self, config: Mapping[str, Any]) -> None:
        for key, known in (
            ("run", config["datasets"]),
            ("models", MODELS),
            ("rerankers", RERANKERS),
        ):
            for name in config[key]:
                if name not in known:
                    raise ConfigError([key], unknown("name", name, list(known)))
        if reserved := [name for name in config["run"] if name.lower() in RESERVED_NAMES]:
            raise ConfigError(["run"], f"results/{reserved[0]} is taken; rename the dataset")
        self.elliot = config.get("elliot") or {}
        engine = config.get("engine") or ("elliot" if self.elliot.get("home") else "builtin")
        self.engines = [engine] if isinstance(engine, str) else list(engine)
        self.omdb = {"url": "https://www.omdbapi.com/", "cache": "cache/omdb.sqlite"} | config.get(
            "omdb", {}
        )
        self.mirrors = config.get("mirrors", {})
        self.models = list(config["models"])
        self.rerankers = [name for name in RERANKERS if name in config["rerankers"]]
        self.seeds = [int(seed) for seed in config["seeds"]]
        self.datasets = [study_of(name, config) for name in config["run"]]
        self._studies = {
            study.name: study
            for dataset in self.datasets
            for study in (dataset, *dataset.other_readings().values())
        }
        for study in self.datasets:
            self._check(study)

    def __getitem__(self, name: str) -> Study:
        if name not in self._studies:
            raise InputError(f"the dataset {name!r} is not in the config's `run`")
        return self._studies[name]

    def _check(self, study: Study) -> None:
        if not self.rows(study):
            raise ConfigError(["models"], f"{study.name} has neither models nor `candidates`")
        for name, path in study.outside_models.items():
            if name in MODELS or not Path(path).is_file():
                cause = (
                    "a built-in model has this name" if name in MODELS else f"no such file: {path}"
                )
                raise ConfigError(["datasets", study.name, "candidates", name], cause)
        for key, path in self._own_paths(study).items():
            if not Path(path).exists():
                raise ConfigError(["datasets", study.name, key], f"no such file: {path}")
        self.sources(study)

    @staticmethod
    def _own_paths(study: Study) -> dict[str, str]:
        given = {key: study.source.get(key) for key in PATH_KEYS}
        return {
            key: path for key, path in given.items() if path and path not in ("authors", "omdb")
        }

    def refuse_textbook_variants(self) -> None:
        for study, model in itertools.product(self.datasets, self.models):
            if any(point.get("variant") == "textbook" for point in study.grids[model]):
                raise InputError(
                    f"settings.{model}.variant: only the built-in engine has `textbook`"
                )

    def makes(self, path: str) -> bool:
        """Whether a source is the workflow's own work, not a file of the user's."""
        made = f"{DOWNLOADS}/", *(f"results/{study.name}/data/" for study in self.datasets)
        named = (own for study in self.datasets for own in self._own_paths(study).values())
        return path.startswith(made) and path not in named

    def rows(self, study: Study) -> list[tuple[str, str]]:
        """(engine, model) for each row of the study's tables."""
        trained = [(engine, model) for engine in self.engines for model in self.models]
        return trained + [(OUTSIDE, model) for model in study.outside_models]

    def sources(self, study: Study) -> dict[str, str]:
        """The files that the dataset is joined from, by role."""
        own, folder = self._own_paths(study), f"results/{study.dataset}/data"
        if study.kind == "files":
            return {"ratings": own["ratings"], "items": own.get("items", own["ratings"])}
        if study.kind == "synthetic":
            return {role: f"{folder}/synthetic-{role}.parquet" for role in ("ratings", "items")}
        movielens = own.get("movielens", f"{DOWNLOADS}/ml-1m.zip")
        by_omdb = study.source.get("continents") == "omdb"
        table = (
            f"{folder}/omdb-continents.csv" if by_omdb else f"{DOWNLOADS}/authors-continents.csv"
        )
        return {
            "ratings": _file_in(movielens, "ratings.dat"),
            "movies": _file_in(movielens, "movies.dat"),
            "continents": own.get("continents", table),
        }

    def omdb_sources(self, study: Study) -> dict[str, str]:
        own = self._own_paths(study)
        links = _file_in(own.get("links", f"{DOWNLOADS}/ml-20m.zip"), "links.csv")
        overrides = {"overrides": own["country_overrides"]} if "country_overrides" in own else {}
        return {"movies": self.sources(study)["movies"], "links": links, **overrides}

    def table_to_compare_with(self, study: Study) -> str | None:
        wanted = study.source.get("compare_with", "authors")
        if study.source.get("continents") != "omdb" or not wanted:
            return None
        return f"{DOWNLOADS}/authors-continents.csv" if wanted == "authors" else wanted

    def split(self, study: str, fit: str = "") -> str:
        """What a model is trained on: a grid's trials never see the test set."""
        name = "validation" if fit.startswith("trial-") else "split"
        return f"results/{self[study].trained_in}/data/{name}.npz"

    def candidates(self, study: str, engine: str, model: str, seed: object) -> str:
        fit = f"seed{seed}" if engine != OUTSIDE and MODELS[model].seeded else "unseeded"
        return f"results/{self[study].trained_in}/{engine}/{model}/{fit}/candidates.npz"

    def choice(self, study: str, engine: str, model: str, fit: str) -> list[str]:
        """The grid search that a training waits for, if any."""
        searched = len(self[study].grids[model]) > 1 and not fit.startswith("trial-")
        return [f"results/{study}/{engine}/{model}/grid.json"] if searched else []

    def training(self, study: str, model: str, fit: str) -> dict[str, Any]:
        """`settings` is None where a grid search has yet to choose them."""
        own, grid = self[study], self[study].grids[model]
        if fit.startswith("trial-"):
            seed = self.seeds[0] if MODELS[model].seeded else 0
            return {"settings": own.trials(model)[fit], "seed": seed, "top_n": own.k}
        seed = int(fit.removeprefix("seed")) if fit.startswith("seed") else 0
        return {"settings": grid[0] if len(grid) == 1 else None, "seed": seed, "top_n": own.top_n}

    def seed_folders(self, studies: Sequence[Study], seeds: Sequence[int]) -> list[str]:
        return [
            f"results/{study.name}/{engine}/{model}/seed{seed}"
            for study in studies
            for engine, model in self.rows(study)
            for seed in seeds
        ]

    def sweeps(self, studies: Sequence[Study]) -> list[str]:
        swept = [study for study in studies if study.sweep_weights]
        return [f"{folder}/sweep.json" for folder in self.seed_folders(swept, self.seeds[:1])]

    def headings(self, studies: Sequence[Study]) -> list[dict[str, Any]]:
        """What tables say about each study."""
        return [
            {"name": study.name, "title": study.title, "paper": study.paper, "k": study.k}
            | {"departures": study.departures()}
            for study in studies
        ]

    def parity_cases(self) -> list[dict[str, Any]]:
        """Each model's candidates from Elliot, and from the built-in engine at five seeds."""
        seeds = range(SAMPLING_SEED, SAMPLING_SEED + PARITY_SEEDS)
        return [
            {
                "title": study.title,
                "model": model,
                "k": study.k,
                "targets": study.targets,
                "split": self.split(study.name),
                "elliot": self.candidates(study.name, "elliot", model, seeds[0]),
                "builtin": sorted(
                    {
                        self.candidates(study.name, "builtin", model, s)
                        for s in seeds[: 1 if MODELS[model].equals_elliot else None]
                    }
                ),
            }
            for study in self.datasets
            for model in self.models
        ]

    def resolved(self) -> dict[str, Any]:
        """The config with every default filled in."""
        hidden = ("name", "dataset", "trained_in")
        return {
            "engine": self.engines,
            "elliot": self.elliot,
            "models": self.models,
            "rerankers": self.rerankers,
            "seeds": self.seeds,
            "datasets": {
                study.name: {
                    key: value for key, value in asdict(study).items() if key not in hidden
                }
                for study in self.datasets
            },
        }


def plan_of(
    config: Mapping[str, Any],
    files: Sequence[os.PathLike[str] | str],
    from_command_line: Container[str],
    schema: Path,
) -> Plan:
    """`files` are the config files, the one that overrides last."""
    paths = [Path(file) for file in files]
    for path in paths:
        refuse_repeated_keys(path)
    try:
        config = with_numbers(config)
        check_shape(config, schema)
        return Plan(config)
    except ConfigError as error:
        if error.keys and error.keys[0] in from_command_line:
            raise InputError(f"--config: {error}") from None
        raise locate(error, paths) from None


def _file_in(source: str, name: str) -> str:
    """Snakemake watches files, not what happens inside a folder."""
    return str(member_path(Path(source), name)) if Path(source).is_dir() else source
