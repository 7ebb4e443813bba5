"""Elliot's models and their settings, read from a checkout's source, which is never imported."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from moregin.core.errors import InputError

# Elliot's base class stores these settings for every model, under these attributes.
BASE_SETTINGS = {"epochs": "_epochs", "batch_size": "_batch_size"}


def exported_classes(package: Path) -> dict[str, ast.ClassDef | None]:
    """Return the class of each name that a package imports, or None where it cannot be found."""
    statements = cache(_statements)
    exported = {}

    def definition(file: Path, name: str) -> ast.ClassDef | None:
        for node in statements(file):
            if isinstance(node, ast.ClassDef) and node.name == name:
                return node
        for source, theirs, ours in _imports(statements(file), file):
            if ours == name and source != file:
                return definition(source, theirs)
        return None

    file = package / "__init__.py"
    for source, theirs, ours in _imports(statements(file), file):
        found = definition(source, theirs)
        if found or not (source.parent / theirs).is_dir():  # Elliot exports a subpackage too.
            exported[ours] = found
    return exported


def settings_read(model: ast.ClassDef) -> list[str]:
    """Return the settings that a model's class declares, less those that it never uses."""
    declared = dict(BASE_SETTINGS)
    for node in ast.walk(model):
        match node:
            case ast.Assign([ast.Attribute(attr="_params_list")], ast.List(rows)):
                for row in rows:
                    match row:
                        case ast.Tuple([ast.Constant(str(variable)), ast.Constant(str(name)), *_]):
                            declared[name] = variable
    methods = {node.name: node for node in model.body if isinstance(node, ast.FunctionDef)}
    if not {"__init__", "train"} <= methods.keys():
        return list(declared)  # Inherited code may use any of them.
    used = set(_attributes_read(model))
    for node in methods["__init__"].body:
        match node:
            case ast.Assign([ast.Attribute(attr=overwritten)], ast.Constant()):
                used.discard(overwritten)
    # Some models take a value from `self._params`, under the setting's own name.
    return [name for name, variable in declared.items() if {name, variable} & used]


def _attributes_read(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.If(
            ast.Compare(ast.Attribute(attr=tested)), [ast.Assign([ast.Attribute(attr=filled)])], []
        ) if tested == filled:
            yield from _attributes_read(node.body[0])  # To fill in a default is no use of it.
            return
        case ast.Attribute(ast.Name("self") | ast.Attribute(attr="_params"), name, ast.Load()):
            yield name
    for child in ast.iter_child_nodes(node):
        yield from _attributes_read(child)


def _imports(statements: list[ast.stmt], file: Path) -> Iterator[tuple[Path, str, str]]:
    """Yield the source file of each relative import, its name there, and its name here."""
    for node in statements:
        if isinstance(node, ast.ImportFrom) and node.level:
            module = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            source = module / "__init__.py" if module.is_dir() else module.with_suffix(".py")
            yield from ((source, alias.name, alias.asname or alias.name) for alias in node.names)


def _statements(file: Path) -> list[ast.stmt]:
    try:
        return ast.parse(file.read_bytes()).body if file.is_file() else []
    except SyntaxError as error:
        raise InputError(f"elliot.home: {file}, line {error.lineno}: {error.msg}") from None
