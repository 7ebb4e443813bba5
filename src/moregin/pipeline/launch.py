"""`moregin run`, which starts Snakemake on the workflow in the current folder."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from moregin.config.places import KEY_PADDING, check_yaml
from moregin.config.protocols import WORKFLOW_ROOT

SHIPPED = ("configs/", "workflow/profiles/")
FULL_OUTPUT = "--full-output"
USUAL_SNAKEFILES = ("Snakefile", "workflow/Snakefile")
HELP = f"""moregin run [TARGET ...] [{FULL_OUTPUT}] [Snakemake's options]

It runs this folder's Snakefile if there is one, and else moregin's. It prints progress, warnings
and the headline table. With {FULL_OUTPUT} it prints all that Snakemake and the jobs say.
Snakemake's own help follows.
"""


def snakemake_command(options: list[str]) -> list[str]:
    """Return the command that runs Snakemake with the user's options."""
    root = WORKFLOW_ROOT

    def resolved(option: str) -> str:
        """Resolve the path of a shipped file, so that the docs' commands need no checkout."""
        shipped = (
            option.startswith(SHIPPED) and not Path(option).exists() and (root / option).exists()
        )
        return str(root / option) if shipped else option

    names_config = any(option.startswith("--configfile") for option in options)
    # In a checkout, config.yaml is the shipped one, which the workflow reads by itself.
    own_config = Path("config.yaml").is_file() and not Path.cwd().samefile(root)
    default_config = ["--configfile", "config.yaml"] if own_config and not names_config else []
    snakefile = next(filter(os.path.isfile, USUAL_SNAKEFILES), root / "Snakefile")
    logger = [] if FULL_OUTPUT in options else ["--logger", "moregin"]
    options = [option for option in options if option != FULL_OUTPUT]
    # --snakefile comes second, where it ends the list of config files before any target.
    return [
        sys.executable,
        "-m",
        "snakemake",
        *default_config,
        *logger,
        "--snakefile",
        os.path.abspath(snakefile),
        *_with_checked_config(list(map(resolved, options))),
    ]


def _with_checked_config(options: list[str]) -> Iterator[str]:
    """Check the values of --config and --configfile, for which Snakemake would show a traceback."""
    flag = ""
    for option in options:
        prefix, value = "", option
        if option.startswith("-"):
            attached = re.fullmatch(r"(--[\w-]+=|-C=?)(.+)", option, re.DOTALL)
            prefix, value = attached.groups() if attached else (option, "")
            flag = prefix.removesuffix("=")
        if value and flag in ("--config", "-C"):
            value = _config_entry(value)
        elif value and flag in ("--configfile", "--configfiles") and not Path(value).is_file():
            sys.exit(f"moregin: error: {flag}: no such file: {value}. Targets go before {flag}")
        yield prefix + value
        if prefix and value:
            flag = ""  # An attached value is the flag's only one.


def _config_entry(entry: str) -> str:
    key, equals, value = entry.partition("=")
    if not equals:
        sys.exit(
            f"moregin: error: --config: {entry!r} is not KEY=VALUE. Targets go before --config"
        )
    if not re.fullmatch(r"[A-Za-z]([\w-]*\w)?", key):
        sys.exit(
            f"moregin: error: --config: {key!r} is not a key. Write a nested one as in "
            "'split={method: random}', or put it in a file for --configfile"
        )
    return f"{key.ljust(2, KEY_PADDING)}={value}"


def launch(options: list[str]) -> NoReturn:
    """Check the YAML files in the command, and then replace this process with Snakemake."""
    command = snakemake_command(options)
    for path in map(Path, command):
        if path.suffix in (".yaml", ".yml") and path.is_file():
            check_yaml(path)
    if {"-h", "--help"} & {*options}:
        print(HELP, flush=True)
    os.execv(sys.executable, command)
