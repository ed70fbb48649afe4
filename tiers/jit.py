"""How every hot loop is compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in LLVM's fast-math but "ninf" and "nnan": -inf marks impossible paths.
_VECTORISABLE = {"reassoc", "contract", "arcp", "nsz", "afn"}


class _FirstRunNotice(event.Listener):
    """Says once why a run that has to compile is slower."""

    message: str | None = "compiling for this machine; this happens once, and later runs start fast"

    def on_start(self, started: event.Event) -> None:
        if self.message and started.data["dispatcher"].py_func.__module__.startswith("tiers."):
            logging.getLogger("tiers").warning("tiers: %s", self.message)
            self.message = None

    def on_end(self, ended: event.Event) -> None:
        pass


_notice = _FirstRunNotice()
event.register("numba:compile", _notice)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running.

    The cache is beside the source, or in the user's cache folder if the install is read-only.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=_VECTORISABLE)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        if _notice.message:
            _notice.message = (
                "compiling for this machine on every run, as there is nowhere to keep the result; "
                "set NUMBA_CACHE_DIR to a folder that you can write to"
            )
    return cast(Function, compiled)
