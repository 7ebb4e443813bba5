"""This script moves the outputs of run_elliot.py into place and seals them, which that cannot."""

import argparse
import shutil
import sys
from pathlib import Path

from moregin.errors import InputError
from moregin.files.atomic import read_json, replacing
from moregin.pipeline.machine import processor
from moregin.pipeline.seals import sealing

parser = argparse.ArgumentParser()
parser.add_argument("rule")
parser.add_argument("folder", type=Path)
for name in ("wildcards", "params", "inputs", "outputs"):
    parser.add_argument(f"--{name}", nargs="+")
given = parser.parse_args()

try:
    with sealing(given.rule, given.wildcards, given.params, given.inputs, given.outputs) as job:
        usage = read_json(given.folder / "usage.json")
        job |= {key: usage[key] for key in ("wall_s", "cpu_s", "peak_mb")}
        job["processor"] = processor()
        for output in map(Path, given.outputs):
            with replacing(output) as partial:
                (given.folder / output.name).replace(partial)
except InputError as error:
    sys.exit(f"moregin: error: {error}")
shutil.rmtree(given.folder)
