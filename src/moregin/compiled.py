"""This module compiles inner loops with numba, into a cache on disk that parallel jobs share."""

import logging
import threading
import zlib
from collections.abc import Callable
from functools import cache, partial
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

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self.dispatcher)(*arguments)


def _dispatcher_for(function: Callable[..., Any]) -> Any:
    numba = _prepared_numba()
    # The cache goes by name, and knows nothing of the options below.
    function.__qualname__ += f"_{zlib.crc32(Path(__file__).read_bytes()):08x}"
    # There is no fast-math, since results must not depend on how the compiler orders a sum.
    cached = bool(_cache_folder(numba, function))
    compiler = partial(numba.njit, cache=cached, nogil=True, error_model="numpy")
    if not cached or not numba.__version__.startswith(SHORTCUT_VERSIONS):
        return compiler()(function)
    # Kernels allocate nothing, so they need neither reference counts nor the imports that numba
    # makes before it loads cached code. No public option leaves those out.
    dispatcher = compiler(_nrt=False)(function)
    dispatcher._cache.load_overload = dispatcher._cache._load_overload
    return dispatcher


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

    typeof_impl.register(Kernel)(lambda kernel, _: numba.typeof(kernel.dispatcher))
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
