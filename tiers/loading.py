"""Opening a model of any kind and any released format."""

from __future__ import annotations

from tiers.errors import ModelError, naming
from tiers.files import PACKAGE, PathLike
from tiers.io.archive import read_model
from tiers.model import Model, file
from tiers.model.migration import from_format_1

SHIPPED = ("bundled", "large")


def load(path: PathLike | None = None) -> Model:
    """Open a model file; by default the bundled model, and for "large" the most accurate one."""
    if path is None or str(path) in SHIPPED:
        path = PACKAGE / "data" / f"{path or 'bundled'}.tiers"
    stored = read_model(path)
    try:
        with naming(path):
            if stored.kind == file.KIND:
                return Model(*file.unpack(from_format_1(stored) if stored.version == 1 else stored))
            if stored.kind == "paper":
                from tiers.paper.model import PaperModel

                return PaperModel.from_stored(stored)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: the model is damaged ({error!r})") from None
    raise ModelError(f"{path}: unknown kind of model {stored.kind!r}; upgrade tiers")
