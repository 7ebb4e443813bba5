"""Reading ten million synthetic ratings in each format, beside pandas.

With --against, also beside the `src` folder of another checkout.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from harness import ROOT, WORK, print_machine, print_table

FORMATS = {
    "ratings.csv": (lambda frame, path: frame.to_csv(path, index=False), pd.read_csv),
    "ratings.dat": (
        lambda frame, path: path.write_text(frame.to_csv(index=False, header=False).replace(",", "::")),
        lambda path: pd.read_csv(path, sep=":", header=None, usecols=[0, 2, 4, 6]),
    ),
    "quoted.csv": (lambda frame, path: frame.to_csv(path, index=False, quoting=1), pd.read_csv),
    "spaced.txt": (
        lambda frame, path: frame.to_csv(path, index=False, sep=" "),
        lambda path: pd.read_csv(path, sep=" "),
    ),
    "ratings.parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "ratings.jsonl": (
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        lambda path: pd.concat(pd.read_json(path, lines=True, chunksize=10**5)),
    ),
}  # fmt: skip


def measure(path: Path, reader: str) -> None:
    """Print the CPU seconds from the file to columns of ids and numbers, and the peak memory."""
    from moregin.datasets.ratings import RATINGS
    from moregin.files import cells
    from moregin.files.table import read_table

    started = time.process_time()
    if reader == "pandas":
        FORMATS[path.name][1](path)
    else:
        table = read_table(path, RATINGS)
        cells.ids(table, "user"), cells.ids(table, "item")
        cells.numbers(table, "rating"), cells.times(table, "timestamp")
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(json.dumps([time.process_time() - started, peak / 2**20]))


def measured(path: Path, reader: str, source: Path) -> list[float]:
    command = [sys.executable, __file__, "--measure", str(path), reader]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**7)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--formats", nargs="+", default=list(FORMATS))
    parser.add_argument("--against", type=Path)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        return measure(Path(given.measure[0]), given.measure[1])
    draw, rows = np.random.default_rng(0), given.rows
    ratings = pd.DataFrame(
        {
            "user": np.sort(draw.integers(1, 70_000, rows)),
            "item": draw.integers(1, 11_000, rows),
            "rating": draw.integers(1, 11, rows) / 2,
            "timestamp": draw.integers(9 * 10**8, 12 * 10**8, rows),
        }
    )
    readers = {"moregin": ROOT / "src", "pandas": ROOT / "src"}
    readers |= {"other checkout": given.against} if given.against else {}
    (folder := WORK / f"reading-{rows}").mkdir(parents=True, exist_ok=True)
    lines = []
    for name in given.formats:
        if not (path := folder / name).exists():
            FORMATS[name][0](ratings, path)
        # The readers take turns, since a virtual machine is slow to give the first one its memory.
        runs = [[measured(path, *reader) for reader in readers.items()] for _ in range(given.runs)]
        lines.append([name, *("{:.1f} s, {:.1f} GB".format(*at) for at in np.median(runs, axis=0))])
    print_machine()
    print_table(f"{rows:,} synthetic ratings: CPU and memory", ["File", *readers], lines)


if __name__ == "__main__":
    main()
