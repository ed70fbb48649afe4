"""Opening a model of any kind and any released format."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from tiers.errors import ModelError, OutputError, TiersError, naming, unforeseen
from tiers.files import PACKAGE, PathLike
from tiers.io.archive import Stored, read_model
from tiers.model import Model, file
from tiers.model.migration import from_format_1
from tiers.model.validation import try_out

SHIPPED = ("bundled", "large")


def load(path: PathLike | None = None) -> Model:
    """Open a model file; by default the bundled model, and for "large" the most accurate one."""
    if path is None or str(path) in SHIPPED:
        path = PACKAGE / "data" / f"{path or 'bundled'}.tiers"
    stored = read_model(path)
    with _as_damage(path):
        model = _model_of(stored)
    # Here, so that a missing download stops a batch before it starts, and is no fault of the file.
    model.decoder.acoustics.encoder.fetch()
    with _as_damage(path):
        try_out(model.decoder, model.composer)
    return model


def _model_of(stored: Stored) -> Model:
    if stored.kind == file.KIND:
        return Model(*file.unpack(from_format_1(stored) if stored.version == 1 else stored))
    if stored.kind == "paper":
        from tiers.paper.model import PaperModel

        return PaperModel.from_stored(stored)
    raise ModelError(f"unknown kind of model {stored.kind!r}; upgrade tiers")


@contextmanager
def _as_damage(path: PathLike) -> Iterator[None]:
    try:
        with naming(path), np.errstate(all="raise", under="ignore"):
            yield
    except TiersError, ImportError:
        raise
    except OSError as error:  # the file has been read, so this is numba's cache
        raise OutputError(
            f"compiled code cannot be stored ({error.strerror}); free some space, or set "
            "NUMBA_CACHE_DIR to another folder"
        ) from None
    except SystemError as error:
        raise ModelError(f"{path}: {unforeseen(error)}") from None
    except Exception as error:  # ONNX Runtime's errors have no base class but this
        raise ModelError(f"{path}: the model is damaged ({error!r})") from None
