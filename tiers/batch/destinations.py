"""The one rule for a `-o` that names a file: only our own earlier work is replaced."""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tiers.batch.outputs import FileState, Output, file_digest, guard_folder, is_among
from tiers.errors import OutputError, warn
from tiers.files import PathLike, atomic_write


class FileKind(NamedTuple):
    """A kind of file that commands write, and how to know one that has no receipt."""

    name: str
    is_like: Callable[[Path], bool] = lambda _: False


def _is_picture(path: Path) -> bool:
    with path.open("rb") as file:
        content = file.read(2**26)
    # Matplotlib signs all but JPEG files, which Pillow starts with JFIF and its tables alone.
    return b"atplotlib" in content or content[6:10] + content[20:22] == b"JFIF\xff\xdb"


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "model.json" in archive.namelist()
    except zipfile.BadZipFile:
        return False


PICTURE = FileKind("picture", _is_picture)
MODEL = FileKind("model", _is_model)
TEXT = FileKind("text")


def table_of(columns: Sequence[str]) -> FileKind:
    def is_like(path: Path) -> bool:
        with path.open(encoding="utf-8", errors="replace") as file:
            header = re.split("[\t,]", file.readline(2**12).rstrip("\n"))
        # An earlier release may have had other columns, but not many.
        shared = len(set(header) & set(columns))
        return shared > 0.75 * len(header) and shared >= max(len(columns) // 3, 3)

    return FileKind("table", is_like)


def guard_output(path: PathLike, inputs: Iterable[PathLike | None], kind: FileKind) -> None:
    """Before the work: refuse a path that is an input, unwritable, or no place for `kind`."""
    guard_path(path, inputs)
    _place_for(kind, Path(path))


def guard_path(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    if is_among(path, inputs):
        raise OutputError(f"{path}: is an input of this run; choose another name for the output")
    if os.path.exists(path) and not os.path.isfile(path):
        raise OutputError(f"{path}: is a folder or a device; give the name of a file")
    guard_folder(Path(path).parent)


def _place_for(kind: FileKind, path: Path) -> Output:
    output = Output.at(path)
    if output.state is FileState.ABSENT or not path.stat().st_size:
        return output
    if output.state is FileState.FOREIGN:
        if kind.is_like(path):
            return output
        cause = "exists, and tiers has no record of writing it"
    elif output.state is FileState.EDITED:
        cause = "has been changed since tiers wrote it"
    elif output.notes.get("product") != kind.name:
        cause = "is another command's result"
    else:
        return output
    raise OutputError(f"{path}: {cause}; choose another name, or move the file away")


@contextmanager
def replacing(path: PathLike, kind: FileKind) -> Iterator[Path]:
    """Yield a hidden path to write, which becomes `path`, with a receipt, if the rule allows."""
    target = Path(path)
    guard_output(target, (), kind)
    with atomic_write(target) as temporary:
        yield temporary
        output, new = _place_for(kind, target), file_digest(temporary)
        if output.state in (FileState.FOREIGN, FileState.EDITED) and file_digest(target) != new:
            _clear(Path(os.path.realpath(target)) if target.is_symlink() else target)
        output.claim(new, {"product": kind.name})


def _clear(path: Path) -> None:
    if not path.stat().st_size:
        return path.unlink()
    names = (f"{path.stem}-old{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
    aside = next(each for each in map(path.with_name, names) if not os.path.lexists(each))
    path.rename(aside)
    warn(f"{path}: tiers has no record of writing the file that was there; it is now {aside}")
