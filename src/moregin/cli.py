"""The command line. Heavy imports wait until a command needs them, so --help answers at once."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from moregin import __version__
from moregin.errors import InputError

TABLE_HELP = {
    "train": "ratings: user, item[, rating]",
    "test": "held-out ratings: user, item[, rating]",
    "items": "item, groups, categories",
    "candidates": "user, item, score; or Elliot's file, as it is",
    "lists": "user, item, and rank or score; or Elliot's file, as it is",
}


def main(arguments: Sequence[str] | None = None) -> int:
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
    except (InputError, OSError) as error:
        print(f"moregin: error: {error}", file=sys.stderr)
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
        "--method", required=True, metavar="NAME", help="OR, CL, PF, MOReGIn or Joint"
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
    _add_shared(evaluate)
    evaluate.set_defaults(act=_evaluate)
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
        "group_targets": dict(given.share) or given.group_targets,
        "category_counting": given.category_counting,
        "columns": columns,
        "separator": given.separator,
    }


def _rerank(given: argparse.Namespace) -> None:
    from moregin import api
    from moregin.files.output import write_columns

    inputs = given.train, given.items, given.candidates
    if Path(given.out).exists() and any(
        Path(path).exists() and os.path.samefile(path, given.out) for path in inputs
    ):
        raise InputError(f"{given.out}: --out would overwrite an input")
    lists = api.rerank(*inputs, given.method, settings=dict(given.set), **_shared_options(given))
    write_columns(given.out, {name: lists[name].to_numpy() for name in lists.columns})


def _evaluate(given: argparse.Namespace) -> None:
    from moregin import api

    inputs = given.train, given.test, given.items, given.lists
    print(
        api.evaluate(*inputs, order=given.order, **_shared_options(given)).to_csv(index=False),
        end="",
    )
