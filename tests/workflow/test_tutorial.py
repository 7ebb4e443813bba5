"""This test follows docs/tutorial.md, on synthetic data."""

import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from moregin.datasets import synthetic
from support.workflow import ROOT, read_rows

pytestmark = pytest.mark.slow

BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_tutorial_ends_in_a_paper_that_compiles(tmp_path):
    ratings, items = synthetic.generate(synthetic.Settings(users=100, items=200, ratings=3000))
    pd.DataFrame(ratings).to_csv(tmp_path / "ratings.csv", index=False)
    books = pd.DataFrame(items).rename(columns={"groups": "language", "categories": "genres"})
    books.to_csv(tmp_path / "books.csv", index=False)
    for name, language in {"methods.py": "python", "config.yaml": "yaml", "p.tex": "latex"}.items():
        (tmp_path / name).write_text(BLOCKS[language])

    def printed_by(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, input=b"")
        printed = (done.stdout + done.stderr).decode(errors="replace")
        assert done.returncode == 0, printed[-4000:]
        return printed

    console = printed_by(sys.executable, "-m", *BLOCKS["sh"].split())
    assert "Boost" in console and len(console.splitlines()) < 100
    rows = read_rows(tmp_path / "results/tables/combined/books.csv")
    assert len(rows) == 2 * 5
    assert "the paper" not in (tmp_path / "results/tables/combined/books.tex").read_text().lower()
    printed_by("pdflatex", "-halt-on-error", "p.tex")
    assert not re.search("undefined|Overfull", printed_by("pdflatex", "-halt-on-error", "p.tex"))
