"""A run of made-up lists, put through the real scripts from `evaluate` on, without Snakemake."""

import base64
import contextlib
import json
import re
import runpy
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from moregin.components import builtin
from moregin.config.plan import load_plan
from moregin.config.tuning_rule import Rule
from moregin.core.types import Dataset, Interactions, Labels, Lists, start_offsets
from moregin.files.atomic import write_json, write_text
from moregin.files.output import list_columns, write_columns
from moregin.files.store import save_candidates, save_dataset
from moregin.paper.variants import with_all_genres
from moregin.pipeline.headings import build_heading, figure_files, setting_options
from support.workflow import ROOT

NASTY = '=</td><script>alert(1)</script>"><img src=x> $x_{ 100% \\input{y} & #'
USER_MARK = "someone-"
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
        "printed": FILES | {"paper": "movies", "protocol": "paper"},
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
    codes = [rng.permutation(len(names))[: rng.integers(1, 3)] for _ in range(ITEMS)]
    codes[: len(names)] = np.arange(len(names))[:, None]
    return Labels(names, start_offsets(np.array(list(map(len, codes)))), np.concatenate(codes))


def _dataset():
    rng = np.random.default_rng(0)
    rated = np.array([rng.permutation(ITEMS)[:20] for _ in range(USERS)])

    def ratings(items):
        users = np.repeat(np.arange(USERS), items.shape[1])
        return Interactions(users, items.ravel(), np.ones(items.size))

    return Dataset(
        [f"{USER_MARK}{user}" for user in range(USERS)],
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
        headers={"groups": "continent", "provider": "maker"},
    )


DATASET = _dataset()


def made_up_lists(model, seed, reranker):
    """Each later re-ranker adds more noise to the model's scores. `Half` omits half of OR's lists."""
    if reranker == "Half":
        whole, users = made_up_lists(model, seed, "OR"), np.arange(USERS // 2 * K) // K
        return Lists.by_score(users, whole.items[: len(users)], whole.scores[: len(users)], USERS)
    rng = np.random.default_rng([list(MODELS).index(model), seed])
    scores, noise = rng.normal(size=(2, USERS, ITEMS))
    scores += 0.3 * RERANKERS.index(reranker) * noise
    scores[DATASET.test.users, DATASET.test.items] += MODELS[model]
    scores[DATASET.train.users, DATASET.train.items] = -np.inf
    users, items = np.indices(scores.shape).reshape(2, -1)
    return Lists.by_score(users, items, scores.ravel(), USERS).head(K)


class _Files(SimpleNamespace):
    def __iter__(self):
        """Provenance follows the seals of a job's inputs, and made-up files have none."""
        return iter(())


class _Wildcards(dict):
    __getattr__ = dict.__getitem__


def _script(name, given, made, params, **wildcards):
    job = SimpleNamespace(
        input=given, output=made, params=SimpleNamespace(**params), wildcards=_Wildcards(wildcards)
    )
    with mock.patch("moregin.pipeline.job.job", lambda _: contextlib.nullcontext({})):
        runpy.run_path(str(ROOT / f"scripts/{name}.py"), {"snakemake": job})


def _evaluate(experiment, model, seed):
    folder = f"{experiment.name}/{model}/{seed}"
    names = [name for name in experiment.rerankers if name != "Partial" or model == "BPRMF"]
    facts = {"MOReGIn": {"items_by_phase": [7, 2, 1]}, "Tuned": {"tuning": TUNING}}
    facts["Joint"] = {"misses": {NASTY: -0.1}, "shortfall": 0.1, "notes": {f"{LONG} is short": 0.5}}
    facts["PF"] = {
        "notes": {
            "off by 1": 0,
            "off by 2": 0,
            f"{MODELS[model] > 0:d} ties": 0.001 * MODELS[model],
        }
    }
    facts["PF"]["notes"]["see `weight`"] = 0.01
    facts["CL"] = {"ignored": ["exposure of maker"]}
    for name in names:
        columns = list_columns(DATASET, made_up_lists(model, seed, name), {})
        write_columns(f"{folder}/{name}.tsv", columns)
        write_json(f"{folder}/{name}.json", {"notes": {}} | facts.get(name, {}))
    save_candidates(f"{folder}/candidates.npz", made_up_lists(model, seed, "OR"), {"notes": {}})
    given = _Files(split="split.npz", candidates=f"{folder}/candidates.npz")
    given.lists, given.facts = (
        [f"{folder}/{name}.{end}" for name in names] for end in ("tsv", "json")
    )
    made = _Files(summary=f"{folder}/evaluation.json", per_user=f"{folder}/per_user.parquet")
    params = {
        "accuracy": builtin.ACCURACY,
        "k": K,
        "targets": experiment.targets,
        "rerankers": names,
    }
    params["metrics"] = [metric.spec for metric in experiment.metrics.values()]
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
    for name, grid in settings.items():
        points = [point | measured for point, measured in zip(grid, values, strict=True)]
        about = {"engine": "builtin", "model": "ItemKNN", "reranker": name}
        write_json(f"{name}.sweep.json", about | {"points": points})
    return [f"{name}.sweep.json" for name in settings]


def _measure_and_draw(experiment):
    name, figures = experiment.name, figure_files(experiment)
    summaries = [_evaluate(experiment, model, seed) for model in MODELS for seed in SEEDS]
    made = _Files(description=f"{name}/description.json", title=f"{name}/title.txt")
    _script(
        "describe", _Files(split="split.npz"), made, {"targets": experiment.targets, "title": name}
    )
    given = _Files(summaries=summaries, description=made.description, sweeps=_sweeps())
    params = {"headings": [build_heading(experiment)], "names": figures}
    _script("figures", given, _Files(svg=[f"figures/{name}/any.svg"]), params)
    return summaries


def write_reports(folder, **changes):
    """Write `own.html`, of the user's dataset alone, and `both.html`, with these keys changed."""
    config = CONFIG | changes
    with contextlib.chdir(folder):
        Path("ratings.csv").write_text("user,item,rating,timestamp\n")
        Path("items.csv").write_text("item,groups,categories,maker\n")
        Path("users.csv").write_text("user,age\n")
        Path("own.yaml").write_text(json.dumps(config))
        plan = load_plan(ROOT / "config.yaml", config, [Path("own.yaml")], {})
        save_dataset("split.npz", DATASET, {"notes": {NASTY + LONG: 0.1}, "share_changes": {}})
        summaries = [path for experiment in plan.datasets for path in _measure_and_draw(experiment)]
        headings = [build_heading(experiment) for experiment in plan.datasets]
        made = _Files(csv="tests.csv", json="tests.json")
        _script("paired_tests", _Files(summaries=summaries), made, {"headings": headings})
        write_text(COMBINED, "Any table")
        given = _Files(combined=[COMBINED], summaries=summaries, tests=made.json, all_genres=[])
        given.figures = sorted(map(str, Path("figures").glob("*/*")))
        params = {"config": plan.resolved(), "all_genres": {}}
        params["options"] = {each.name: setting_options(each) for each in plan.datasets}
        params["printed"] = ["own"]
        if variant := with_all_genres(plan.datasets[1]):
            given.all_genres = [_evaluate(variant, model, SEEDS[0]) for model in MODELS]
            params["all_genres"] = {"printed": build_heading(variant)}
        for page, shown in (("own", headings[:1]), ("both", headings)):
            given.descriptions = [f"{heading['name']}/description.json" for heading in shown]
            output = _Files(page=f"{page}.html", provenance="p.json", headline="console.txt")
            _script("write_report", given, output, params | {"headings": shown})


def words_in(path):
    """Return a page's text."""
    markup = "<style>.*?</style>|<pre>.*?</pre>|<.*?>"
    text = re.sub(markup, "", path.read_text("utf-8"), flags=re.S)
    return " ".join(text.replace("&#39;", "'").split())


def downloads_in(path):
    """Return the files that a page offers, by their names, which must differ."""
    found = re.findall(r'download="(.*?)" href="data:.*?,(.*?)"', path.read_text("utf-8"))
    assert len(dict(found)) == len(found)
    return {name: base64.b64decode(content) for name, content in found}
