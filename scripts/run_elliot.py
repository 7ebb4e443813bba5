"""One training by Elliot, under its Python 3.8, which lacks the moregin package."""

import json
import os
import platform
import resource
import shutil
import sys
import time
from importlib.metadata import version
from pathlib import Path

started = time.monotonic()
home, threads = Path(sys.argv[1]).resolve(), sys.argv[2]
experiment, ratings, work = (Path(path).resolve() for path in sys.argv[3:])
for name in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "TF_NUM_INTRAOP", "TF_NUM_INTEROP"):
    os.environ[f"{name}_THREADS"] = threads
sys.path.insert(0, str(home))

import yaml  # noqa: E402
from elliot.run import run_experiment  # noqa: E402

shutil.rmtree(work, ignore_errors=True)  # of an attempt that failed
work.mkdir(parents=True)
os.chdir(work)
Path("train.tsv").symlink_to(ratings)
with ratings.open() as rows:
    user, item, _ = next(rows).split()
Path("test.tsv").write_text(f"{user}\t{item}\t1\n")  # Elliot insists on one; we do the measuring
Path("experiment.yml").write_text(yaml.safe_dump(json.loads(experiment.read_text())))
run_experiment("experiment.yml")

(written,) = Path("recs").glob("*.tsv")
written.replace("recommendations.tsv")
used = resource.getrusage(resource.RUSAGE_SELF)
record = {
    "wall_s": round(time.monotonic() - started, 2),
    "cpu_s": round(used.ru_utime + used.ru_stime, 2),
    "peak_mb": round(used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
    "versions": {
        "elliot": sys.modules["elliot"].__version__,
        "python": platform.python_version(),
        **{name: version(name) for name in ("tensorflow", "numpy", "scikit-learn")},
    },
}
Path("usage.json").write_text(json.dumps(record))
