import pytest

from moregin.core.errors import InputError
from moregin.elliot.checkout import check_checkout
from moregin.paper.departures import find_departures
from moregin.pipeline.headings import build_heading
from moregin.rerank import joint
from support.workflow import ROOT


def departures(experiment):
    return [text for _, text in find_departures(experiment)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("k: 5\nSeeds: [1]", "own.yaml, line 2: Seeds: unknown key 'Seeds'; did you mean 'seeds'?"),
        (
            "datasets:\n  movies:\n    movielenz: x",
            "line 3: datasets.movies.movielenz: unknown key",
        ),
        ("settings:\n  BPRMF: {rate: 1}", "own.yaml, line 2: settings.BPRMF.rate: unknown setting"),
        ("settings:\n  BPR: {lr: 1}", "did you mean 'BPRMF'?"),
        ("settings: {BPRMF: {epochs: [1, 2.5]}}", "2.5 is not a whole number"),
        ("settings: {Joint: {weight: []}}", "cannot be empty"),
        ("split: {method: time}", "'time' is not one of 'user_temporal'"),
        ("models: [itemknn]", "did you mean 'ItemKNN'?"),
        ("run: [books]", "unknown name 'books'"),
        ("seeds: 42", "own.yaml, line 1: seeds: 42 should be a valid list"),
        ("k: 101", "k: 101 is not a whole number from 1 to 100"),
        ("top_n: 5", "more than top_n"),
        ("k: 5\nk: 6", "own.yaml, line 2: the key 'k' is given twice"),
        ("group_targets: {NO: 1}", "in quotes"),
        ("datasets: {'a/../b': {ratings: x}}", "since it becomes a folder"),
        (
            "datasets: {movies: {movielens: nowhere}}",
            "datasets.movies.movielens: no such file: nowhere",
        ),
        ("run: [x]\ndatasets: {x: {title: a}}", "give one of `ratings`"),
        (
            "run: [x]\ndatasets: {x: {separator: a}}",
            "line 2: datasets.x: your own files need `ratings`",
        ),
        ("k: true", "True is not a whole number"),
        ("seeds: [1, 1]", "1 is listed twice"),
        ("datasets: [a]", "line 1: datasets: ['a'] should be a valid dictionary"),
        ("datasets: {movies: 3}", "datasets.movies: 3 should be a mapping"),
        ("group_targets: {A: 2}", "group_targets.A: 2 is not a number from 0 to 1"),
        ("mirrors: {x: 'http://a'}", "mirrors.x: 'x' should be 'ml-1m.zip'"),
        (
            "datasets:\n demo:\n  synthetic: {user: 3}",
            "line 3: datasets.demo.synthetic.user: unknown",
        ),
        ("datasets: {movies: {continents: realinged}}", "it may also be 'realigned'"),
        ("run: [a]\ndatasets: {a: {like: moveis}}", "line 2: datasets.a.like: unknown dataset"),
        ("run: [a]\ndatasets: {a: {like: b}, b: {like: a}}", "in a circle"),
        ("models: [Joint]", "'Joint' is a re-ranker, not a model"),
        (
            "rerankers: [J]\nsettings:\n J: {use: Jiont}",
            "line 3: settings.J.use: unknown built-in component",
        ),
        ("settings:\n J: {use: Joint, wieght: 1}", "line 2: settings.J.wieght: unknown setting"),
        ("settings: {CL: {use: Joint}}", "CL is built in"),
        (
            "models: [M]\nsettings:\n M: {use: 'no.py:f'}",
            "line 3: settings.M.use: no such file: no.py",
        ),
        (
            "models: [M]\nsettings:\n M: {use: 'no.such:f'}",
            "line 3: settings.M.use: no module 'no'",
        ),
        ("metrics: [Table1]\nsettings: {Table1: {use: map}}", "'Table1' is taken"),
        ("rerankers: [CL, cl]\nsettings: {cl: {use: CL}}", "'cl' is taken"),
    ],
)
def test_a_fault_names_its_file_line_and_key(plan, text, cause):
    with pytest.raises(InputError) as error:
        plan(text)
    assert cause in str(error.value)


def test_a_dataset_overrides_the_shared_settings(plan):
    made = plan(
        "settings: {BPRMF: {lr: 1e-3, factors: 4}}\ndatasets: {movies: {continents: authors, k: 5, settings: {BPRMF: {factors: [2, 3]}}}}"
    )
    assert [
        (point["lr"], point["factors"])
        for point in [instance.values for instance in made["movies"].models["BPRMF"]]
    ] == [
        (0.001, 2),
        (0.001, 3),
    ]
    assert departures(made["movies"]) == [
        "k is 5",
        "BPRMF.factors is chosen from 2, 3",
        "BPRMF.lr is 0.001",
    ]


def test_the_songs_config_has_the_papers_settings(plan, write):
    songs = plan(
        (ROOT / "configs/songs.yaml").read_text().replace("data/songs.csv", write("songs.csv", ""))
    )
    grids = {
        name: [instance.values for instance in grid] for name, grid in songs["songs"].models.items()
    }
    files = songs["songs"].inputs.files
    assert (grids["BPRMF"][0]["lr"], grids["SVDpp"][0]["lr"], grids["NeuMF"][0]["factors"]) == (
        1.346,
        0.001,
        10,
    )
    assert files["ratings"] == files["items"] and songs["songs"].paper == "songs"


def test_the_engine_follows_elliots_home(plan):
    assert plan("").engines == plan("engine: builtin\nelliot: {home: x}").engines == ["builtin"]
    assert plan("elliot: {home: x}").engines == ["elliot"]
    with pytest.raises(InputError, match="only the built-in engine"):
        plan("settings: {SVDpp: {variant: textbook}}").refuse_what_elliot_lacks()


def test_elliots_checkout_is_checked(write, tmp_path):
    def cause(**elliot):
        with pytest.raises(InputError) as error:
            check_checkout(elliot, with_conda=False)
        return str(error.value)

    assert "none is named" in cause() and "lacks elliot/run.py" in cause(home=str(tmp_path))
    write("elliot/run.py", "")
    write("elliot/__init__.py", "__version__ = '0.3.0'")
    assert "holds Elliot 0.3.0, not 0.3.1" in cause(home=str(tmp_path))
    write("elliot/__init__.py", "__version__ = '0.3.1'")
    assert "--sdm conda" in cause(home=str(tmp_path))
    assert "is not a program" in cause(home=str(tmp_path), python="no-such-python")


def test_only_the_papers_rerankers_can_depart_from_it(plan):
    made = plan("settings: {MOReGIn: {buckets: each}, Joint: {weight: 1}}")
    assert departures(made["movies_published"]) == ["MOReGIn.buckets is each"]


def test_a_model_that_is_not_run_is_no_departure(plan):
    assert not departures(plan("models: [ItemKNN]\nsettings: {BPRMF: {lr: 1}}")["movies_published"])


def test_a_table_of_continents_departs_from_the_paper(plan, write):
    write("mine.csv", "movie_id,country,continent\n1,France,EU\n")
    config = "datasets: {movies: {continents: mine.csv, columns: {groups: continent}}}"
    assert departures(plan(config)["movies"]) == ["continents come from mine.csv"]


def test_named_instances_start_from_the_components_own_defaults(plan):
    made = plan(
        "rerankers: [J8, Joint, Loose]\nsettings: {Joint: {exposure: true}, J8: {use: Joint, weight: 8},"
        " Loose: {use: Joint, weight: 2}}"
    )["movies"]
    assert list(made.rerankers) == ["Joint", "J8", "Loose"]
    assert made.rerankers["J8"][0].values == vars(joint.Settings(weight=8))
    assert list(made.curves) == ["Joint", "J8"]  # Loose lies on J8's curve


def test_a_curve_is_checked_before_any_job(plan, write):
    write(
        "methods.py",
        "from moregin.components import declare\n@declare(swept='x')\ndef f(c, d, k, y=1): ...",
    )
    with pytest.raises(InputError, match="cannot be swept .* unknown setting 'x'"):
        plan("rerankers: [F]\nsettings: {F: {use: 'methods.py:f'}}")


def test_any_of_elliots_models_can_be_named_on_its_engine(plan, write):
    write("e/elliot/recommender/__init__.py", "from .a import MultiVAE, \\\n    ItemKNN, Slim")
    config = (
        "models: [MultiVAE, Theirs, ItemKNN]\nelliot: {home: e}\nengine: [builtin, elliot]\n"
        "settings: {MultiVAE: {lr: [0.1, 0.2], latent_dim: 8}, Theirs: {use: 'elliot:ItemKNN'}}"
    )
    made = plan(config)
    assert made.rows(made["movies"]) == [
        ("elliot", "MultiVAE"),
        ("elliot", "Theirs"),
        ("builtin", "ItemKNN"),
        ("elliot", "ItemKNN"),
    ]
    assert made["movies"].models["MultiVAE"][1].values == {"lr": 0.2, "latent_dim": 8}
    for wrong, cause in [
        (config.replace("elliot:ItemKNN", "elliot:Slam"), "did you mean 'Slim'"),
        (config.replace("latent_dim", "meta"), "settings.MultiVAE.meta: this cannot be given"),
        ("models: [Theirs]\nsettings: {Theirs: {use: 'elliot:Slim'}}", "needs a checkout"),
    ]:
        with pytest.raises(InputError, match=cause):
            plan(wrong)


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ("{pf: {ItemKNN: a.tsv}}", "lists.pf: another re-ranker has this name"),
        ("{Theirs: {ItemKN: a.tsv}}", "lists.Theirs.ItemKN: unknown model 'ItemKN'"),
        ("{Theirs: {ItemKNN: b.tsv}}", "no such file: b.tsv"),
    ],
)
def test_finished_lists_are_checked_before_any_job(plan, write, lists, cause):
    write("a.tsv", "")
    with pytest.raises(InputError, match=cause):
        plan(f"datasets: {{movies: {{lists: {lists}}}}}")


def test_what_is_defined_but_not_run_is_noted(plan):
    defined = "datasets: {mine: {like: demo}}\nsettings: {Joint8: {use: Joint, weight: 8}}\n"
    dataset, reranker = plan(defined).unused
    assert "`run: [mine]`" in dataset and reranker.startswith("'Joint8' is defined")
    assert not plan(defined + "run: [demo]\nrerankers: [Joint8]").unused and not plan("").unused


TWO = "run: [demo, other]\ndatasets: {other: {like: demo, rerankers: [OR, CL], models: [EASE]}}\n"


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("paired_tests: {Joint: [PMMF]}", "paired_tests: unknown re-ranker 'PMMF'"),
        ("paired_tests: every", "paired_tests: 'every' is neither 'all' nor"),
        ("paired_tests: {Joint: CL}", "paired_tests.Joint: 'CL' should be a valid list"),
        ("paired_tests: {PF: [CL]}\ntable: {rerankers: [CL]}", "no dataset's table shows both"),
        ("table: {metrics: [ndcg, coverage]}", "table.metrics: .* unknown metric 'coverage'"),
        ("table: {rerankers: [OR, Jiont]}", "table.rerankers: .* did you mean 'Joint'"),
        ("table: {models: [EASE]}", "table.models: demo has none of these"),
        ("table: {models: []}", "table.models: "),
        ("table: {rows: [OR]}", "table.rows: unknown key"),
    ],
)
def test_a_table_and_its_tests_name_only_what_is_run(plan, key, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        plan(TWO + key)


def test_each_dataset_tests_the_pairs_that_its_table_shows(plan):
    def pairs(keys):
        headings = map(build_heading, plan(TWO + keys).datasets)
        return [[" ".join(pair) for pair in heading["pairs"]] for heading in headings]

    table = "table: {rerankers: [PF, OR, CL]}\n"
    assert pairs(table + "paired_tests: {PF: [CL]}") == [["PF OR", "CL OR", "PF CL"], ["CL OR"]]
    assert pairs(table + "paired_tests: all") == [["PF OR", "CL OR", "CL PF"], ["CL OR"]]
    assert [len(tested) for tested in pairs("paired_tests: all")] == [10, 1]


@pytest.mark.parametrize(
    ("primary", "upright"),
    [
        ("user_miscalibration", ["ndcg", "user_miscalibration"]),
        ("delta_total", ["delta_total", "ndcg"]),
    ],
)
def test_no_metric_is_plotted_against_itself(plan, primary, upright):
    heading = build_heading(plan(f"run: [demo]\nprimary_metric: {primary}").datasets[0])
    assert [up for _, up in heading["trade_offs"].values()] == upright


def test_the_report_is_told_what_a_users_function_does_and_which_targets_count(plan, write):
    write("mine.py", 'def f(candidates, data, k):\n    """Does\n    this.\n\n    More."""')
    made = plan(
        "run: [demo]\nrerankers: [Mine, J]\nsettings: {Mine: {use: 'mine.py:f'}, J: {use: Joint}}\n"
        "fairness: [{attribute: groups, targets: equal}]\nsplit: {method: leave_last_out}"
    )
    heading = build_heading(made.datasets[0])
    assert heading["meanings"]["Mine"] == "Does this."
    assert heading["meanings"]["J"].startswith("Joint, under another name.")
    assert heading["split"] == "The test set is each user's latest rating."
    assert heading["metrics"]["delta_total[groups]"]["label"] == "visibility disparity by group"


def test_only_a_table_with_printed_cells_has_the_papers_number_and_codes_have_names(plan):
    movies, replay = map(build_heading, plan("run: [movies, movies_published]").datasets)
    assert movies["metrics"]["delta_genre"]["title"].startswith("ΔGenre")
    assert replay["metrics"]["delta_genre"]["title"].startswith("Table 2. ΔGenre")
    codes = movies["user_codes"]
    assert (codes["age"]["1"], codes["occupation"]["12"]) == ("under 18", "programmer")
