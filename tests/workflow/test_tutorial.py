"""The steps of docs/tutorial.md, on synthetic data."""

import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from moregin import api
from moregin.datasets import synthetic
from support.workflow import ROOT

pytestmark = pytest.mark.slow

BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_tutorial_ends_in_a_paper_that_compiles(tmp_path):
    ratings, items = synthetic.generate(synthetic.Settings(users=100, items=200, ratings=3000))
    ratings, items = pd.DataFrame(ratings), pd.DataFrame(items)
    genres = items["categories"].str.split("|")
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    books = pd.DataFrame({"item": items["item"], "language": items["groups"], "genres": genres})
    books.to_csv(tmp_path / "books.csv", index=False)
    is_test = ratings.groupby("user").cumcount() % 4 == 3
    for name, part in {"train.txt": ratings[~is_test], "test.txt": ratings[is_test]}.items():
        rows = (" ".join(map(str, [user, *own])) for user, own in part.groupby("user")["item"])
        (tmp_path / name).write_text("\n".join(rows))
    films = pd.DataFrame({"genre": genres, "country": items["groups"].str.split("|")})
    films.index = pd.Index(items["item"], name="movieID")
    films["genre"].explode().to_csv(tmp_path / "genres.dat", sep="\t")
    films["country"].explode().to_csv(tmp_path / "countries.dat", sep="\t")
    for name, language in {"methods.py": "python", "config.yaml": "yaml", "p.tex": "latex"}.items():
        (tmp_path / name).write_text(BLOCKS[language])

    def printed_by(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, input=b"")
        printed = (done.stdout + done.stderr).decode(errors="replace")
        assert done.returncode == 0, printed[-4000:]
        return printed

    console = printed_by(sys.executable, "-m", *BLOCKS["sh"].split())
    assert "Priced" in console and len(console.splitlines()) < 100
    found = api.results(tmp_path / "results").metrics.query("metric == 'delta_total'")
    disparity = found.pivot_table("value", "dataset", "reranker")
    assert list(disparity.index) == ["books", "films"]
    assert (disparity["Priced"] < disparity["OR"] / 2).all()
    table = (tmp_path / "results/tables/side_by_side.tex").read_text()
    assert "Books" in table and "Films" in table and "the paper" not in table.lower()
    assert all(f"{value:.4f}" in table for value in disparity["Priced"])
    printed_by("pdflatex", "-halt-on-error", "p.tex")
    assert not re.search("undefined|Overfull", printed_by("pdflatex", "-halt-on-error", "p.tex"))
