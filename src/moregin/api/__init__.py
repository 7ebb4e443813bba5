"""Split, train, re-rank, evaluate and compare without the workflow, or load a run's results.

Each table is a pandas frame or a path. Ids come back in the type in which they were given, and
from a text file as text. A model, a re-ranker or a metric is a built-in name, `FILE.py:NAME`,
`MODULE:NAME`, or your own function. The optional `users` table has a `user` column, and any others
as the users' attributes. `fairness` is a list of entries, as in the config; see docs/fairness.md.

`**reading` takes the keys with which a dataset's entry says how its tables are read: `columns`,
`separator`, `missing_labels`, `repeats` and `unlabelled` (docs/own-data.md), and `encoding` and
the like (docs/formats.md). `protocol` gives the built-in components' settings, and each key of the
config that is left out; see docs/protocols.md.

What is dropped or assumed is logged as a warning on the `moregin` logger. What cannot be used
raises `InputError`, which names the argument.
"""

from moregin.api.measuring import compare, evaluate
from moregin.api.ranking import fit, recommend, rerank, write
from moregin.api.runs import Run, results
from moregin.api.splitting import split
from moregin.core.errors import InputError
from moregin.rerank.joint.serving.fitted import Fitted, load

__all__ = [
    "Fitted",
    "InputError",
    "Run",
    "compare",
    "evaluate",
    "fit",
    "load",
    "recommend",
    "rerank",
    "results",
    "split",
    "write",
]
