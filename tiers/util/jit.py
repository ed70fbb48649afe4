"""How every hot loop is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in LLVM's fast-math but "ninf" and "nnan": -inf marks impossible paths.
_VECTORISABLE = {"reassoc", "contract", "arcp", "nsz", "afn"}


@cache
def _say_once(message: str) -> None:
    logging.getLogger("tiers").warning("Compiling for this machine. %s", message)


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler, and scipy.linalg: a third of our start-up.
        # Compiled code needs only the runtime, as long as it hashes no strings.
        rtsys.initialize(target_context)
        compiled = None
        with suppress(OSError):
            compiled = self._load_overload(signature, target_context)
        if compiled is None:
            _say_once("This happens once; later runs start quickly.")
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs only the cache.
            super().save_overload(signature, compiled)


class _NoCache(NullCache):
    def load_overload(self, signature: Any, target_context: Any) -> None:
        _say_once("To do it only once, set NUMBA_CACHE_DIR to a folder that you can write to.")


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running.

    The cache is beside the source, or in the user's cache folder if the install is read-only.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy", fastmath=_VECTORISABLE)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # Neither place can be written to.
        compiled._cache = _NoCache()
    return cast(Function, compiled)
