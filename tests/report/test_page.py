"""The report of a made-up run: two datasets, two seeds, several constraints and awkward labels."""

import csv
import html
import io
import json
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from moregin.core.targets import compute_targets
from moregin.metrics.examples import Examples
from moregin.metrics.shares import recount_aims
from moregin.paper.names import COLOURED
from moregin.report.drawing import reranker_styles
from support import made_up_run
from support.browser import OPEN_ALL, needs_chromium, opened
from support.made_up_run import (
    DATASET,
    GROUPS,
    NASTY,
    RERANKERS,
    SEEDS,
    USER_MARK,
    USERS,
    K,
    downloads_in,
    made_up_lists,
    words_in,
)
from support.workflow import read_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made_up_run.write_reports(folder := tmp_path_factory.mktemp("run"))
    return folder


@pytest.fixture(scope="module")
def page(folder, tmp_path_factory):
    """The page is sent alone."""
    alone = tmp_path_factory.mktemp("alone") / "report.html"
    shutil.copy(folder / "both.html", alone)
    with opened(alone) as page:
        page.evaluate(OPEN_ALL)
        yield page


@pytest.fixture(scope="module")
def files(folder):
    return downloads_in(folder / "both.html")


def table_in(files, name):
    return {
        row[0].removesuffix(" (not re-ranked)"): row
        for row in csv.reader(io.StringIO(files[name].decode()))
    }


def ndcg(model, reranker):
    """Every user has six test items of one rating, so the ideal list is all hits."""
    each = (made_up_lists(model, seed, reranker) for seed in SEEDS)
    hits = [DATASET.test.holds(lists.users, lists.items).reshape(-1, K) for lists in each]
    weights = 1 / np.log2(np.arange(K) + 2)
    return np.sum(hits @ weights / weights.sum()) / (USERS * len(SEEDS))


def test_own_data_leads_with_the_aims_and_without_the_paper(folder, files):
    words = words_in(folder / "own.html")
    aims, _, table = words.partition("Which re-ranker meets the aims")
    assert "Continent. In the lists, the items of each continent should get their share" in aims
    assert "should get at least 40% of the exposure. Exposure counts an item more" in aims
    assert "Continent within age." in aims and "inside each group of users by age" in aims
    after, before = (
        sum(ndcg(model, name) for model in ("ItemKNN", "BPRMF")) for name in ("PF", "OR")
    )
    cells = table_in(files, "own-aims.csv")
    assert cells["PF"][5].startswith(f"{after / 2:.4f} ({after / before - 1:+.1%}")
    assert "does not aim at it" in cells["CL"][2] and "Partial (only for BPRMF)" in cells
    assert not re.search("paper|claim|reproduc|builtin|Table 1", words)
    assert "The settings of Tuned are chosen on a validation split." in words
    assert "Tuned is tuned on each model for the best nDCG on the validation split." in words


def test_met_is_a_recount_of_each_methods_lists(files):
    def floor_holds(lists):
        weights = 1 / np.log2(lists.ranks + 2)
        return weights[lists.items % 2 == 0].sum() / weights.sum() >= 0.6

    floor = [{"attribute": "maker", "measure": "exposure", "at_least": {NASTY: 0.6}}]
    targets = compute_targets(DATASET, fairness=floor)
    for name in ("OR", "CL", "Half"):
        lists = made_up_lists("BPRMF", 1, name)
        assert recount_aims(lists, targets, K)[0]["met"] == floor_holds(lists)
        assert table_in(files, "own-aims-BPRMF.csv")[name][2].startswith("✓ met")
        assert table_in(files, "own-aims-BPRMF.csv")[name][3].startswith("✗ missed")


def test_the_console_has_the_pages_first_table(folder, files):
    printed = (folder / "console.txt").read_text("utf-8").splitlines()
    for name, row in list(table_in(files, "own-aims.csv").items())[1:]:
        (line,) = (line for line in printed if line.startswith(f"{name.split()[0]} "))
        assert all(cell.partition(" (")[0] in line for cell in row[:6])


def test_the_page_has_words_for_keys_and_no_user_ids(folder, files):
    words, page = words_in(folder / "both.html"), (folder / "both.html").read_text("utf-8")
    assert not re.search(r"delta_|`|[Cc]onstraint|\b[Ee]ntr(y|ies)\b", words)
    assert "see <code>weight</code>" in page and "exposure disparity by maker" in words
    assert USER_MARK not in page and not any(USER_MARK.encode() in text for text in files.values())


def test_every_download_of_a_model_like_chance_says_so_and_names_it(folder, files):
    about = [name for name in files if re.match("own-.*(SVDpp|aims\\.|-ndcg\\.|gaps)", name)]
    about += ["own-trade_off.csv", "own-aim_1.csv"]
    assert len(about) > 20
    assert all(b"SVDpp ranks no better than chance" in files[name] for name in about)
    assert b"SVDpp ranks no better" in files["own-trade_off.svg"]
    assert b"chance" not in files["own-choice-BPRMF.csv"]
    assert b"for BPRMF" in files["own-choice-BPRMF.csv"]
    assert b"only an item's first category" in files["printed-aims.md"]
    assert b"only an item's first category" in files["printed-trade_off.csv"]
    assert b"exposure by maker gives =" in files["own-delta_exposure-maker.csv"]
    assert b"(1) another experiment: " in files["printed-delta_total.csv"]


def test_every_table_with_a_deviation_defines_it(files):
    tables = [text.decode() for name, text in files.items() if name.endswith(".md")]
    with_spread = [table for table in tables if " ± 0" in table]
    assert len(with_spread) > 10 and all(
        "± is the standard deviation over" in t for t in with_spread
    )
    by_seed = table_in(files, "own-seeds-ndcg.csv")
    values = [float(by_seed[f"ItemKNN, seed {seed}"][1]) for seed in SEEDS]
    assert values[0] != values[1] and np.mean(values) == pytest.approx(
        ndcg("ItemKNN", "OR"), abs=1e-4
    )


def test_any_two_rerankers_are_tested(files):
    rows = csv.DictReader(io.StringIO(files["own-tests-ndcg.csv"].decode()))
    tests = {(row["reranker"], row["against"]): row for row in rows if row["model"] == "BPRMF"}
    assert len(tests) == len(set(map(frozenset, tests))) == 9 * 8 // 2
    difference = ndcg("BPRMF", "PF") - ndcg("BPRMF", "CL")
    assert float(tests["PF", "CL"]["difference"]) == pytest.approx(difference)


def test_a_user_without_a_list_counts_as_a_miss_and_the_caption_says_so(files):
    rows = csv.DictReader(io.StringIO(files["own-choice-BPRMF.csv"].decode()))
    half = next(row for row in rows if (row["metric"], row["reranker"]) == ("ndcg", "Half"))
    assert float(half["value"]) == pytest.approx(ndcg("BPRMF", "Half"))
    assert float(half["change"]) < -0.3
    sentence = "Half has no list for 30 tested users, which counts as the worst one."
    assert sentence in files["own-ndcg.tex"].decode()
    assert f"For BPRMF, {sentence}" in files["own-choice-BPRMF.tex"].decode()


@pytest.mark.parametrize(
    ("dataset", "protocol", "gain"),
    [("own", "standard", "the rating"), ("printed", "paper", "Elliot's")],
)
def test_whatever_shows_ndcg_states_the_protocol_and_the_gain(
    folder, files, dataset, protocol, gain
):
    note = f"under the {protocol} protocol. The gain of nDCG is {gain}"
    tables = [
        text.decode()
        for name, text in files.items()
        if re.fullmatch(rf"{dataset}-(?!settings).*\.md", name) and b"nDCG" in text
    ]
    assert len(tables) > 10 and all(note in table for table in tables)
    page = html.unescape((folder / "both.html").read_text("utf-8"))
    captions = re.findall(r'<figcaption class="quiet">(.*?)<span.*?download="(.*?)"', page, re.S)
    trade_offs = [text for text, name in captions if name.startswith(f"{dataset}-trade_off")]
    assert len(trade_offs) == 2 and all(note in text for text in trade_offs)


def test_an_unshown_metric_is_measured_but_in_no_comparison_or_test(folder, files):
    summary = json.loads((folder / "own/BPRMF/1/evaluation.json").read_text())
    unshown = {"ndcg_list", "precision", "recall"}
    assert unshown <= summary["rerankers"]["OR"]["metrics"].keys()
    tested = {(row["dataset"], row["metric"]) for row in read_rows(folder / "tests.csv")}
    assert ("printed", "ndcg_list") in tested and not {("own", name) for name in unshown} & tested
    assert unshown.isdisjoint(table_in(files, "own-choice.csv"))


def test_a_caption_has_the_split_and_the_reservations(files):
    caption = files["own-delta_genre.md"].decode()
    assert "latest 20% of each user's ratings, with equal times in random order. An item" in caption
    assert "ratings. Calibration counts only" in files["printed-delta_genre.md"].decode()
    assert "SVDpp ranks no better than chance. No setting of Tuned met its tuning rule" in caption
    assert "target is its share of the training ratings" in files["own-delta_total.md"].decode()
    assert "Table 1" in files["printed-delta_total.md"].decode()
    assert "Table 1" not in files["printed-delta_total.tex"].decode()


def test_warnings_are_ranked_and_none_is_lost_or_given_another_models_numbers(folder):
    words = words_in(folder / "own.html")
    assert all(f"PF on ItemKNN, BPRMF and SVDpp: off by {by}" in words for by in (1, 2))
    assert "PF on ItemKNN and BPRMF: 1 ties. The same warning, with other numbers, was" in words
    order = ["is short", "The data:", "more warning", "see weight"]
    places = [words.index(text) for text in [*order, "1 ties", "off by 1"]]
    assert places == sorted(places)


def test_the_pairs_that_the_config_names_are_tested_once(folder):
    tests = [row for row in read_rows(folder / "tests.csv") if row["dataset"] == "own"]
    of_ndcg = [row for row in tests if (row["model"], row["metric"]) == ("ItemKNN", "ndcg")]
    pairs = [(row["reranker"], row["against"]) for row in of_ndcg]
    assert [pair for pair in pairs if "Tuned" in pair] == [("Tuned", "OR"), ("Tuned", "Joint")]
    difference = float(of_ndcg[pairs.index(("Tuned", "Joint"))]["difference"])
    assert difference == pytest.approx(ndcg("ItemKNN", "Tuned") - ndcg("ItemKNN", "Joint"))


def test_a_verdict_has_its_caveats_beside_it(folder):
    words = words_in(folder / "both.html")
    _, _, _, cost, *_ = words.split("Rule: ")
    assert "paper's numbers count only an item's first genre" in words.partition("The aims")[0]
    assert "Results on printed, with all genres counted" in words
    assert "Not counted: SVDpp" in cost and not re.search("[✓✗] SVDpp", cost)
    assert words.count("The claims: ") == 1 and "The claims: printed" in words


def test_an_example_user_may_have_no_training_ratings():
    data = replace(DATASET, train=DATASET.train.take(DATASET.train.users >= 20))
    light, _, heavy = Examples(data, compute_targets(data), made_up_lists("BPRMF", 1, "OR")).users()
    assert (light["ratings"], light["categories"], heavy["ratings"]) == (0, {}, 14)


def test_one_models_view_has_the_change_and_its_corrected_test(folder, files):
    rows = csv.DictReader(io.StringIO(files["own-choice-ItemKNN.csv"].decode()))
    cells = {row["reranker"]: row for row in rows if row["metric"] == "ndcg"}
    tests = [row for row in read_rows(folder / "tests.csv") if row["dataset"] == "own"]
    tests = [row for row in tests if (row["model"], row["metric"]) == ("ItemKNN", "ndcg")]
    words, verdicts = words_in(folder / "own.html"), set()
    for test in (row for row in tests if row["against"] == "OR"):
        cell, value = cells[test["reranker"]], ndcg("ItemKNN", test["reranker"])
        change, significant = value / ndcg("ItemKNN", "OR") - 1, float(test["p_holm"]) < 0.05
        assert [float(cell["value"]), float(cell["change"])] == pytest.approx([value, change])
        shown = re.search(rf"{value:.4f} ±\S+ {re.escape(f'{change:+.1%}')}(, worse)? (\w+)", words)
        assert shown[2] == ("significant" if significant else "not")
        assert bool(shown[1]) == (change < -0.05) and cell["p_holm"] == test["p_holm"]
        verdicts.add(significant)
    assert verdicts == {True, False} and "Partial" not in cells


def test_a_missing_cell_is_a_dash_and_only_its_own_dataset_offers_a_combined_table(files):
    assert table_in(files, "own-ndcg.csv")["ItemKNN"][-3] == "–"
    assert files["own-combined.md"] == b"Any table" and "printed-combined.md" not in files


def test_a_groups_shares_are_a_recount_of_the_lists(files):
    def share(items):
        counts = Counter(code for item in items for code in DATASET.groups.of_each_item()[item])
        return counts[GROUPS.index("Europe")] / counts.total()

    before, after = (
        np.mean([share(made_up_lists("BPRMF", seed, name).items) for seed in SEEDS])
        for name in ("OR", "CL")
    )
    target, *cells = table_in(files, "own-shares-BPRMF-1.csv")["Europe"][1:4]
    assert target == f"{share(DATASET.train.items):.1%}"
    assert [cell.split()[0] for cell in cells] == [f"{before:.2%}", f"{after:.2%}"]
    assert "(missed" in cells[0]
    assert table_in(files, "own-shares-BPRMF-2.csv")[f"'{NASTY}"][1] == "at least 40%"


def test_figures_fit_a_column_and_name_their_data(folder):
    drawn = list(folder.glob("figures/own/*.svg"))
    for path in drawn:
        svg = ElementTree.parse(path).getroot()
        width, height = (
            float(svg.get(side).removesuffix("pt")) / 72 for side in ("width", "height")
        )
        assert width <= 3.35 and height <= 7
    assert len(drawn) == 12 and "=&lt;/td" in (folder / "figures/own/trade_off.svg").read_text()
    points = [row for row in read_rows(folder / "figures/own/trade_off.csv") if row["settings"]]
    assert [row["swept_weight"] for row in points] == ["0", "1", "2", "3", "", "", "", ""]
    assert points[-1]["settings"] == "weight = 1, depth = 1"


def test_a_figures_file_holds_the_values_that_it_draws(folder):
    svg = (folder / "figures/own/figure1_propensity.svg").read_text("utf-8")
    drawn = set(re.findall(r">(\d+\.\d)</text>", svg))
    rows = read_rows(folder / "figures/own/figure1_propensity.csv")
    assert len(drawn) > 5 and drawn <= {f"{float(row['percent']):.1f}" for row in rows}
    shares = [
        np.mean(weights[lists.items % 2 == 0]) * np.mean(lists.items % 2 == 0) / weights.mean()
        for model in made_up_run.MODELS
        for seed in SEEDS
        for lists in [made_up_lists(model, seed, "OR")]
        for weights in [1 / np.log2(lists.ranks + 2)]
    ]
    before = read_rows(folder / "figures/own/aim_2.csv")[0]
    found = [float(before[column]) for column in ("low", "least", "median", "most")]
    assert found == pytest.approx([0.4, min(shares), np.median(shares), max(shares)])


def test_a_method_keeps_its_colour_and_shares_no_marker():
    names = [*RERANKERS, "PMMF", "Mine"]
    together = reranker_styles(names, COLOURED)
    for name in names:
        alone = reranker_styles([name], COLOURED)
        assert alone[name]["color"] == together[name]["color"]
    assert len({style["marker"] for style in together.values()}) == len(names)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_downloaded_latex_compiles(files, tmp_path):
    tables = [text for name, text in files.items() if name.endswith(".tex")]
    body = b"\\clearpage".join(tables)
    (tmp_path / "all.tex").write_bytes(
        rb"\documentclass{article}\begin{document}%b\end{document}" % body
    )
    command = ["pdflatex", "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, input=b"")
    assert len(tables) > 50 and done.returncode == 0, done.stdout[-2000:]


@needs_chromium
@pytest.mark.parametrize("width", [390, 800, 1280])
def test_nothing_overflows(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    # On a phone no table may hide a column either.
    boxes = "img, .lists li, td:not(:empty), .scroll" if width == 390 else "img, .lists li"
    cut = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1 || !e.clientWidth).length"
    assert page.locator(boxes).evaluate_all(cut) == 0


@needs_chromium
def test_no_number_breaks_across_lines_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    lines = """all => all.map(cell => {
        const range = document.createRange(), value = cell.firstChild;
        range.setStart(value, 0);
        range.setEnd(value, value.data.trimEnd().length);
        return range.getClientRects().length;
    })"""
    assert set(page.locator("td.best:not(.text)").evaluate_all(lines)) == {1}


@needs_chromium
def test_every_link_leads_to_one_place_and_a_cell_to_its_cause(page):
    ids = page.locator("[id]").evaluate_all("all => all.map(e => '#' + e.id)")
    links = page.locator("a:not([download])").evaluate_all(
        "all => all.map(e => e.getAttribute('href'))"
    )
    assert len(set(ids)) == len(ids) and set(links) <= set(ids) and len(links) > 40
    page.locator("td.differs a").first.click()
    assert page.inner_text(":target").startswith("Another experiment: Here k is 5")
    assert 0 <= page.locator(":target").bounding_box()["y"] < page.viewport_size["height"]


@needs_chromium
def test_every_table_and_figure_has_downloads_that_work(page, folder):
    assert page.locator("figure:not(:has(a[download]))").count() == 0
    assert (
        page.locator("table").count() + page.locator("img").count()
        == page.locator("figure").count()
    )
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    for ending in ("svg", "pdf", "csv"):
        with page.expect_download() as started:
            page.click(f"[download='own-trade_off.{ending}']")
        assert started.value.suggested_filename == f"own-trade_off.{ending}"
        original = folder / f"figures/own/trade_off.{ending}"
        assert started.value.path().read_bytes() == original.read_bytes()


@needs_chromium
def test_a_users_lists_have_titles_providers_labels_and_hits_as_text(page):
    user = page.locator("details details details:has(.lists)").first
    code = USERS // 10  # All have as many ratings.
    before, after = (
        made_up_lists("ItemKNN", 1, name).items[code * K :][:K] for name in ("OR", "Joint")
    )
    shown = user.locator(".lists > div").nth(4).locator("li")
    hits = DATASET.test.holds(np.full(K, code), after)
    for item, text, hit in zip(after, shown.all_text_contents(), hits, strict=True):
        title, maker = (DATASET.item_attributes[name][item] for name in ("Title", "maker"))
        assert text.startswith(f"{title}{' hit' * int(hit)}provider: {maker}continent: ")
        assert f"maker: {maker}" in text
        assert all(GROUPS[group] in text for group in DATASET.groups.of_each_item()[item])
    assert shown.and_(page.locator(".new")).count() == len({*after} - {*before}) > 0
    assert page.locator("script").count() == 0 and 0 < hits.sum() < K


@needs_chromium
@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_opens_with_its_aims_and_the_navigation_stays_in_reach(page, folder, width):
    fresh = page.context.browser.new_page(viewport={"width": width, "height": 800})
    fresh.goto((folder / "own.html").as_uri())
    assert fresh.title().startswith(NASTY) and fresh.locator(".aims li").count() == 3
    assert fresh.locator("table:visible").count() == 1 and fresh.locator("img:visible").count() == 3
    assert fresh.evaluate("document.documentElement.scrollHeight") < 13_000
    for link in reversed(fresh.locator("nav a").all()):
        link.click()
        box, target = link.bounding_box(), fresh.locator(":target").bounding_box()
        assert 0 <= box["y"] < 10 and box["x"] + box["width"] <= width and box["height"] >= 40
        assert box["y"] + box["height"] <= target["y"] < 800


@needs_chromium
def test_a_link_opens_the_fold_that_it_leads_into(page, folder):
    fresh = page.context.browser.new_page()
    fresh.goto((folder / "both.html").as_uri())
    assert not fresh.locator("td.differs").first.is_visible()
    fresh.locator("#answer a[href='#tables-printed']").first.click()
    fresh.locator("td.differs").first.wait_for()
    assert fresh.locator("#tables-printed").is_visible()


@needs_chromium
def test_no_label_of_a_figure_is_cut_off(page, folder):
    outside = """all => all.filter(text => {
        const [a, b] = [text, text.closest('svg')].map(e => e.getBoundingClientRect());
        return a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1;
    }).map(text => text.textContent)"""
    other = page.context.browser.new_page()
    other.set_content("".join(path.read_text("utf-8") for path in folder.glob("figures/own/*.svg")))
    assert other.locator("text").count() > 200 and not other.locator("text").evaluate_all(outside)
