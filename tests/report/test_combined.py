"""The tables for a paper, on values that are worked by hand."""

import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import product

import pytest

from moregin.report import latex_text
from moregin.report.combined import headline, results_table
from moregin.report.methods import usage_table
from moregin.report.results import Record, Results
from moregin.report.tables import write_tables
from moregin.report.text_tables import TextTable, latex

METRICS = {"gain": "higher", "loss": "lower", "age": None}
VALUES = {
    ("A", "Base"): (0.30004, 0.5, 30),
    ("A", "New"): (0.29996, 0.1, 40),
    ("B", "Base"): (0.1, 0.2, 30),
    ("B", "New"): (0.2, 0.20006, 20),
}
HOSTILE = "[*] =$x_{ 100% \\input{y} & # ^~ <é ą ß> 中文 Москва 🎬 α\x00\u202e\n\n\\\\ }"


def made_up_results(values, metrics=METRICS, seeds=("1",), title="Books (synthetic)"):
    """Each further seed adds 0.01 to every value."""
    table = [
        Record("books", "builtin", *line, seed, metric, value + at / 100)
        for line, means in values.items()
        for at, seed in enumerate(seeds)
        for metric, value in zip(metrics, means, strict=True)
    ]
    about = {
        name: {"file": f"metric{at}", "title": name, "label": name, "better": better}
        for at, (name, better) in enumerate(metrics.items())
    }
    first, *others = dict.fromkeys(reranker for _, reranker in values)
    return Results("books", title, table, about, k=7, pairs=[(name, first) for name in others])


def paired(model, metric, p_holm, reranker="New", against="Base", dataset="books"):
    keys = {"dataset": dataset, "engine": "builtin", "model": model, "metric": metric}
    test = {"reranker": reranker, "against": against, "p": 0, "p_holm": p_holm}
    return keys | test | {"in_table": True}


TESTS = [
    paired("A", "gain", 0.05),
    paired("B", "gain", 0.049),
    paired("A", "gain", 0, dataset="films"),
    paired("A", "loss", 0) | {"in_table": False},
]


def combined_table(results, tests, form):
    return results_table([results], tests).texts("combined:books")[f".{form}"]


def body(results, tests=()):
    return combined_table(results, tests, "md").splitlines()[4:]


def test_the_best_as_printed_is_bold_and_a_corrected_p_against_the_baseline_is_marked():
    assert body(made_up_results(VALUES), TESTS) == [
        "| Model | Re-ranker | gain ↑ | loss ↓ | age |",
        "| --- | --- | ---: | ---: | ---: |",
        "| A | Base | **0.3000** | 0.5000 | 30.0000 |",
        "|  | New | **0.3000** | **0.1000** | 40.0000 |",
        "| B | Base | 0.1000 | **0.2000** | 30.0000 |",
        "|  | New | **0.2000**† | 0.2001 | 20.0000 |",
    ]


def test_with_one_reranker_the_models_are_compared():
    alone = {line: means for line, means in VALUES.items() if line[1] == "Base"}
    assert body(made_up_results(alone))[2:] == [
        "| A | Base | **0.3000** | 0.5000 | 30.0000 |",
        "| B | Base | 0.1000 | **0.2000** | 30.0000 |",
    ]


def test_the_caption_stands_alone():
    text = combined_table(made_up_results(VALUES, seeds=("3", "8")), TESTS, "tex")
    caption = re.search(r"\\caption\{(.*)\}", text)[1]
    for part in (
        "Books (synthetic)",
        "Top-7",
        "seeds",
        "paired t-test",
        "from Base",
        "the table's 2 tests",
    ):
        assert part in caption
    assert caption.endswith("for each user: loss, age.")
    assert r"\label{tab:combined:books}" in text and r"\toprule" in text
    assert r"\textbf{0.2050}{\tiny$\pm$0.0071}\rlap{$^\dagger$}" in text


def test_the_csv_holds_the_numbers_and_no_formula():
    text = combined_table(made_up_results(VALUES, seeds=("3", "8"), title="=1+1"), TESTS, "csv")
    last = list(csv.DictReader(io.StringIO(text)))[-1]
    found = [float(last[name]) for name in ("loss", "gain:sd", "gain:p_holm")]
    assert found == pytest.approx([0.20506, 0.01 / 2**0.5, 0.049])
    assert (last["model"], last["loss:p_holm"], last["title"]) == ("B", "", "'=1+1")


def test_a_reranker_that_some_models_lack_has_a_line_for_the_others(tmp_path):
    results = made_up_results(VALUES | {("B", "Outside"): (0.9, 0.9, 9)})
    assert body(results)[4:] == [
        "| B | Base | 0.1000 | **0.2000** | 30.0000 |",
        "|  | New | 0.2000 | 0.2001 | 20.0000 |",
        "|  | Outside | **0.9000** | 0.9000 | 9.0000 |",
    ]
    assert combined_table(results, [], "csv").count("Outside") == 1
    write_tables(tmp_path, [results])
    assert "| A | moregin | 0.3000 | 0.3000 | – |" in (tmp_path / "metric0.md").read_text()


def films(results):
    """Another dataset, which lacks model A and has a re-ranker of its own."""
    values = {("B", "Base"): (0.4, 0.3, 1), ("B", "Own"): (0.5, 0.6, 2)}
    return replace(made_up_results(values, title="Films"), name="films", layout=results.layout, k=5)


def test_datasets_stand_side_by_side_with_the_chosen_metrics_and_rows_in_their_order():
    layout = {
        "metrics": ["loss", "gain"],
        "models": ["B", "A"],
        "rerankers": ["Own", "New", "Base"],
    }
    books = replace(made_up_results(VALUES | {("A", "Unshown"): (1, 0, 0)}), layout=layout)
    tests = [*TESTS[:2], paired("B", "loss", 0.01, "Own", dataset="films")]
    texts = results_table([books, films(books)], tests).texts("side_by_side")
    title, _, caption, _, *lines = texts[".md"].splitlines()
    assert lines == [
        "|  |  | Books (synthetic) |  | Films |  |",
        "| --- | --- | ---: | ---: | ---: | ---: |",
        "| Model | Re-ranker | loss ↓ | gain ↑ | loss ↓ | gain ↑ |",
        "| B | Own | – | – | 0.6000† | **0.5000** |",
        "|  | New | 0.2001 | **0.2000**† | – | – |",
        "|  | Base | **0.2000** | 0.1000 | **0.3000** | 0.4000 |",
        "| A | New | **0.1000** | **0.3000** | – | – |",
        "|  | Base | 0.5000 | **0.3000** | – | – |",
    ]
    assert title == "### Results on Books (synthetic) and Films"
    assert "On Films: Top-5 lists" in caption and caption.count("Arrows show") == 1
    assert "tests in this table: 2 on Books (synthetic) and 1 on Films." in caption
    assert r"\label{tab:side_by_side}" in texts[".tex"]
    last = list(csv.DictReader(io.StringIO(texts[".csv"])))[-2]
    assert (last["dataset"], last["gain"], last["loss:p_holm"]) == ("films", "0.5", "0.01")


def test_a_test_against_a_rival_has_a_mark_of_its_own():
    values = {("A", name): (0.1, 0.2, 3) for name in ("Base", "New", "Third", "Last")}
    results = made_up_results(values)
    tests = [paired("A", "age", 0.01, "Last", rival) for rival in ("Base", "New")]
    text = combined_table(replace(results, pairs=[*results.pairs, ("Last", "New")]), tests, "md")
    assert "| 3.0000†ᵃ |" in text and "from Base (†) or New (ᵃ, tested for Last) at" in text
    pairs = [*results.pairs, ("Third", "New"), ("Last", "New"), ("Last", "Third")]
    text = combined_table(replace(results, pairs=pairs), tests, "md")
    assert "from Base (†), New (ᵃ) or Third (ᵇ) at" in text and "Every pair" in text


def test_time_is_the_mean_over_seeds_and_memory_the_most():
    def job(reranker, seconds, memory, compiled=False):
        about = {"dataset": "books", "engine": "builtin", "model": "A", "reranker": reranker}
        used = {"cpu_s": 2 * seconds, "wall_s": seconds, "peak_mb": memory, "compiled": compiled}
        return about | used | {"threads": 2, "processor": "Z80"}

    results = replace(made_up_results(VALUES, seeds="12"), layout={"rerankers": ["New"]})
    jobs = [job("", 9, 1500), job("Base", 1, 1), job("New", 1, 300, True), job("New", 2, 100)]
    lines = usage_table([results], jobs).texts("time")[".md"].splitlines()
    assert lines[6:9] == [
        "| A | Training | 18.00 | 9.00 | 1,500 |",
        "|  | New | 3.00 | 1.50 | 300\\* |",
        "",
    ]
    assert "at most 2 threads, on Z80." in lines[2] and "for compiling" in lines[-1]


def test_a_long_table_goes_on_in_another_float_with_its_marks():
    rows = [[f"r{at}", "1"] for at in range(52)]
    text = latex([TextTable("t", "n", ["a", "b"], rows, bold={(51, 1)})], "long")
    first, second = text.split("t, continued")
    assert "r49" in first and "textbf" not in first and r"r51 & \textbf{1}" in second


def test_latex_joins_no_characters_of_a_users_text():
    assert latex_text.escaped("a---b ''c'' ?`") == "a-{}-{}-b '{}'c'{}' ?{}`"


def large(n_models, n_rerankers, n_metrics, **more):
    metrics = {f"user miscalibration {at}": "lower" for at in range(n_metrics)}
    lines = product(map("Model{}".format, range(n_models)), map("R{}".format, range(n_rerankers)))
    return made_up_results(
        {line: [at / 99] * n_metrics for at, line in enumerate(lines)}, metrics, **more
    )


def test_the_headline_says_what_it_leaves_out():
    lines = headline(large(5, 8, 9), []).splitlines()
    assert len(lines) < 35 and lines[-1] == "Not shown here: Model3, Model4, user miscalibration 8"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_large_and_hostile_tables_compile_and_fit_the_page(layout, tmp_path):
    hostile = made_up_results(
        {(HOSTILE, name): (0.1, 0.2) for name in (HOSTILE, "x")},
        {HOSTILE: "lower", HOSTILE * 3: None},
        title=HOSTILE,
    )
    long_caption = large(5, 10, 3, title="a dataset with a long description, " * 40)
    experiments = [large(5, 8, 12), large(5, 8, 8, seeds="12"), large(9, 9, 13), hostile]
    texts = [combined_table(results, [], "tex") for results in [*experiments, long_caption]]
    assert [text.count(r"\caption") for text in texts] == [1, 1, 4, 1, 1]
    beside = results_table([*experiments[:2], hostile, films(hostile)], []).texts("beside")[".tex"]
    assert beside.split(r"\caption")[1].count(r"\multicolumn") == 4
    texts.append(beside)
    write_tables(tmp_path, [hostile, hostile])
    texts.append((tmp_path / "metric0.tex").read_text())
    labels = re.findall(r"\\label\{(.*)\}", texts[2] + texts[-1])
    assert len(set(labels)) == 6
    accented = ("o" + accent for accent in latex_text.ACCENTS)
    texts.append(latex_text.escaped(" ".join([*latex_text.SPECIAL, *accented])))
    (tmp_path / "all.tex").write_text(
        f"\\documentclass[{layout}]{{article}}\\usepackage{{booktabs,graphicx}}\\begin{{document}}"
        + "\\clearpage\n".join(texts)
        + "\\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, input=b"")
    printed = done.stdout.decode(errors="replace")
    assert done.returncode == 0 and not re.search("Overfull|too large", printed), printed
