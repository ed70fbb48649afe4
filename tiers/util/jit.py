"""How every hot loop is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, cast

import numba
from numba.core import event

from tiers import __version__

# Everything in LLVM's fast-math but "ninf" and "nnan": -inf marks impossible paths.
_VECTORISABLE = {"reassoc", "contract", "arcp", "nsz", "afn"}
_CACHED = "This happens once; later runs start quickly."
_NOT_CACHED = "To do it only once, set NUMBA_CACHE_DIR to a folder that you can write to."

_notices: dict[Any, str] = {}  # what to say when each kernel has to be compiled


@cache
def _say_once(notice: str) -> None:
    logging.getLogger("tiers").warning("Compiling for this machine. %s", notice)


class _CompileListener(event.Listener):
    def on_start(self, compiling: Any) -> None:
        if notice := _notices.get(compiling.data["dispatcher"]):
            _say_once(notice)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())


def _load_quickly(compiled: Any) -> None:
    """Before it loads compiled code, numba imports its whole compiler: a third of a short command.

    That code needs only the runtime, as long as it hashes no strings. This uses numba's private
    names, so whatever goes wrong leaves its own way of loading in charge.
    """
    store = compiled._cache
    usual = store.load_overload

    def load_overload(signature: Any, context: Any) -> Any:
        with suppress(Exception):
            from numba.core.runtime import rtsys

            rtsys.initialize(context)
            return store._load_overload(signature, context) or usual(signature, context)
        return usual(signature, context)

    store.load_overload = load_overload


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running.

    The cache is beside the source, or in the user's cache folder if the install is read-only.
    """
    # This names the cache's files. numba fails on another release's, if they name a class that
    # has gone, and does not notice that a kernel which this one calls has changed.
    function.__qualname__ += f"_{__version__.replace('.', '_')}"
    njit = partial(numba.njit, nogil=True, error_model="numpy", fastmath=_VECTORISABLE)
    try:
        compiled, notice = njit(cache=True)(function), _CACHED
    except RuntimeError:  # Neither place can be written to.
        compiled, notice = njit()(function), _NOT_CACHED
    _notices[compiled] = notice
    with suppress(AttributeError):
        _load_quickly(compiled)
    return cast(Function, compiled)
