"""`moregin run`: Snakemake on our workflow, in the current folder."""

import os
import sys
from pathlib import Path
from typing import NoReturn

PACKAGE = Path(__file__).parent
SHIPPED = ("configs/", "workflow/profiles/")


def workflow_root() -> Path:
    """Inside the package when installed from a wheel, and otherwise the checkout."""
    return PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def snakemake_command(options: list[str]) -> list[str]:
    root = workflow_root()

    def found(option: str) -> str:
        """So that the docs' commands work without a checkout."""
        shipped = (
            option.startswith(SHIPPED) and not Path(option).exists() and (root / option).exists()
        )
        return str(root / option) if shipped else option

    named = any(option.startswith("--configfile") for option in options)
    own = ["--configfile", "config.yaml"] if Path("config.yaml").is_file() and not named else []
    # --snakefile comes second, where it ends the list of config files before any target.
    return [
        sys.executable,
        "-m",
        "snakemake",
        *own,
        "--snakefile",
        str(root / "Snakefile"),
        *map(found, options),
    ]


def launch(options: list[str]) -> NoReturn:
    os.execv(sys.executable, snakemake_command(options))
