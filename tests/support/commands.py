"""The commands, started as a user starts them, with every download kept on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager

from support.servers import serving
from support.workflow import ROOT, snakemake

DOWNLOADS = ["ml-1m.zip", "ml-20m.zip", "authors-continents.csv"]


def moregin(folder, *arguments, fails=False):
    paths = filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")])
    done = subprocess.run(
        [sys.executable, "-m", "moregin", *arguments],
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
    )
    printed = done.stdout + done.stderr
    assert bool(done.returncode) == fails and "Traceback" not in printed, printed[-4000:]
    return done


@contextmanager
def loopback_mirrors():
    """Yields the config's `mirrors`, which serve wrong files, and the names asked of them."""
    asked = []

    def answer(query):
        asked.append(query.get("file"))
        return 200, b"not the file"

    with serving(answer) as url:
        yield {name: f"{url}?file={name}" for name in DOWNLOADS}, asked


def run_offline(folder, config, *options, fails=False, **environment):
    """A real run, and the downloads that it asked for.

    Should the workflow ignore `mirrors` or `omdb.url`, the proxy keeps its requests on loopback.
    """
    with loopback_mirrors() as (mirrors, asked), serving(lambda _: (403, b"")) as proxy:
        proxies = {"https_proxy": proxy, "no_proxy": "127.0.0.1"}
        environment |= proxies | {name.upper(): value for name, value in proxies.items()}
        snakemake(folder, config | {"mirrors": mirrors}, *options, fails=fails, **environment)
    return asked
