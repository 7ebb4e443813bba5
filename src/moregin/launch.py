"""`moregin run`: Snakemake on our workflow, in the current folder."""

import os
import sys
from pathlib import Path
from typing import NoReturn

import yaml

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
    command = snakemake_command(options)
    for path in map(Path, command):
        if path.suffix in (".yaml", ".yml") and path.is_file():
            check_yaml(path)
    os.execv(sys.executable, command)


def check_yaml(path: Path) -> None:
    """Snakemake reads a config before any of our code runs, and names neither file nor line."""
    try:
        yaml.compose(path.read_text(encoding="utf-8", errors="surrogateescape"), yaml.SafeLoader)
    except yaml.reader.ReaderError as error:
        line = path.read_text(encoding="utf-8", errors="replace")[: error.position].count("\n") + 1
        sys.exit(f"moregin: error: {path}, line {line}: this is not UTF-8 text; save it as UTF-8")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        sys.exit(f"moregin: error: {path}, line {line}: not valid YAML: {error.problem}")
