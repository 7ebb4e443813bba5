"""This module is the command line. Heavy imports wait for a command, so --help answers at once."""

import argparse
import json
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from moregin import __version__
from moregin.components import Metric, Reranker, builtin
from moregin.errors import InputError, users_traceback

TABLE_HELP = {
    "train": "ratings: user, item[, rating]",
    "test": "held-out ratings: user, item[, rating]",
    "items": "item, groups, categories",
    "candidates": "user, item, score; or Elliot's file, as it is",
    "lists": "user, item, and rank or score; or Elliot's file, as it is",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["run"]:
        from moregin.launch import launch

        launch(arguments[1:])
    given = _parser().parse_args(arguments)
    log, console = logging.getLogger("moregin"), logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(console)
    try:
        given.act(given)
    except Exception as error:
        own = users_traceback(error)
        if not own and not isinstance(error, InputError | OSError):
            raise
        print(f"moregin: error: {own or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(console)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="moregin", description="Calibrated and provider-fair recommendation."
    )
    parser.add_argument("--version", action="version", version=f"moregin {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow in this folder; takes Snakemake's options")

    rerank = commands.add_parser("rerank", help="re-rank your own candidates")
    _add_tables(rerank, "train", "items", "candidates")
    rerank.add_argument(
        "--method",
        required=True,
        metavar="NAME",
        help=f"{', '.join(builtin.ADDRESSES[Reranker])}, or your own FILE.py:NAME or MODULE:NAME",
    )
    rerank.add_argument(
        "--out", required=True, metavar="F", help="TSV, unless it ends in .csv or .parquet"
    )
    _add_pairs(rerank, "--set", "NAME=VALUE", "a setting of the method, such as weight=8")
    _add_shared(rerank)
    rerank.set_defaults(act=_rerank)

    evaluate = commands.add_parser("evaluate", help="print the metrics of your own lists")
    _add_tables(evaluate, "train", "test", "items", "lists")
    evaluate.add_argument(
        "--order",
        choices=("auto", "file"),
        default="auto",
        help="by rank, else by score; or as the rows stand",
    )
    evaluate.add_argument(
        "--metric",
        "--metrics",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="more metrics, such as your own FILE.py:NAME or MODULE:NAME; may repeat",
    )
    _add_pairs(evaluate, "--set", "METRIC.NAME=VALUE", "a setting of one of those metrics")
    _add_shared(evaluate)
    evaluate.set_defaults(act=_evaluate)

    schema = commands.add_parser("schema", help="print the JSON schema of the config")
    schema.set_defaults(act=_schema)
    return parser


def _add_tables(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(f"--{name}", required=True, metavar="F", help=TABLE_HELP[name])


def _add_pairs(parser: Any, flag: str, form: str, meaning: str) -> None:
    def pair(text: str) -> tuple[str, str]:
        if "=" not in text:
            raise argparse.ArgumentTypeError(f"{text!r} is not {form}")
        name, _, value = text.partition("=")
        return name.strip(), value

    parser.add_argument(
        flag, type=pair, action="append", default=[], metavar=form, help=f"{meaning}; may repeat"
    )


def _add_shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--k", type=int, default=10, help="the length of a list (default: 10)")
    parser.add_argument(
        "--seed", type=int, default=42, help="for a function that takes one (default: 42)"
    )
    targets = parser.add_mutually_exclusive_group()
    targets.add_argument(
        "--group-targets", choices=("training", "catalogue", "equal"), default="training"
    )
    _add_pairs(targets, "--share", "GROUP=SHARE", "a group's target share")
    parser.add_argument("--category-counting", choices=("first", "split"), default="first")
    _add_pairs(parser, "--column", "ROLE=NAME", "which column has a role, such as groups=country")
    parser.add_argument(
        "--separator", default="|", help="between the values of one cell (default: |)"
    )


def _shared_options(given: argparse.Namespace) -> dict[str, Any]:
    columns: dict[str, list[str]] = {}
    for role, name in given.column:
        columns.setdefault(role, []).extend([name] if name else [])
    return {
        "k": given.k,
        "seed": given.seed,
        "group_targets": dict(given.share) or given.group_targets,
        "category_counting": given.category_counting,
        "columns": columns,
        "separator": given.separator,
    }


def _rerank(given: argparse.Namespace) -> None:
    from moregin import api
    from moregin.components.settings import from_text
    from moregin.files.output import write_columns

    inputs = given.train, given.items, given.candidates
    if Path(given.out).exists() and any(
        Path(path).exists() and os.path.samefile(path, given.out) for path in inputs
    ):
        raise InputError(f"{given.out}: --out would overwrite an input")
    lists = api.rerank(
        *inputs, given.method, settings=from_text(dict(given.set)), **_shared_options(given)
    )
    write_columns(given.out, {name: lists[name].to_numpy() for name in lists.columns})


def _evaluate(given: argparse.Namespace) -> None:
    from moregin import api
    from moregin.components.lookup import name_of
    from moregin.components.settings import from_text

    settings: dict[str, dict[str, str]] = {}
    for key, value in given.set:
        metric, _, name = key.rpartition(".")
        if not metric and len(given.metric or []) != 1:
            raise InputError(f"--set {key}: name its metric, as in METRIC.{name}={value}")
        settings.setdefault(metric or name_of(Metric, given.metric[0]), {})[name] = value
    inputs = given.train, given.test, given.items, given.lists
    options = {"metrics": given.metric, "settings": from_text(settings), "order": given.order}
    found = api.evaluate(*inputs, **options | _shared_options(given))
    print(found.to_csv(index=False), end="")


def _schema(_: argparse.Namespace) -> None:
    from moregin.pipeline.config import json_schema

    print(json.dumps(json_schema(), indent=1))
