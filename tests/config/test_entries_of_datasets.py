"""The entries of given splits, of filters, and of the public datasets."""

import pytest

from moregin.config.data_checks import check_against_data
from moregin.core.errors import InputError
from moregin.datasets import steam
from moregin.datasets.source import DOWNLOADS
from moregin.paper.departures import find_departures
from moregin.pipeline.paths import Paths


@pytest.fixture(autouse=True)
def files(write):
    write("a.csv", "user,item,rating,provider,genre\nu,a,1,p,X\nu,b,1,q,X\n")
    write("p.csv", "provider,continent,gender\np,EU,f\nq,AS,m\n")


def downloads(experiment):
    return {path for path in experiment.inputs.files.values() if path.startswith(DOWNLOADS)}


def config_with(entry, more=""):
    return f"run: [own]\ndatasets: {{own: {{{entry}}}}}\n{more}"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("train: a.csv", "own: your own files need `ratings`, or both `train` and `test`"),
        ("ratings: a.csv, validation: a.csv", "own.validation: give either `ratings`"),
        ("train: a.csv, test: b.csv", "own.test: no such file: b.csv"),
        ("like: demo, min_ratings: {users: 5}", "min_ratings.users: .* did you mean 'user'"),
        ("like: demo, max_items: 0", "max_items: 0 is not a whole number"),
        ("like: steam, folder: .", "own.folder: . is not Steam's: it lacks 'fairdiverse/steam.tr"),
        ("like: steam, steam_reviews: some", "own.steam_reviews: .*'played'"),
        ("like: ambar, folder: .", "own.folder: .* lacks 'ratings_info.csv'"),
    ],
)
def test_a_fault_is_placed(plan, entry, cause):
    with pytest.raises(InputError, match=f"own.yaml, line 2: datasets.*{cause}"):
        plan(config_with(entry))


def test_a_given_split_has_no_random_variant(plan):
    made = plan(config_with("train: a.csv, test: a.csv"))
    assert {dataset.split_from for dataset in Paths(made).variants} == {"own"}
    assert ("", "the split is given") in find_departures(made["own"])


@pytest.mark.parametrize("change", ["min_ratings: {item: 2}", "max_items: 99"])
def test_a_filter_departs_from_the_paper_and_shares_no_training(plan, change):
    made = plan(f"run: [songs, own]\ndatasets: {{own: {{like: songs, {change}}}}}")
    assert Paths(made).candidates("own", "builtin", "ItemKNN", 42).startswith("results/own/")
    assert [len(find_departures(dataset)) for dataset in made.datasets] == [0, 1]


def test_providers_columns_are_checked_before_any_job(plan):
    def check(entry, fairness):
        text = config_with(f"ratings: a.csv, {entry}", f"fairness: [{{attribute: {fairness}}}]")
        check_against_data(plan(text).datasets)

    check("providers: p.csv", "gender, at_least: {f: 0.4}")
    with pytest.raises(InputError, match="no item is in 'w'"):
        check("providers: p.csv", "gender, at_least: {w: 0.4}")
    with pytest.raises(InputError, match="a.csv with p.csv: no column .*'home'"):
        check("providers: p.csv, columns: {groups: home}", "gender")
    # The filter may leave only one of the two groups.
    check("providers: p.csv, max_items: 1", "groups, targets: {EU: 1}")


def test_the_music_datasets_are_defined(plan, write):
    ambar, songs = plan("run: [ambar, songs]").datasets
    assert (ambar.title, len(downloads(ambar)), ambar.paper) == ("AMBAR (random split)", 4, None)
    assert (songs.title, len(downloads(songs)), songs.paper) == ("songs (unverified)", 1, "songs")
    assert songs.models["BPRMF"][0].values["lr"] == 1.346
    for name in ("ratings", "tracks", "artists", "users"):
        write(f"{name}_info.csv", "")
    local = plan("run: [ambar]\ndatasets: {ambar: {folder: .}}")["ambar"]
    assert (downloads(local), local.max_items, local.split) == (set(), 16_380, ambar.split)


def test_a_folder_is_steams_in_its_entry_and_in_those_like_it(plan, write):
    shipped = plan("run: [steam]")["steam"]
    assert (shipped.title, shipped.protocol, len(downloads(shipped))) == ("Steam", "standard", 8)
    for path, _ in steam.FOLDER.files.values():
        write(path, "")
    for text in (
        "run: [steam]\ndatasets: {steam: {folder: .}}",
        config_with("like: steam, folder: ."),
        config_with("like: ambar, steam_reviews: played, folder: ."),
    ):
        (made,) = plan(text).datasets
        assert (made.source, downloads(made)) == (shipped.source, set())
    with pytest.raises(InputError, match="own.folder: . is not AMBAR's"):
        plan(config_with("folder: ."))


@pytest.mark.parametrize("name", ["ambar", "songs", "steam"])
@pytest.mark.parametrize(
    "entry", ["ratings: a.csv", "train: a.csv, test: a.csv", "synthetic: {}", "like: demo"]
)
def test_a_users_entry_of_the_same_name_inherits_nothing(plan, name, entry):
    made = plan(f"run: [{name}, own]\ndatasets: {{{name}: {{{entry}}}, own: {{{entry}}}}}")
    named, other = (dataset.resolved() for dataset in made.datasets)
    assert named | {"title": named["title"].replace(name, "own")} == other
