"""Inner loops that numba compiles, into a cache on disk that parallel jobs share."""

import hashlib
import logging
import re
import threading
import time
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

# One shortcut reaches into numba. Under other versions only its public API is used, which is slower.
SHORTCUT_VERSIONS = ("0.68.",)

PACKAGE = Path(__file__).parents[1]
USES_NUMBA = re.compile(
    rb"^\s*(?:from|import) (?:numba|moregin\.core\b.*\bcompiled)\b", re.MULTILINE
)

_creating = threading.Lock()


class Preparation:
    """A stopwatch that runs while any thread imports numba, or loads or compiles code.

    A method's measured time leaves that out, or a first run would say little of the method.
    """

    def __init__(self) -> None:
        self.wall_s = self.cpu_s = 0.0
        self.compiled = False
        self._busy, self._lock, self._since = 0, threading.Lock(), (0.0, 0.0)

    def __enter__(self) -> None:
        with self._lock:
            self._busy += 1
            if self._busy == 1:
                self._since = time.monotonic(), time.process_time()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._busy -= 1
            if not self._busy:
                self.wall_s += time.monotonic() - self._since[0]
                self.cpu_s += time.process_time() - self._since[1]


PREPARATION = Preparation()


class Kernel:
    """A function that numba compiles on first use. numba is not imported until then.

    It may call the kernels of any file. A constant that it reads must lie in a file with kernels,
    or a change to that constant would not reach the cache.
    """

    fastmath: frozenset[str] = frozenset()

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._dispatcher: Any = None

    @property
    def dispatcher(self) -> Any:
        """numba's compiled form of the function."""
        with _creating:
            if self._dispatcher is None:
                with PREPARATION:
                    self._dispatcher = _dispatcher_for(self)
        return self._dispatcher

    @cached_property
    def inner_dispatcher(self) -> Any:
        """The form that other kernels call. It has no wrapper for Python, which is slow to compile."""
        return _prepared_numba().njit(no_cpython_wrapper=True, **_options(self))(self.function)

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self.dispatcher)(*arguments)


class ReorderingKernel(Kernel):
    """A kernel whose sums may be vectorised. Like BLAS, it may round otherwise on another processor."""

    fastmath = frozenset({"reassoc", "contract", "nsz"})


def _dispatcher_for(kernel: Kernel) -> Any:
    numba, function = _prepared_numba(), kernel.function
    # The cache goes by name, and knows nothing of other files or of the options below.
    function.__qualname__ += f"_{_kernels_digest()}"
    cached = bool(_cache_folder(numba, function))
    dispatcher = numba.njit(cache=cached, **_options(kernel))(function)
    if cached and _takes_shortcut():
        # Kernels touch no Python object, so they need none of the imports that numba makes to load
        # cached code: neither its own, nor those of the "environments" that it stores last.
        dispatcher._cache.load_overload = dispatcher._cache._load_overload
        dispatcher._cache._impl.reduce = lambda compiled: (*compiled._reduce()[:-1], ())
    return dispatcher


@cache
def _kernels_digest() -> str:
    """Digest the package's files that hold kernels or use numba, by their content."""
    # An editor's lock file may be a link to nothing.
    sources = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")) if path.is_file())
    return hashlib.sha256(b"\0".join(filter(USES_NUMBA.search, sources))).hexdigest()[:12]


def _options(kernel: Kernel) -> dict[str, Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    options["fastmath"] = set(kernel.fastmath)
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

    class Timed(event.Listener):
        def on_start(self, started: Any) -> None:
            PREPARATION.compiled |= started.kind == "numba:compile"
            PREPARATION.__enter__()

        def on_end(self, _: Any) -> None:
            PREPARATION.__exit__()

    for kind in ("numba:compiler_lock", "numba:compile"):
        event.register(kind, Timed())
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
