"""How every hot loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in LLVM's fast-math but "ninf" and "nnan": -inf marks impossible paths.
_VECTORISABLE = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running."""
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_VECTORISABLE)
    return cast(Function, compiler(function))
