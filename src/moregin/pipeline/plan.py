"""A plan is what a run consists of: its experiments, engines and seeds."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import yaml

from moregin.components import Model, Reranker, builtin
from moregin.components.settings import checked_model, from_text
from moregin.datasets.sources import PUBLIC_FILES
from moregin.elliot.models import names_in
from moregin.errors import InputError, KeyedError, unknown
from moregin.launch import KEY_PADDING, check_yaml
from moregin.paper.names import TABLE_FILES
from moregin.paper.variants import variants_of, with_all_genres
from moregin.pipeline.config import Config
from moregin.pipeline.config_files import locate, refuse_repeated_keys
from moregin.pipeline.entries import experiment_of
from moregin.pipeline.experiment import Experiment
from moregin.pipeline.layers import Values, over_shipped, overlaid

BUILTIN, ELLIOT = "builtin", "elliot"
OUTSIDE = "external"  # This is the engine of a model whose candidates come from a file.
OTHER_TABLES = ("significance", "trade_off", "sensitivity", "parity", "epochs")
# These are files or folders under results/, or columns beside the metrics.
TAKEN_NAMES = {
    "run": ("tables", "figures", "metrics.csv", "report.html", "provenance.json", "readme.md"),
    "metrics": (
        *OTHER_TABLES,
        *TABLE_FILES.values(),
        "fairness",
        "user_groups",
        "user",
        "reranker",
    ),
}


class Plan:
    """This is a config, checked and resolved.

    Attributes:
        datasets: These are the experiments that `run` names.
        variants: These are the datasets and the variants that the `sensitivity` target compares.
        all_genres: The report judges the paper's claims on these too, by their dataset's name.
        notes: These say why a dataset of the default `run` is left out.
        unused: These say what the user defined, and seems to have forgotten to run.
    """

    def __init__(self, shipped: Mapping[str, Any], given: Mapping[str, Any]) -> None:
        values = over_shipped(_checked(shipped), _checked(given))
        config = checked_model(Config, values)
        for key in ("run", "models", "rerankers", "metrics"):
            _check_names(key, getattr(config, key))
        self.elliot = config.elliot.model_dump(exclude_none=True) if config.elliot else {}
        self.engines = config.engine or [ELLIOT if self.elliot.get("home") else BUILTIN]
        self.omdb, self.mirrors, self.seeds = config.omdb.model_dump(), config.mirrors, config.seeds
        ours = [name for name in builtin.ADDRESSES[Reranker] if name in config.rerankers]
        self.rerankers = list(dict.fromkeys([*ours, *config.rerankers]))
        values |= {"models": config.models, "rerankers": self.rerankers, "metrics": config.metrics}

        on_elliot = ELLIOT in self.engines and self.elliot.get("home")
        elliot_models = names_in(self.elliot["home"]) if on_elliot else []

        self.datasets: list[Experiment] = []
        self.notes: list[str] = []
        for name in config.run:
            if name not in config.datasets:
                raise KeyedError(["run"], unknown("name", name, config.datasets))
            self._add(experiment_of(name, values, elliot_models), asked_for="run" in given)
        self.variants = [one for own in self.datasets for one in (own, *variants_of(own))]
        self.all_genres = {own.name: one for own in self.datasets if (one := with_all_genres(own))}
        self._experiments = {one.name: one for one in (*self.variants, *self.all_genres.values())}
        self.unused = list(self._unused(shipped, given, config))

    def _unused(
        self, shipped: Mapping[str, Any], given: Mapping[str, Any], config: Config
    ) -> Iterator[str]:
        new = [name for name in config.datasets if name not in shipped.get("datasets", {})]
        in_use = {name for dataset in self.datasets for name in dataset.lineage}
        for name in (name for name in new if name not in in_use and "run" not in given):
            yield f"the dataset {name!r} is defined, but not run. Add `run: [{name}]` to run it"
        named = {*config.models, *config.rerankers, *(one.split("@")[0] for one in config.metrics)}
        for name in (name for name, own in config.settings.items() if "use" in own):
            if name not in named:
                yield f"{name!r} is defined, but is in none of `models`, `rerankers` and `metrics`"

    def __getitem__(self, name: str) -> Experiment:
        if name not in self._experiments:
            raise InputError(f"the dataset {name!r} is not in the config's `run`")
        return self._experiments[name]

    def _add(self, experiment: Experiment, asked_for: bool) -> None:
        if not self.rows(experiment):
            raise KeyedError(["models"], f"{experiment.name} has neither models nor `candidates`")
        # A config with local files must not come to need the network through our default `run`.
        for parent in self.datasets:
            more = experiment.downloads - parent.downloads
            if more and parent.name in experiment.lineage and not asked_for:
                keys = sorted(f"`{PUBLIC_FILES[Path(path).name].config_key}`" for path in more)
                self.notes.append(
                    f"{experiment.name} is left out, since it needs a download that {parent.name} "
                    f"does not. To include it, give {' and '.join(keys)}, or name it in `run`."
                )
                return
        self.datasets.append(experiment)

    def rows(self, experiment: Experiment) -> list[tuple[str, str]]:
        """Return (engine, model) for each row of the tables. An engine trains only the models it has."""
        trained = [
            (_engine_for(grid[0].component, engine), model)
            for engine in self.engines
            for model, grid in experiment.models.items()
        ]
        return [*dict.fromkeys(trained), *((OUTSIDE, model) for model in experiment.outside_models)]

    def refuse_what_elliot_lacks(self) -> None:
        """Refuse a setting that only the built-in engine has."""
        grids = (grid for dataset in self.datasets for grid in dataset.models.values())
        for point in itertools.chain.from_iterable(grids):
            for key, value in (
                point.component.elliot.fixed if point.component.elliot else {}
            ).items():
                if point.values[key] != value:
                    cause = f"only the built-in engine has `{point.values[key]}`"
                    raise InputError(f"settings.{point.name}.{key}: {cause}")

    def resolved(self) -> Values:
        """Return the config with every default filled in."""
        return {
            "engine": self.engines,
            "elliot": self.elliot,
            "models": list(self.datasets[0].models),
            "rerankers": self.rerankers,
            "seeds": self.seeds,
            "datasets": {dataset.name: dataset.resolved() for dataset in self.datasets},
            "notes": self.notes,
        }


def plan_of(
    shipped_file: Path,
    given: Mapping[str, Any],
    files: Sequence[os.PathLike[str] | str] = (),
    from_command_line: Mapping[str, Any] = MappingProxyType({}),
) -> Plan:
    """Lay a user's config over the shipped one. `files` hold it, the one that overrides last."""
    paths = [shipped_file, *map(Path, files)]
    for path in paths:
        refuse_repeated_keys(path)
    check_yaml(shipped_file)
    padded = {key: key[0] for key in from_command_line if key[1:] == KEY_PADDING}
    short = {padded[key]: from_command_line[key] for key in padded}
    given = {key: value for key, value in given.items() if key not in padded} | short
    if isinstance(typed := from_command_line.get("settings"), Mapping):
        given = overlaid(given, {"settings": from_text(typed)})  # Snakemake leaves them as text.
    try:
        return Plan(yaml.safe_load(shipped_file.read_bytes()), given)
    except KeyedError as error:
        if error.keys and error.keys[0] in {*from_command_line, *short}:
            raise InputError(f"--config: {error}") from None
        raise locate(error, paths) from None


def _engine_for(model: Model, wanted: str) -> str:
    return BUILTIN if not model.elliot else wanted if model.recommend else ELLIOT


def _checked(config: Mapping[str, Any]) -> Values:
    return checked_model(Config, config).model_dump(by_alias=True, exclude_unset=True)


def _check_names(key: str, names: list[str]) -> None:
    """Refuse names whose files would be others' too, on a file system that ignores case."""
    taken = {*TAKEN_NAMES.get(key, ())}
    own = [*builtin.STANDARD_METRICS, *names] if key == "metrics" else names
    for name in dict.fromkeys(own):
        if name.lower() in taken and name not in builtin.STANDARD_METRICS:
            raise KeyedError([key], f"the name {name!r} is taken under results/; choose another")
        taken.add(name.lower())
