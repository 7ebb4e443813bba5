import json

import pytest

from support.workflow import snakemake

pytestmark = pytest.mark.slow

METHODS = """
import multiprocessing
from pathlib import Path


def square(number):
    return number * number


def mine(data, top_n, seed, sizes=(1,), **settings):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        squared = pool.apply_async(square, [seed]).get(60)
    Path("given.txt").write_text(repr([squared, sizes, sorted(settings.items())]))
    pairs = data.users.merge(data.items, how="cross").merge(data.train, how="left")
    return pairs[pairs["rating"].isna()].assign(score=lambda rows: rows.index)
"""
CONFIG = b"""
run: [demo]
datasets: {demo: {synthetic: {users: 20, items: 40, ratings: 300}}}
models: [Mine]
settings:
  Mine: {use: "my lab/methods.py:mine", sizes: [[2, 3], [4]], by: {1: 0.5}, id: "12", lr: 1e-3, day: 2020-01-31}
"""


def test_settings_reach_a_model_as_written_and_it_may_spawn_workers(tmp_path, write):
    write("my lab/methods.py", METHODS)
    target = "results/demo/builtin/Mine/seed42/candidates.npz"
    snakemake(tmp_path, CONFIG, target, "--config", "settings={Mine: {n: 3}}")
    assert (tmp_path / "given.txt").read_text() == (
        "[1764, (2, 3), [('by', {1: 0.5}), ('day', datetime.date(2020, 1, 31)), ('id', '12'), "
        "('lr', 0.001), ('n', 3)]]"
    )
    assert (
        len(json.loads((tmp_path / "results/demo/builtin/Mine/grid.json").read_text())["trials"])
        == 2
    )
