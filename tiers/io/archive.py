"""The model file: a zip of JSON, text and arrays. Nothing in it is ever run."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.errors import ModelError
from tiers.files import PathLike, atomic_write

FORMAT_VERSION = 2
_HEADER = "model.json"


class Stored(NamedTuple):
    kind: str
    settings: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    texts: dict[str, str]
    version: int = FORMAT_VERSION

    def array(self, key: str, kind: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
        """As the numpy type `kind`. A size of None stands for any."""
        array = self.arrays[key]
        if array.ndim != len(shape) or any(
            size not in (None, found) for size, found in zip(shape, array.shape, strict=True)
        ):
            raise ValueError(f"{key} has the shape {array.shape}; need {shape}")
        return np.ascontiguousarray(array.astype(kind, casting="same_kind"))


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
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_model(path: PathLike) -> Stored:
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, path)
    except OSError as error:
        raise ModelError(f"{path}: cannot read the model: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError) as error:
        raise ModelError(f"{path}: not a tiers model, or a damaged one ({error})") from None
    except (RuntimeError, MemoryError) as error:  # zipfile's and numpy's word for wild headers
        raise ModelError(f"{path}: the model is damaged ({error})") from None


def _read(archive: zipfile.ZipFile, path: PathLike) -> Stored:
    size = sum(member.file_size for member in archive.infolist())
    limits.enforce(path, size, limits.MODEL_BYTES, "unpacked bytes", "is it a tiers model?")
    header = json.loads(archive.read(_HEADER))
    if header["version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path}: the model has format version {header['version']}, and this release reads "
            f"up to {FORMAT_VERSION}; upgrade tiers"
        )
    stored = Stored(header["kind"], header["settings"], {}, {}, header["version"])
    for member in archive.namelist():
        name, _, suffix = member.rpartition(".")
        if suffix == "npy":
            stored.arrays[name] = np.load(io.BytesIO(archive.read(member)), allow_pickle=False)
        elif suffix == "txt":
            stored.texts[name] = archive.read(member).decode()
    return stored
