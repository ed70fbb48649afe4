"""The model file: a zip of JSON, text and arrays. Nothing in it is ever run."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.errors import ModelError, TiersError
from tiers.files import PathLike, atomic_write

FORMAT_VERSION = 2
_HEADER = "model.json"


class Stored(NamedTuple):
    kind: str
    settings: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    texts: dict[str, str]
    version: int = FORMAT_VERSION


def checked(
    arrays: Mapping[str, NDArray[Any]], key: str, kind: str, shape: tuple[int | None, ...]
) -> NDArray[Any]:
    """A stored array as the numpy type `kind`, if it has this shape. None stands for any size."""
    array = arrays[key]
    if array.ndim != len(shape) or any(
        size not in (None, found) for size, found in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"{key} has the shape {array.shape}; need {shape}")
    return array.astype(kind, order="C", casting="same_kind", copy=False)


def write_model(path: PathLike, stored: Stored) -> None:
    """The same model always gives the same bytes."""
    kind, settings, arrays, texts, version = stored
    header = {"format": "tiers", "version": version, "kind": kind, "settings": settings}
    members = {_HEADER: json.dumps(header, ensure_ascii=False, indent=1).encode()}
    members |= {f"{name}.txt": text.encode() for name, text in texts.items()}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with atomic_write(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            # Not compressed: unpacking would take a tenth of a short command's time.
            archive.writestr(zipfile.ZipInfo(name), content)


def read_model(path: PathLike) -> Stored:
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, path)
    except OSError as error:
        raise ModelError(f"{path}: cannot read the model: {error.strerror or error}") from None
    except TiersError:
        raise
    except Exception as error:  # zipfile, its codecs, json and numpy each have several classes
        raise ModelError(f"{path}: not a tiers model, or a damaged one ({error})") from None


def _read(archive: zipfile.ZipFile, path: PathLike) -> Stored:
    size = sum(member.file_size for member in archive.infolist())
    limits.enforce(path, size, limits.MODEL_BYTES, "unpacked bytes", "is it a tiers model?")
    header = json.loads(archive.read(_HEADER))
    if header["version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path}: the model has format version {header['version']}, and this release reads "
            f"up to {FORMAT_VERSION}; upgrade tiers"
        )
    if header["version"] not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"there is no format version {header['version']}")
    stored = Stored(header["kind"], header["settings"], {}, {}, header["version"])
    for member in archive.namelist():
        name, _, suffix = member.rpartition(".")
        if suffix == "npy":
            stored.arrays[name] = array = np.lib.format.read_array(io.BytesIO(archive.read(member)))
            if array.dtype.kind not in "biuf" or not array.size or np.isnan(array).any():
                raise ValueError(f"{name} is not an array of numbers")
        elif suffix == "txt":
            stored.texts[name] = archive.read(member).decode()
    return stored
