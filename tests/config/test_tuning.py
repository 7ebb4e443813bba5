import pytest

from moregin.components import Context, Metric, Reranker, running
from moregin.components.lookup import resolve_instance
from moregin.config.tuning_rule import Rule
from moregin.core.errors import InputError
from moregin.core.targets import compute_targets
from moregin.metrics.evaluation import evaluate
from moregin.pipeline import training
from moregin.pipeline.paths import VALIDATION, Paths
from moregin.pipeline.tuning import choose, measure_grid
from support import cases, components

POINTS = [
    {"settings": {"weight": 0}, "ndcg": 0.30, "error": 0.9},
    {"settings": {"weight": 1}, "ndcg": 0.28, "error": 0.4},
    {"settings": {"weight": 2}, "ndcg": 0.28, "error": 0.3},
    {"settings": {"weight": 3}, "ndcg": 0.20, "error": 0.1},
]


@pytest.mark.parametrize(
    ("rule", "weight"),
    [
        (Rule("ndcg", "higher"), 0),
        (Rule("error", "lower"), 3),
        (Rule("ndcg", "higher", at_most={"error": 0.4}), 1),
        (Rule("ndcg", "higher", at_most={"error": "Other"}), 2),
        (Rule("error", "lower", at_least={"ndcg": 0.28}), 2),
        (Rule("error", "lower", at_least={"ndcg": "Other"}), 0),
    ],
)
def test_the_best_point_within_the_limits_is_chosen(rule, weight):
    trials = [{"ndcg": 0.1, "error": 0.95}, {"ndcg": 0.29, "error": 0.35}]
    rival = choose(
        "Other", [{"settings": {}} | trial for trial in trials], Rule("ndcg", "higher"), {}
    )
    choice = choose("R", POINTS, rule, {"Other": rival})
    assert choice["chosen"] == {"weight": weight} and choice["met"]


def test_where_no_point_meets_the_limits_the_nearest_is_used_with_a_warning(caplog):
    choice = choose("R", POINTS, Rule("ndcg", "higher", at_most={"error": 0.05}), {})
    assert choice["chosen"] == {"weight": 3} and not choice["met"]
    assert "error at most 0.05" in caplog.text and "misses that by 0.05" in caplog.text


def test_a_rule_of_its_own_replaces_the_shared_one(plan):
    made = plan(
        "tuning: {at_most: {delta_total: 1e-3}}\n"
        "settings:\n"
        "  CL: {weight: [0.5, 0.9], tuning: {best: user_miscalibration, at_least: {ndcg: PF}}}\n"
        "  Joint: {weight: [1, 2, 2], scores: [range, rank]}\n"
        "  MOReGIn: {buckets: [each]}"
    )["movies"]
    assert made.rules == {
        "CL": Rule("user_miscalibration", "lower", at_least={"ndcg": "PF"}),
        "Joint": Rule("ndcg", "higher", at_most={"delta_total": 0.001}),
    }
    assert {name: len(points) for name, points in made.curves.items()} == {"CL": 2, "Joint": 4}


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("{best: ndgc}", "line 2: settings.CL.tuning.best: unknown metric 'ndgc'; did you mean"),
        ("{at_most: {ndcg_linear: 1}}", "needs a place in `metrics`"),
        ("{at_most: {ndcg: Mine}}", "'Mine' is neither a number nor one of `rerankers`"),
        ("{at_most: {ndcg: true}}", "neither a number nor a re-ranker's name"),
        ("{at_most: {ndcg: CL}}", "depend on their own choice"),
        ("{atmost: {}}", "did you mean 'at_most'"),
    ],
)
def test_a_bad_rule_is_refused_before_any_job(plan, rule, cause):
    with pytest.raises(InputError, match=cause):
        plan(f"settings:\n  CL: {{weight: [0.5, 0.9], tuning: {rule}}}")


@pytest.mark.parametrize(
    ("name", "limit"), [("CL", "user_miscalibration"), ("PMMF", "delta_total")]
)
def test_a_grid_without_a_rule_is_refused_with_one_to_copy(plan, name, limit):
    config = f"rerankers: [{name}]\nsettings: {{{name}: {{weight: [0.5, 0.9]}}}}\n"
    with pytest.raises(InputError, match=f"line 2: settings.{name}: .* no `tuning` rule") as error:
        plan(config)
    rule = str(error.value).split("`")[-2]
    assert list(plan(config + rule)["movies"].rules[name].at_most) == [limit]


@pytest.mark.parametrize(
    ("config", "place"),
    [
        ("settings: {BPRMF: {lr: [0.1, 1]}}\ntuning: {best: recall}", "tuning"),
        ("k: 5\nsettings: {CL: {tuning: {best: ndcg}}}", "settings.CL.tuning"),
    ],
)
def test_a_rule_that_would_choose_nothing_is_refused(plan, config, place):
    with pytest.raises(InputError, match=f"line 2: {place}: .* choose nothing.*`primary_metric`"):
        plan(config)


def test_a_shared_rule_need_serve_only_one_dataset_and_goes_by_the_primary_metric(plan):
    made = plan(
        "tuning: {at_most: {delta_total: 0.1}}\nprimary_metric: recall@5\n"
        "datasets: {movies_published: {settings: {CL: {weight: [0.5, 0.9]}}}}"
    )
    assert not made["movies"].rules and made["movies_published"].rules["CL"].best == "recall@5"


def test_a_rule_needs_the_columns_of_its_metrics(plan):
    config = "rerankers: [CL]\nsettings: {CL: {weight: [0.5, 0.9]}}\n"
    assert "groups" not in plan(config + "tuning: {best: ndcg}")["movies"].needed_by
    limited = plan(config + "tuning: {at_most: {delta_total: 0.05}}")
    assert "delta_total" in limited["movies"].needed_by["groups"]


@pytest.mark.parametrize("name", ["OR", "moregin"])
def test_outside_lists_cannot_take_a_built_in_name(plan, write, name):
    write("theirs.tsv", "")
    lists = f"{{{name}: {{ItemKNN: theirs.tsv}}}}"
    with pytest.raises(InputError, match="another re-ranker has this name"):
        plan(f"rerankers: [Joint]\ndatasets: {{movies: {{lists: {lists}}}}}")


def test_outside_candidates_for_the_test_split_alone_cannot_be_tuned_on(plan, write):
    write("theirs.tsv", "")
    config = (
        "datasets: {movies: {candidates: {Theirs: theirs.tsv}}}\nsettings: {CL: {weight: [0, 1]}}"
    )
    with pytest.raises(InputError, match="no candidates for the validation split"):
        plan(config + "\ntuning: {best: ndcg}")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("{validation: a.tsv}", r"candidates.Theirs.test: "),
        ("{valid: a.tsv, test: a.tsv}", "unknown key 'valid'"),
        ("{validation: b.tsv, test: a.tsv}", "candidates.Theirs: no such file: b.tsv"),
        ("[a.tsv]", "is neither a path nor"),
    ],
)
def test_the_files_of_outside_candidates_are_checked(plan, write, files, cause):
    write("a.tsv", "")
    with pytest.raises(InputError, match=cause):
        plan(f"datasets: {{movies: {{candidates: {{Theirs: {files}}}}}}}")


@pytest.mark.parametrize("files", ["c.tsv", "{test: c.tsv}"])
def test_other_test_candidates_inherit_no_validation_candidates(plan, write, files):
    for name in "abc":
        write(f"{name}.tsv", "")
    made = plan(
        "run: [demo, same, other]\ndatasets:\n"
        "  demo: {candidates: {Theirs: {validation: a.tsv, test: b.tsv}}}\n"
        f"  same: {{like: demo}}\n  other: {{like: demo, candidates: {{Theirs: {files}}}}}"
    )
    assert (made["other"].outside_models, made["other"].outside_validation) == (
        {"Theirs": "c.tsv"},
        {},
    )
    shared = Paths(made).candidates("same", "external", "Theirs", "validation")
    assert shared == "results/demo/external/Theirs/validation/candidates.npz"


def test_a_metric_of_ones_own_tunes_models_under_the_runs_targets(plan, write):
    declared = "from moregin.components import declare\n@declare(better='lower')\n"
    write("own.py", declared + "def own(lists, data, k):\n    return data.targets['low'].max()\n")
    made = plan("primary_metric: Own\ngroup_targets: equal\nsettings: {Own: {use: 'own.py:own'}}")
    assert made["movies"].model_tuning["targets"]["group_targets"] == "equal"


def test_tuning_candidates_come_from_the_validation_split_at_full_length(plan):
    paths = Paths(plan("seeds: [7, 8]"))
    assert paths.split("movies", VALIDATION) == "results/movies/data/validation.npz"
    job = paths.training("movies", "BPRMF", VALIDATION)
    assert (job["seed"], job["top_n"]) == (7, 1000)


@pytest.mark.parametrize("name", ["CL", "Joint"])
def test_each_point_of_a_grid_measures_as_a_single_run(name):
    dataset = cases.synthetic_split(users=200, items=150, ratings=4000)
    candidates = components.trained(dataset, "ItemKNN", 60)
    context = Context(dataset, compute_targets(dataset), 10)
    settings = [{"weight": w, "scores": s} for w in (1.0, 0.1) for s in ("rank", "range")]
    grid = [resolve_instance(Reranker, name, values) for values in settings]
    metrics = [resolve_instance(Metric, "user_miscalibration")]
    points = measure_grid(grid, candidates, context, metrics)
    assert [point["settings"] for point in points] == settings
    for point, alone in zip(points, grid, strict=True):
        lists = running.rerank(alone, candidates, context).lists
        expected = evaluate(metrics, lists, context).metrics["user_miscalibration"]
        assert point["user_miscalibration"] == pytest.approx(expected, abs=0.005)


def test_a_models_trials_never_see_the_test_set(plan):
    made = plan("settings: {BPRMF: {lr: [0.1, 1]}}")
    splits = {Paths(made).split("movies", trial) for trial in made["movies"].trials("BPRMF")}
    assert splits == {"results/movies/data/validation.npz"}


def test_of_a_models_equally_good_trials_the_first_is_chosen():
    dataset = cases.dataset("AAA", "xxx", [(0, 0, 1)], [(0, 1, 1)])
    trials = [
        ({"trial": name, "settings": {}}, cases.lists([[item]]))
        for name, item in (("miss", 2), ("first hit", 1), ("second hit", 1))
    ]
    context = Context(dataset, compute_targets(dataset), 1)
    choice = training.choose(trials, resolve_instance(Metric, "ndcg"), context)
    assert choice["chosen_trial"] == "first hit"
