"""What is recorded of a method's work, under a made-up clock."""

import json
from types import SimpleNamespace

from moregin.core import compiled
from moregin.pipeline import usage


def test_a_methods_time_leaves_out_compiling_once_however_many_threads_wait(tmp_path, monkeypatch):
    now = [100]
    clock = SimpleNamespace(monotonic=lambda: now[0], process_time=lambda: now[0] / 2)
    monkeypatch.setattr(usage, "PREPARATION", preparation := compiled.Preparation())
    for module in (compiled, usage):
        monkeypatch.setattr(module, "time", clock)
    with preparation:
        now[0] += 7
    with usage.recorded(tmp_path / "usage.json", 2):
        now[0] += 1
        with preparation:
            now[0] += 20
            with preparation:
                now[0] += 40
        now[0] += 2
    used = json.loads((tmp_path / "usage.json").read_text())
    assert (used["wall_s"], used["cpu_s"], used["threads"]) == (3, 1.5, 2)
