"""What a job's result depends on, beyond what Snakemake watches by itself."""

import ast
import hashlib
import os
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
LIBRARIES = ("numpy", "numba", "scipy", "pandas", "pyarrow", "matplotlib")


@cache
def code_digest(script: Path) -> str:
    """Of a script, all of the package that it imports, and the libraries' versions."""
    files, pending = {script}, [script]
    while pending:
        found = set(_imported_files(pending.pop())) - files
        files |= found
        pending += found
    # A template or a table beside a module belongs to that module's folder.
    folders = {file.parent for file in files - {script}}
    data = {
        path
        for folder in folders
        for path in folder.iterdir()
        if path.suffix in (".csv", ".html", ".css")
    }
    digest = hashlib.sha256(_library_versions().encode() + script.read_bytes())
    for file in sorted((files - {script}) | data):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def file_stamps(paths: Iterable[str]) -> list[tuple[int, int]]:
    """Of the user's own files. Snakemake misses a file that is replaced by an older one."""
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, paths)]


@cache
def _library_versions() -> str:
    return " ".join(version(name) for name in LIBRARIES)


@cache
def _imported_files(path: Path) -> list[Path]:
    modules = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            modules += [f"{node.module}.{alias.name}".split(".") for alias in node.names]
        elif isinstance(node, ast.Import):
            modules += [alias.name.split(".") for alias in node.names]
    stems = {
        PACKAGE.joinpath(*parts[1:depth])
        for parts in modules
        if parts[0] == "moregin"
        for depth in range(2, len(parts) + 1)
    }
    return [
        file
        for stem in stems
        for file in (stem / "__init__.py", stem.with_suffix(".py"))
        if file.is_file()
    ]
