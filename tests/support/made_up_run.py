"""A run of made-up lists, put through the real scripts from `evaluate` on, without Snakemake."""

import contextlib
import json
import runpy
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from moregin.components import builtin
from moregin.core import Dataset, Interactions, Labels, Lists, offsets_of
from moregin.files.atomic import write_json, write_text
from moregin.files.output import list_columns, write_columns
from moregin.files.store import save_candidates, save_dataset
from moregin.pipeline.headings import figure_files, heading_of
from moregin.pipeline.plan import plan_of
from moregin.pipeline.tuning import Rule
from support.workflow import ROOT

NASTY = '=</td><script>alert(1)</script>"><img src=x> $x_{ 100% \\input{y} & #'
LONG = "Donaudampfschifffahrtsgesellschaft" * 4
LONG_NAME = "A_re_ranker_with_a_very_long_name"
GROUPS, CATEGORIES = (
    [NASTY, LONG, "Europe"],
    [f"{NASTY}\x07", LONG, *(f"genre {n}" for n in range(22))],
)
USERS, ITEMS, K, SEEDS = 60, 80, 5, [1, 2]
MODELS = {"ItemKNN": 2.0, "BPRMF": 1.0, "SVDpp": -1.0}  # how far a test item's score is raised
RERANKERS = ["OR", "CL", "PF", "MOReGIn", "Joint", "Tuned", LONG_NAME, "Partial", "Half"]
FAIRNESS = [
    {"attribute": "groups"},
    {"attribute": "maker", "measure": "exposure", "at_least": {NASTY: 0.4}},
    {"attribute": "groups", "within": "age"},
]
FILES = {"ratings": "ratings.csv", "items": "items.csv", "users": "users.csv"}
CONFIG = {
    "run": ["own", "printed"],
    "datasets": {
        "own": FILES | {"title": NASTY + LONG[:70], "fairness": FAIRNESS},
        "printed": FILES | {"paper": "movies"},
    },
    "models": list(MODELS),
    "rerankers": RERANKERS,
    "metrics": ["ndcg_linear"],
    "seeds": SEEDS,
    "k": K,
    "paired_tests": {"Tuned": ["Joint", "OR"], "Joint": ["Tuned"]},
    "settings": {name: {"use": "CL"} for name in RERANKERS[5:]},
}
COMBINED = "tables/combined/own.md"
TUNING = {"settings": {"weight": 0.25}, "rule": str(Rule("ndcg", "higher")), "met": False}


def _labels(names, rng):
    own = [rng.permutation(len(names))[: rng.integers(1, 3)] for _ in range(ITEMS)]
    own[: len(names)] = np.arange(len(names))[:, None]
    return Labels(names, offsets_of(np.array(list(map(len, own)))), np.concatenate(own))


def _dataset():
    rng = np.random.default_rng(0)
    rated = np.array([rng.permutation(ITEMS)[:20] for _ in range(USERS)])

    def ratings(items):
        users = np.repeat(np.arange(USERS), items.shape[1])
        return Interactions(users, items.ravel(), np.ones(items.size))

    return Dataset(
        [f"{NASTY}{user}" for user in range(USERS)],
        [str(item) for item in range(ITEMS)],
        _labels(GROUPS, rng),
        _labels(CATEGORIES, rng),
        ratings(rated[:, :14]),
        ratings(rated[:, 14:]),
        {
            "Title": [f"{(NASTY, LONG, 'Book')[item % 3]} {item}" for item in range(ITEMS)],
            "maker": [(NASTY, LONG)[item % 2] for item in range(ITEMS)],
        },
        user_attributes={"age": [(NASTY, LONG)[user % 2] for user in range(USERS)]},
    )


DATASET = _dataset()


def lists_of(model, seed, reranker):
    """Each later re-ranker adds more noise to the model's scores. `Half` omits half of OR's lists."""
    if reranker == "Half":
        own, users = lists_of(model, seed, "OR"), np.arange(USERS // 2 * K) // K
        return Lists.by_score(users, own.items[: len(users)], own.scores[: len(users)], USERS)
    rng = np.random.default_rng([list(MODELS).index(model), seed])
    scores, noise = rng.normal(size=(2, USERS, ITEMS))
    scores += 0.3 * RERANKERS.index(reranker) * noise
    scores[DATASET.test.users, DATASET.test.items] += MODELS[model]
    scores[DATASET.train.users, DATASET.train.items] = -np.inf
    users, items = np.indices(scores.shape).reshape(2, -1)
    return Lists.by_score(users, items, scores.ravel(), USERS).head(K)


class _Files(list):
    def __init__(self, *paths, **named):
        super().__init__(paths)
        vars(self).update(named)


class _Wildcards(dict):
    __getattr__ = dict.__getitem__


def _script(name, given, made, params, **wildcards):
    job = SimpleNamespace(
        input=given, output=made, params=SimpleNamespace(**params), wildcards=_Wildcards(wildcards)
    )
    with mock.patch("moregin.pipeline.job.job", lambda _: contextlib.nullcontext([])):
        runpy.run_path(str(ROOT / f"scripts/{name}.py"), {"snakemake": job})


def _evaluate(experiment, model, seed):
    folder = f"{experiment.name}/{model}/{seed}"
    names = [name for name in experiment.rerankers if name != "Partial" or model == "BPRMF"]
    facts = {"MOReGIn": {"items_by_phase": [7, 2, 1]}, "Tuned": {"tuning": TUNING}}
    facts["Joint"] = {"misses": {NASTY: -0.1}, "shortfall": 0.1, "notes": [f"{LONG} is short"]}
    facts["PF"] = {"notes": ["off by 1", "off by 2", f"{MODELS[model] > 0:d} ties"]}
    for name in names:
        columns = list_columns(DATASET, lists_of(model, seed, name), {})
        write_columns(f"{folder}/{name}.tsv", columns)
        write_json(f"{folder}/{name}.json", {"notes": []} | facts.get(name, {}))
    save_candidates(f"{folder}/candidates.npz", lists_of(model, seed, "OR"), {"notes": []})
    given = _Files(split="split.npz", candidates=f"{folder}/candidates.npz")
    given.lists, given.facts = (
        [f"{folder}/{one}.{end}" for one in names] for end in ("tsv", "json")
    )
    made = _Files(summary=f"{folder}/evaluation.json", per_user=f"{folder}/per_user.parquet")
    params = {"accuracy": builtin.ACCURACY, "k": K, "targets": experiment.targets}
    params |= {"rerankers": names, "metrics": [one.spec for one in experiment.metrics.values()]}
    place = {"experiment": experiment.name, "engine": "builtin", "model": model, "seed": str(seed)}
    _script("evaluate", given, made, params, **place)
    return made.summary


def _sweeps():
    """One curve is over weights, and one over a grid of two settings."""
    values = [
        {"ndcg": 0.1 * at, "user_miscalibration": 1.1 + 0.1 * at, "delta_total": 0.2}
        for at in range(4)
    ]
    settings = {
        "Joint": [{"weight": at, "settings": {"weight": at}} for at in range(4)],
        "Tuned": [{"settings": {"weight": at // 2, "depth": at % 2}} for at in range(4)],
    }
    for name, own in settings.items():
        points = [one | other for one, other in zip(own, values, strict=True)]
        about = {"engine": "builtin", "model": "ItemKNN", "reranker": name}
        write_json(f"{name}.sweep.json", about | {"points": points})
    return [f"{name}.sweep.json" for name in settings]


def _measure_and_draw(experiment):
    name, figures = experiment.name, figure_files(experiment)
    summaries = [_evaluate(experiment, model, seed) for model in MODELS for seed in SEEDS]
    made = _Files(description=f"{name}/description.json", title=f"{name}/title.txt")
    _script("describe", _Files("split.npz"), made, {"targets": experiment.targets, "title": name})
    given = _Files(summaries=summaries, description=made.description, sweeps=_sweeps())
    params = {"headings": [heading_of(experiment)], "names": figures}
    _script("figures", given, _Files(svg=[f"figures/{name}/any.svg"]), params)
    return summaries


def write_reports(folder):
    """Write `own.html`, of the user's dataset alone, and `both.html`."""
    with contextlib.chdir(folder):
        Path("ratings.csv").write_text("user,item,rating,timestamp\n")
        Path("items.csv").write_text("item,groups,categories,maker\n")
        Path("users.csv").write_text("user,age\n")
        Path("own.yaml").write_text(json.dumps(CONFIG))
        plan = plan_of(ROOT / "config.yaml", CONFIG, [Path("own.yaml")], {})
        save_dataset("split.npz", DATASET, {"notes": [NASTY + LONG]})
        summaries = [path for one in plan.datasets for path in _measure_and_draw(one)]
        headings = [heading_of(experiment) for experiment in plan.datasets]
        made = _Files(csv="tests.csv", json="tests.json")
        _script("paired_tests", _Files(summaries=summaries), made, {"headings": headings})
        write_text(COMBINED, "Any table")
        variant = plan.all_genres["printed"]
        all_genres = [_evaluate(variant, model, SEEDS[0]) for model in MODELS]
        for page, own in (("own", headings[:1]), ("both", headings)):
            given = _Files(combined=[COMBINED], summaries=summaries, tests=made.json)
            given.descriptions = [f"{one['name']}/description.json" for one in own]
            given.figures = sorted(map(str, Path("figures").glob("*/*")))
            params = {"headings": own, "config": plan.resolved(), "with_curves": CONFIG["run"]}
            given.all_genres, params["all_genres"] = all_genres, {"printed": heading_of(variant)}
            _script("write_report", given, _Files(page=f"{page}.html", provenance="p.json"), params)
