import pytest

from moregin.components import Context, Metric, Reranker, running
from moregin.components.lookup import instance_of
from moregin.errors import InputError
from moregin.metrics.evaluation import evaluate
from moregin.pipeline.paths import VALIDATION, Paths
from moregin.pipeline.tuning import Rule, choose, measure_grid
from moregin.targets import targets_of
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
    choice = choose("R", POINTS, rule, {"Other": {"ndcg": 0.29, "error": 0.35}})
    assert choice["chosen"] == {"weight": weight} and choice["met"]


def test_where_no_point_meets_the_limits_the_nearest_is_used_with_a_warning(caplog):
    choice = choose("R", POINTS, Rule("ndcg", "higher", at_most={"error": 0.05}), {})
    assert choice["chosen"] == {"weight": 3} and not choice["met"]
    assert "error at most 0.05" in caplog.text and "misses that by 0.05" in caplog.text


def test_a_rule_of_its_own_replaces_the_shared_one(plan):
    own = plan(
        "tuning: {at_most: {delta_total: 1e-3}}\n"
        "settings:\n"
        "  CL: {weight: [0.5, 0.9], tuning: {best: user_miscalibration, at_least: {ndcg: PF}}}\n"
        "  Joint: {weight: [1, 2, 2], scores: [range, rank]}\n"
        "  MOReGIn: {buckets: [each]}"
    )["movies"]
    assert own.rules == {
        "CL": Rule("user_miscalibration", "lower", at_least={"ndcg": "PF"}),
        "Joint": Rule("ndcg", "higher", at_most={"delta_total": 0.001}),
    }
    assert {name: len(points) for name, points in own.curves.items()} == {"CL": 2, "Joint": 4}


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


def test_a_rule_needs_the_columns_of_its_metrics(plan):
    config = "rerankers: [CL]\nsettings: {CL: {weight: [0.5, 0.9]}}\n"
    assert "groups" not in plan(config)["movies"].needed_by
    limited = plan(config + "tuning: {at_most: {delta_total: 0.05}}")
    assert "delta_total" in limited["movies"].needed_by["groups"]


@pytest.mark.parametrize("name", ["OR", "moregin"])
def test_outside_lists_cannot_take_a_built_in_name(plan, write, name):
    write("theirs.tsv", "")
    lists = f"{{{name}: {{ItemKNN: theirs.tsv}}}}"
    with pytest.raises(InputError, match="another re-ranker has this name"):
        plan(f"rerankers: [Joint]\ndatasets: {{movies: {{lists: {lists}}}}}")


def test_outside_candidates_cannot_be_tuned_on(plan, write):
    write("theirs.tsv", "")
    config = (
        "datasets: {movies: {candidates: {Theirs: theirs.tsv}}}\nsettings: {CL: {weight: [0, 1]}}"
    )
    with pytest.raises(InputError, match="no candidates for the validation split"):
        plan(config)


def test_tuning_candidates_come_from_the_validation_split_at_full_length(plan):
    paths = Paths(plan("seeds: [7, 8]"))
    assert paths.split("movies", VALIDATION) == "results/movies/data/validation.npz"
    training = paths.training("movies", "BPRMF", VALIDATION)
    assert (training["seed"], training["top_n"]) == (7, 1000)


@pytest.mark.parametrize("name", ["CL", "Joint"])
def test_each_point_of_a_grid_measures_as_a_single_run(name):
    dataset = cases.synthetic_split(users=200, items=150, ratings=4000)
    candidates = components.trained(dataset, "ItemKNN", 60)
    context = Context(dataset, targets_of(dataset), 10)
    settings = [{"weight": w, "scores": s} for w in (1.0, 0.1) for s in ("rank", "range")]
    grid = [instance_of(Reranker, name, one) for one in settings]
    metrics = [instance_of(Metric, "user_miscalibration")]
    points = measure_grid(grid, candidates, context, metrics)
    assert [point["settings"] for point in points] == settings
    for point, alone in zip(points, grid, strict=True):
        lists = running.rerank(alone, candidates, context).lists
        expected = evaluate(metrics, lists, context).metrics["user_miscalibration"]
        assert point["user_miscalibration"] == pytest.approx(expected, abs=0.005)
