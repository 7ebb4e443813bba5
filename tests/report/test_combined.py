"""The combined table, on values that are worked by hand."""

import csv
import io
import re
import shutil
import subprocess
from itertools import product

import pytest

from moregin.report import latex_text
from moregin.report.combined import Combined, combined_table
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


def results_of(values, metrics=METRICS, seeds=("1",), title="Books (synthetic)"):
    """Each further seed adds 0.01 to every value."""
    table = [
        Record("books", "builtin", *line, seed, metric, value + at / 100)
        for line, own in values.items()
        for at, seed in enumerate(seeds)
        for metric, value in zip(metrics, own, strict=True)
    ]
    about = {
        name: {"file": f"metric{at}", "title": name, "label": name, "better": better}
        for at, (name, better) in enumerate(metrics.items())
    }
    first, *others = dict.fromkeys(reranker for _, reranker in values)
    return Results("books", title, table, about, k=7, pairs=[(one, first) for one in others])


def paired(model, metric, p_holm, reranker="New", against="Base", dataset="books"):
    keys = {"dataset": dataset, "engine": "builtin", "model": model, "metric": metric}
    return keys | {"reranker": reranker, "against": against, "p": 0, "p_holm": p_holm}


TESTS = [
    paired("A", "gain", 0.05),
    paired("B", "gain", 0.049),
    paired("A", "gain", 0, against="Other"),
    paired("A", "gain", 0, dataset="films"),
]


def body(results, tests=()):
    return combined_table(results, tests, "md").splitlines()[4:]


def test_the_best_as_printed_is_bold_and_a_corrected_p_against_the_baseline_is_marked():
    assert body(results_of(VALUES), TESTS) == [
        "| Model | Re-ranker | gain ↑ | loss ↓ | age |",
        "| --- | --- | ---: | ---: | ---: |",
        "| A | Base | **0.3000** | 0.5000 | 30.0000 |",
        "|  | New | **0.3000** | **0.1000** | 40.0000 |",
        "| B | Base | 0.1000 | **0.2000** | 30.0000 |",
        "|  | New | **0.2000**† | 0.2001 | 20.0000 |",
    ]


def test_with_one_reranker_the_models_are_compared():
    alone = {line: own for line, own in VALUES.items() if line[1] == "Base"}
    assert body(results_of(alone))[2:] == [
        "| A | Base | **0.3000** | 0.5000 | 30.0000 |",
        "| B | Base | 0.1000 | **0.2000** | 30.0000 |",
    ]


def test_the_caption_stands_alone():
    text = combined_table(results_of(VALUES, seeds=("3", "8")), TESTS, "tex")
    caption = re.search(r"\\caption\{(.*)\}", text)[1]
    for part in (
        "Books (synthetic)",
        "Top-7",
        "seeds",
        "paired t-test",
        "baseline Base",
        "3 tests",
    ):
        assert part in caption
    assert caption.endswith("for each user: loss, age.")
    assert r"\label{tab:combined:books}" in text and r"\toprule" in text
    assert r"\textbf{0.2050}{\tiny$\pm$0.0071}$^\dagger$" in text


def test_the_csv_holds_the_numbers_and_no_formula():
    text = combined_table(results_of(VALUES, seeds=("3", "8"), title="=1+1"), TESTS, "csv")
    last = list(csv.DictReader(io.StringIO(text)))[-1]
    found = [float(last[name]) for name in ("loss", "gain:sd", "gain:p_holm")]
    assert found == pytest.approx([0.20506, 0.01 / 2**0.5, 0.049])
    assert (last["model"], last["loss:p_holm"], last["title"]) == ("B", "", "'=1+1")


def test_a_reranker_that_some_models_lack_has_a_line_for_the_others(tmp_path):
    results = results_of(VALUES | {("B", "Outside"): (0.9, 0.9, 9)})
    assert body(results)[4:] == [
        "| B | Base | 0.1000 | **0.2000** | 30.0000 |",
        "|  | New | 0.2000 | 0.2001 | 20.0000 |",
        "|  | Outside | **0.9000** | 0.9000 | 9.0000 |",
    ]
    assert combined_table(results, [], "csv").count("Outside") == 1
    write_tables(tmp_path, [results])
    assert "| A | moregin | 0.3000 | 0.3000 | – |" in (tmp_path / "metric0.md").read_text()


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
    return results_of(
        {line: [at / 99] * n_metrics for at, line in enumerate(lines)}, metrics, **more
    )


def test_the_headline_says_what_it_leaves_out():
    lines = Combined(large(5, 8, 9), []).headline().splitlines()
    assert len(lines) < 35 and lines[-1] == "Not shown here: Model3, Model4, user miscalibration 8"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_large_and_hostile_tables_compile_and_fit_the_page(layout, tmp_path):
    hostile = results_of(
        {(HOSTILE, name): (0.1, 0.2) for name in (HOSTILE, "x")},
        {HOSTILE: "lower", HOSTILE * 3: None},
        title=HOSTILE,
    )
    long_caption = large(5, 10, 3, title="a dataset with a long description, " * 40)
    experiments = [large(5, 8, 12), large(5, 8, 8, seeds="12"), large(9, 9, 13), hostile]
    texts = [combined_table(results, [], "tex") for results in [*experiments, long_caption]]
    assert [text.count(r"\caption") for text in texts] == [1, 1, 4, 1, 1]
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
