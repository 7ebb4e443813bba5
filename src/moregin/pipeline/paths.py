"""This module says which files each job reads, and which work datasets share."""

import itertools
from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any

from moregin.components import builtin
from moregin.components.loading import is_builtin
from moregin.elliot import SAMPLING_SEED
from moregin.pipeline.experiment import Experiment
from moregin.pipeline.plan import BUILTIN, ELLIOT, OUTSIDE, Plan

TRIAL, VALIDATION = "trial-", "validation"
PARITY_SEEDS = 5


class Paths:
    """These are the paths of a plan.

    A `fit` is the folder of one training: `seedN`, `unseeded`, a grid's `trial-HASH`, or
    `validation`, whose candidates re-rankers are tuned on.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def named_files(self) -> list[str]:
        """Return the files and folders that the config names as inputs."""
        return [
            path
            for dataset in self._plan.datasets
            for files in (
                dataset.own_paths,
                dataset.outside_models,
                *dataset.outside_lists.values(),
            )
            for path in files.values()
        ]

    def split(self, name: str, fit: str = "") -> str:
        """Return what a model is trained on. A grid's trials never see the test set."""
        part = "validation" if fit.startswith((TRIAL, VALIDATION)) else "split"
        return f"results/{self._plan[name].split_from}/data/{part}.npz"

    def candidates(self, name: str, engine: str, model: str, seed: object) -> str:
        """Return a model's candidates at a seed, or for `VALIDATION`.

        They may lie under a dataset that trains the same model.
        """
        own = self._plan[self._plan[name].split_from]
        seeded = engine != OUTSIDE and own.models[model][0].component.seeded
        owner = self._first_alike(own, partial(_training_key, model=model))
        fit = VALIDATION if seed == VALIDATION else f"seed{seed}" if seeded else "unseeded"
        return f"results/{owner}/{engine}/{model}/{fit}/candidates.npz"

    def grid_choice(self, name: str, engine: str, model: str, fit: str) -> list[str]:
        """Return the grid search that a training waits for, if there is one."""
        own = self._plan[name]
        if len(own.models[model]) == 1 or fit.startswith(TRIAL):
            return []
        owner = self._first_alike(own, partial(_training_key, model=model))
        return [f"results/{owner}/{engine}/{model}/grid.json"]

    def training(self, name: str, model: str, fit: str) -> dict[str, Any]:
        """Return a training's model, seed and `top_n`. Its settings are None until a grid chooses."""
        own, grid = self._plan[name], self._plan[name].models[model]
        seed = self._plan.seeds[0] if grid[0].component.seeded else 0
        if fit.startswith(TRIAL):
            return own.trials(model)[fit].spec | {"seed": seed, "top_n": own.k}
        if fit != VALIDATION:
            seed = int(fit.removeprefix("seed")) if fit.startswith("seed") else 0
        training = grid[0].spec | {"seed": seed, "top_n": own.top_n}
        if len(grid) > 1:
            points = {trial: point.values for trial, point in own.trials(model).items()}
            training |= {"settings": None, "points": points}
        return training

    def training_by_epoch(self, name: str, model: str, fit: str) -> dict[str, Any]:
        """Return a training that keeps k items, and runs on to the most epochs that are configured."""
        own = self._plan[name]
        epochs = max(own.shared_epochs[model], *(one.values["epochs"] for one in own.models[model]))
        training: dict[str, Any] = self.training(name, model, fit) | {
            "top_n": own.k,
            "epochs": epochs,
        }
        if training["settings"]:
            training["settings"]["epochs"] = epochs
        return training

    def epoch_cases(self) -> list[dict[str, Any]]:
        """Return the lists at each epoch, and how to measure them, for each model that has epochs."""
        cases = []
        for dataset in self._plan.datasets:
            for model, seed in itertools.product(dataset.shared_epochs, self._plan.seeds):
                owner = self._first_alike(dataset, partial(self._epochs_key, model=model))
                grid = dataset.models[model]
                cases.append(
                    self._case(dataset, model)
                    | {"seed": seed, "used": grid[0].values["epochs"] if len(grid) == 1 else None}
                    | {"lists": f"results/{owner}/{BUILTIN}/{model}/seed{seed}/epochs.npz"}
                )
        return cases

    def parity_cases(self) -> list[dict[str, Any]]:
        """Return each model's candidates from both engines, at Elliot's own seed.

        Where the lists cannot be the same, the built-in engine runs at more seeds.
        """
        seeds, cases = range(SAMPLING_SEED, SAMPLING_SEED + PARITY_SEEDS), []
        for dataset in self._plan.datasets:
            for model, (first, *_) in dataset.models.items():
                if first.component.recommend and (counterpart := first.component.elliot):
                    ours = seeds[:1] if counterpart.same_lists else seeds
                    path = partial(self.candidates, dataset.name, model=model)
                    cases.append(
                        self._case(dataset, model)
                        | {"elliot": path(ELLIOT, seed=seeds[0])}
                        | {"builtin": [path(BUILTIN, seed=seed) for seed in ours]}
                        | {"seeded": first.component.seeded}
                    )
        return cases

    def seed_folders(self, experiments: Sequence[Experiment], seeds: Sequence[int]) -> list[str]:
        """Return the folders that hold final lists."""
        return [
            f"results/{experiment.name}/{engine}/{model}/seed{seed}"
            for experiment in experiments
            for engine, model in self._plan.rows(experiment)
            for seed in seeds
        ]

    def sweeps(
        self, datasets: Sequence[Experiment], only: Container[str] | None = None
    ) -> list[str]:
        """Return the trade-off curves, at the first seed, of all re-rankers that have one or of some."""
        return [
            f"{folder}/{name}.sweep.json"
            for dataset in datasets
            for folder in self.seed_folders([dataset], self._plan.seeds[:1])
            for name in dataset.curves
            if only is None or name in only
        ]

    def final_lists(self) -> list[str]:
        """Return the lists of every column of the tables."""
        return [
            f"results/{dataset.name}/{engine}/{model}/seed{seed}/{name}.tsv"
            for dataset in self._plan.datasets
            for engine, model in self._plan.rows(dataset)
            for seed in self._plan.seeds
            for name in dataset.rerankers_of(model)
        ]

    def _case(self, dataset: Experiment, model: str) -> dict[str, Any]:
        about = {"dataset": dataset.name, "title": dataset.title, "paper": dataset.paper}
        how = {"split": self.split(dataset.name), "k": dataset.k, "targets": dataset.targets}
        standard = [dataset.metrics[name].spec for name in builtin.STANDARD_METRICS]
        return about | how | {"model": model, "metrics": standard}

    def _epochs_key(self, experiment: Experiment, model: str) -> object:
        training = self.training_by_epoch(experiment.name, model, "unseeded")
        key = training["settings"] or _training_key(experiment, model)
        return training, key, _labels_seen(experiment, model)

    def _first_alike(self, own: Experiment, key: Callable[[Experiment], object]) -> str:
        """Name the first experiment that is related by `like`, has the same split, and agrees on `key`."""
        wanted = own.lineage[0], _split_key(own), key(own)
        return next(
            other.name
            for other in self._plan.variants
            if other.name == other.split_from
            and (other.lineage[0], _split_key(other), key(other)) == wanted
        )


def _split_key(experiment: Experiment) -> object:
    inputs = experiment.inputs
    protocol = experiment.min_ratings, experiment.max_items, experiment.split
    return experiment.source, inputs.files, inputs.options, experiment.columns, protocol


def _training_key(experiment: Experiment, model: str) -> object:
    grid = [point.spec for point in experiment.models.get(model, [])]
    chosen_at = experiment.k if len(grid) > 1 else None
    outside = experiment.outside_models.get(model)
    return grid, chosen_at, experiment.top_n, outside, _labels_seen(experiment, model)


def _labels_seen(experiment: Experiment, model: str) -> object:
    """Return what changes the items' labels, unless the model is known to read none."""
    reads = any(
        one.component.needs or not is_builtin(one.use) for one in experiment.models.get(model, [])
    )
    return experiment.inputs.label_options if reads else None
