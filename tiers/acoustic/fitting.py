"""What every call of scikit-learn's `fit` needs around it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fixed_passes() -> Iterator[None]:
    """Fit for a set number of passes, with no complaint about convergence, unless interrupted."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        # scikit-learn catches Ctrl-C, warns, and returns as if it had finished.
        warnings.filterwarnings("error", "Training interrupted", UserWarning)
        try:
            yield
        except UserWarning as warning:
            raise warning.__context__ or warning from None
