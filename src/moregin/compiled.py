"""This module compiles inner loops with numba, into a cache on disk that parallel jobs share."""

import logging
import threading
import zlib
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

# One shortcut reaches into numba. Under other versions only its public API is used, which is slower.
SHORTCUT_VERSIONS = ("0.68.",)

_creating = threading.Lock()


class Kernel:
    """A kernel is a function that numba compiles on first use. numba is not imported until then.

    numba notices a change only in a kernel's own file, so a kernel may call no kernel of
    another file. A test holds us to that.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._dispatcher: Any = None

    @property
    def dispatcher(self) -> Any:
        """This is numba's compiled form of the function."""
        with _creating:
            if self._dispatcher is None:
                self._dispatcher = _dispatcher_for(self.function)
        return self._dispatcher

    @cached_property
    def inner_dispatcher(self) -> Any:
        """Other kernels call this form. It has no wrapper for Python, which is slow to compile."""
        return _prepared_numba().njit(no_cpython_wrapper=True, **_options())(self.function)

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self.dispatcher)(*arguments)


def _dispatcher_for(function: Callable[..., Any]) -> Any:
    numba = _prepared_numba()
    # The cache goes by name, and knows nothing of the options below.
    function.__qualname__ += f"_{zlib.crc32(Path(__file__).read_bytes()):08x}"
    cached = bool(_cache_folder(numba, function))
    dispatcher = numba.njit(cache=cached, **_options())(function)
    if cached and _takes_shortcut():
        # Kernels touch no Python object, so they need none of the imports that numba makes to load
        # cached code: neither its own, nor those of the "environments" that it stores last.
        dispatcher._cache.load_overload = dispatcher._cache._load_overload
        dispatcher._cache._impl.reduce = lambda compiled: (*compiled._reduce()[:-1], ())
    return dispatcher


def _options() -> dict[str, Any]:
    """There is no fast-math, since results must not depend on how the compiler orders a sum."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    # Kernels allocate nothing, so they need no reference counts. No public option leaves those out.
    return options | ({"_nrt": False} if _takes_shortcut() else {})


def _takes_shortcut() -> bool:
    return bool(_prepared_numba().__version__.startswith(SHORTCUT_VERSIONS))


def _cache_folder(numba: Any, function: Callable[..., Any]) -> Path | None:
    """Return where numba would cache a function, or None if it finds no writable folder."""
    try:
        return Path(numba.njit(cache=True)(function).stats.cache_path)
    except RuntimeError:
        return None


@cache
def _prepared_numba() -> Any:
    """Import numba, let kernels call one another, and let one process compile at a time."""
    import numba
    from filelock import FileLock
    from numba.core import event
    from numba.extending import typeof_impl

    typeof_impl.register(Kernel)(lambda kernel, _: numba.typeof(kernel.inner_dispatcher))
    if not (folder := _cache_folder(numba, lambda: None)):
        log.info(
            "Compiled code cannot be kept, since moregin's folder and your home are read-only, so "
            "each run compiles it again. Set NUMBA_CACHE_DIR to a writable folder to save that time."
        )
        return numba
    lock = FileLock(folder / "compiling.lock")

    class OneAtATime(event.Listener):
        """Unlocked, two jobs that write to the cache could cross their indexes."""

        def on_start(self, _: Any) -> None:
            lock.acquire()

        def on_end(self, _: Any) -> None:
            lock.release()

    event.register("numba:compiler_lock", OneAtATime())
    return numba
