"""Compiled loops, with a cache on disk that parallel jobs share."""

import threading
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

_creating = threading.Lock()


class Kernel:
    """A function that numba compiles on first use; numba is not imported until then.

    numba notices a change only in a kernel's own file, so a kernel may call no kernel of
    another file. A test holds us to that.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._dispatcher: Any = None

    @property
    def dispatcher(self) -> Any:
        with _creating:
            if self._dispatcher is None:
                self._dispatcher = _dispatcher_for(self.function)
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        """What lets one kernel call another."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self.dispatcher)(*arguments)


def _dispatcher_for(function: Callable[..., Any]) -> Any:
    import numba

    # The cache goes by name, and knows nothing of the options below.
    function.__qualname__ += f"_{zlib.crc32(Path(__file__).read_bytes()):08x}"
    # Kernels allocate nothing, so they need no reference counts, which cost most in short loops.
    # No fast-math: results must not depend on how the compiler orders a sum.
    dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function)
    # Before loading, numba would import all that it can compile, for a second in every job.
    # This reaches into numba, which is why pyproject.toml holds it to one minor version.
    dispatcher._cache.load_overload = dispatcher._cache._load_overload
    compile_or_load = dispatcher.compile
    lock = _lock(Path(dispatcher.stats.cache_path) / f"{function.__module__}.lock")

    def locked(signature: Any) -> Any:
        # One job compiles while the others wait and load; unlocked, two could cross their indexes.
        with numba.core.compiler_lock.global_compiler_lock, lock:
            return compile_or_load(signature)

    dispatcher.compile = locked
    return dispatcher


@cache
def _lock(path: Path) -> Any:
    from filelock import FileLock

    return FileLock(path)
