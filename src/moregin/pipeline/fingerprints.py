"""Fingerprints: digests of a job's settings, and of the code that it runs."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from moregin.components.loading import USERS_FUNCTIONS, is_builtin
from moregin.components.user_code import UserCode
from moregin.files.checksums import checksum, text_checksum
from moregin.pipeline.seals import Code

PACKAGE = Path(__file__).parent.parent
INSTALLED = ("site-packages", "dist-packages")
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def job_fingerprint(params: list[Any], script: Path, components: Iterable[str]) -> Code:
    """Digest a job's parameters, its script, and the components at these addresses."""
    code = [script_digest(script), *map(component_digest, components)]
    code += [value for value in params if isinstance(value, Code)]
    return _joined(repr(_in_fixed_order(params)), *code)


@cache
def script_digest(script: Path) -> Code:
    """Digest a script, the modules that it imports, and the libraries' versions."""
    return _digest([script])


@cache
def module_digest(module: str) -> Code:
    """Digest one of moregin's modules likewise."""
    return _digest(_module_files(module, ()))


@cache
def component_digest(use: str) -> Code:
    """Digest the code at a component's address likewise."""
    if is_builtin(use):
        return module_digest(use.rpartition(":")[0])
    code = UserCode(use)
    files = [*filter(None, [code.file]), *_module_files(code.module, code.folders)]
    digest = _digest(files, code.folders, code.module.partition(".")[0])
    return _joined("", digest, module_digest(USERS_FUNCTIONS))


def _joined(text: str, *parts: Code) -> Code:
    code = Code(text_checksum(repr([text, *parts]))[:16])
    code.files = {file: digest for part in parts for file, digest in part.files.items()}
    return code


def _in_fixed_order(value: Any) -> Any:
    """Sort the sets in a value, whose order differs from one process to the next."""
    if isinstance(value, dict):
        return {key: _in_fixed_order(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_in_fixed_order, value))
    return sorted(value, key=repr) if isinstance(value, set | frozenset) else value


def _digest(starts: Iterable[Path], folders: tuple[Path, ...] = (), own_package: str = "") -> Code:
    """Follow the imports. An installed library counts by its version, and other code by content."""
    files, libraries, pending = set(), set(), list(starts)
    while pending:
        if (file := pending.pop()) in files:
            continue
        files.add(file)
        modules, beside = _references(file)
        pending += beside
        for module in modules:
            top = module.partition(".")[0]
            found = _module_files(module, folders)
            local = found and not any(part in INSTALLED for part in found[0].parts)
            if local or top in ("moregin", own_package):
                pending += found
            elif found:
                libraries.add(f"{top} {_version(top)}")
    contents = sorted(f"{file.name} {_content_digest(file)}" for file in files)
    code = Code(text_checksum(repr((contents, sorted(libraries))))[:16])
    code.files = {str(file): _checksum(file) for file in files}
    return code


@cache
def _content_digest(file: Path) -> str:
    """Digest a file. Of moregin's own code, comments, docstrings and layout do not count."""
    if file.suffix != ".py" or not file.is_relative_to(PACKAGE):
        return _checksum(file)
    tree = _parsed(file)
    for node in list(_statements_that_run(tree)):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return text_checksum(ast.dump(tree))


@cache
def _parsed(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes() if file.suffix == ".py" else b"")
    except (SyntaxError, ValueError):
        return ast.parse("")  # The job that imports it will show the user why.


@cache
def _references(file: Path) -> tuple[list[str], list[Path]]:
    """Return the modules that a file imports by name, and the files that it refers to by place."""
    modules, beside = [], []
    for node in _statements_that_run(_parsed(file)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [".".join(filter(None, [node.module, alias.name])) for alias in node.names]
            if node.level:
                package = file.parents[min(node.level, len(file.parents)) - 1]
                beside += [found for name in names for found in _files_under(name, [str(package)])]
                beside += [init for init in [package / "__init__.py"] if init.is_file()]
            else:
                modules += names
    if file.is_relative_to(PACKAGE) and file.suffix == ".py":
        code = file.read_bytes()
        for name, paths in _data_files(file.parent).items():
            beside += paths if f'"{name}"'.encode() in code else []
    return modules, beside


def _statements_that_run(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            pending += node.orelse
        else:
            pending += (
                child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)
            )


@cache
def _data_files(folder: Path) -> dict[str, list[Path]]:
    """Return the tables and templates beside moregin's modules, by the name that code gives them."""
    tables = {path.name: [path] for path in folder.glob("*.csv")}
    return tables | {"templates": sorted(folder.glob("templates/*"))}


@cache
def _module_files(module: str, folders: tuple[Path, ...]) -> list[Path]:
    """Return the files that importing a dotted name runs, without running any."""
    top, _, rest = module.partition(".")
    if top == "moregin":
        return _files_under(rest, [str(PACKAGE)])  # Its __init__ holds only the version.
    if neighbours := _files_under(module, list(map(str, folders))):
        return neighbours
    if top in sys.stdlib_module_names or top == "__main__" or not (spec := find_spec(top)):
        return []
    origin = [Path(spec.origin)] if spec.has_location and spec.origin else []
    return origin + _files_under(rest, list(spec.submodule_search_locations or []))


def _files_under(name: str, folders: list[str]) -> list[Path]:
    files = []
    for part in filter(None, name.split(".")):
        if not folders or not (spec := PathFinder.find_spec(part, folders)):
            break
        files += [Path(spec.origin)] if spec.has_location and spec.origin else []
        folders = [str(place) for folder in folders if (place := Path(folder, part)).is_dir()]
    return files


@cache
def _version(top: str) -> str:
    try:
        return metadata.version(top)
    except metadata.PackageNotFoundError:
        return " ".join(map(metadata.version, _distributions().get(top, [])))


_checksum = cache(checksum)
_distributions = cache(metadata.packages_distributions)
