"""A user's own code, imported and called apart from all other."""

import importlib
import re
import sys
import zlib
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from moregin.core.errors import InputError, call_users_code, unknown


class UserCode:
    """The file or module behind an address, with the modules that lie beside it.

    Its folders are on Python's path, and its neighbours are in `sys.modules`, only while its code
    runs. So two folders may each have a `helper.py`, and an edited helper is read afresh.
    """

    def __init__(self, address: str) -> None:
        self._address = address
        self.source, _, self._name = address.rpartition(":")
        self.file = Path(self.source).resolve() if self.source.endswith(".py") else None
        self.module, root = self.source, Path.cwd()
        if self.file:
            root = next(up for up in self.file.parents if not (up / "__init__.py").is_file())
            self.module = ".".join(self.file.relative_to(root).with_suffix("").parts)
        self.folders = tuple(
            dict.fromkeys([root, *self.file.parents[:1], Path.cwd()] if self.file else [root])
        )
        self._package = f"_moregin_user_{zlib.crc32(bytes(root)):08x}"
        self._neighbours: dict[str, ModuleType] = {}

    def load(self) -> Any:
        """Import the code, and return what the address names in it."""
        if self.file and not self.file.is_file():
            raise InputError(f"no such file: {self.source}")
        if not self.file and not all(map(str.isidentifier, self.source.split("."))):
            raise InputError(f"{self._address!r} is neither FILE.py:NAME nor MODULE:NAME")
        try:
            module = self._import()
        except ModuleNotFoundError as error:
            if not self.file and f"{self.source}.".startswith(f"{error.name}."):
                raise InputError(f"no module {error.name!r} is installed, or lies here") from None
            raise
        if not hasattr(module, self._name):
            defined = [
                name
                for name, value in vars(module).items()
                if getattr(value, "__module__", None) == module.__name__
            ]
            raise InputError(f"{self.source}: {unknown('function', self._name, defined)}")
        return getattr(module, self._name)

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Call a function of this code, which may import its neighbours as it runs."""
        before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
        sys.modules.update(self._neighbours)
        sys.path[:0] = map(str, self.folders)
        # Python would trust stored bytecode after an edit that keeps a file's size and second.
        sys.dont_write_bytecode = True
        try:
            return call_users_code(self._address, function, *arguments, **keywords)
        finally:
            sys.dont_write_bytecode = wrote_bytecode
            for folder in self.folders:
                sys.path.remove(str(folder))
            imported = [name for name in set(sys.modules) - before if self._is_neighbour(name)]
            self._neighbours |= {name: sys.modules.pop(name) for name in imported}

    def _import(self) -> ModuleType:
        importlib.invalidate_caches()
        # Worker processes and numba's cache find a function by its module's real name.
        if not self.file or self._is_importable(self.file):
            return self.call(importlib.import_module, self.module)
        # Otherwise the folder stands in as a package, so that `from .helper import ...` works too.
        package = module_from_spec(ModuleSpec(self._package, None, is_package=True))
        path = self.file
        package.__path__.append(str(path.parent))
        spec = spec_from_file_location(f"{self._package}.{path.stem.replace('.', '_')}", path)
        assert spec and spec.loader
        module = module_from_spec(spec)
        self._neighbours = {self._package: package, spec.name: module}
        self.call(spec.loader.exec_module, module)
        return module

    def _is_importable(self, file: Path) -> bool:
        """Tell whether Python's own `import` would find the file, and could run it."""
        top, in_package = self.module.partition(".")[0], file.parent != self.folders[0]
        taken = top in sys.modules or top in sys.stdlib_module_names
        shadowed = "." in file.stem or (file.with_suffix("") / "__init__.py").is_file()
        relative = re.search(rb"^\s*from\s+\.", file.read_bytes(), re.MULTILINE)
        return not taken and not shadowed and (in_package or not relative)

    def _is_neighbour(self, name: str) -> bool:
        top = name.partition(".")[0]
        spec = getattr(sys.modules.get(top), "__spec__", None)
        places = spec and (spec.submodule_search_locations or [spec.origin]) or []
        return top == self._package or any(
            place and Path(place).parent in self.folders for place in places
        )
