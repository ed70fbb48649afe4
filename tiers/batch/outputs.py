"""Keeping outputs from destroying anything.

Each file that we write has a receipt under `.tiers/` with the hash of what we wrote. A
receipt is believed only while the file's bytes still have that hash, so it cannot go stale: a file
that was edited, or that has no receipt, is someone else's and is never replaced.
"""

import hashlib
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path, PurePath
from typing import Any, TextIO

from tiers.errors import OutputError, warn
from tiers.files import PathLike, atomic_write, open_text, write_text

RECEIPTS = ".tiers"


class FileState(Enum):
    ABSENT = auto()
    UNTOUCHED = auto()
    EDITED = auto()
    FOREIGN = auto()


def is_among(path: PathLike, inputs: Iterable[PathLike | None]) -> bool:
    """Whether `path` exists and is one of `inputs`, under any name or link."""
    return os.path.exists(path) and any(
        each is not None and os.path.exists(each) and os.path.samefile(path, each)
        for each in inputs
    )


def guard_folder(folder: PathLike) -> None:
    """Refuse a folder that cannot be made or written to."""
    path = Path(folder).absolute()
    if path.suffix.lower() == ".textgrid" and not path.is_dir():
        raise OutputError(
            f"{folder}: give a folder, in which the TextGrids are named as their audio"
        )
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OutputError(f"{folder}: not a folder that can be written to; choose another with -o")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of an output folder. The system frees the lock, even after a kill."""
    try:
        (folder / RECEIPTS).mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder / RECEIPTS / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise OutputError(f"{folder}: cannot be written ({error.strerror})") from error
    try:
        if not _try_lock(descriptor):
            warn(f"{folder}: another run is writing there; waiting for it to finish")
            while not _try_lock(descriptor):
                time.sleep(0.1)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    # Some network drives have no locks, and say so with another error.
    with suppress(OSError):
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            return False
    return True


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise OutputError(f"{path}: cannot be read ({error.strerror})") from error


class Output:
    """One file of an output folder. `notes` is what its receipt recorded beside the hash."""

    def __init__(self, folder: Path, name: PurePath | str):
        self.folder, self.path = folder, folder / name
        self._receipt = folder / RECEIPTS / f"{name}.json"
        try:
            receipt = json.loads(self._receipt.read_bytes())
            self._ours, self.notes = list(receipt["hashes"]), dict(receipt["notes"])
        except OSError, ValueError, KeyError, TypeError, RecursionError:
            self._ours, self.notes = [], {}
        self._found = file_digest(self.path)

    @classmethod
    def at(cls, path: Path) -> Output:
        """The file with its receipt, however deep it lies in an output folder."""
        whole = Path(os.path.abspath(path))
        for depth, above in enumerate(whole.parents):
            name = whole.relative_to(above)
            if os.path.exists(above / RECEIPTS / f"{name}.json"):
                output = cls(Path(os.path.normpath(path.parent.joinpath(*[".."] * depth))), name)
                output.path = path
                return output
        return cls(path.parent, path.name)

    @property
    def state(self) -> FileState:
        if self._found is None:
            return FileState.ABSENT
        if self._found in self._ours:
            return FileState.UNTOUCHED
        return FileState.EDITED if self._ours else FileState.FOREIGN

    @property
    def matches_notes(self) -> bool:
        """Whether the file is the very one that `notes` describes."""
        return [self._found] == self._ours[:1]

    def write(self, content: bytes, notes: dict[str, Any]) -> None:
        if self.claim(digest(content), notes):
            with atomic_write(self.path) as temporary:
                temporary.write_bytes(content)

    def renew(self, notes: dict[str, Any]) -> None:
        """Bring some of the receipt's notes up to date."""
        if self.notes | notes != self.notes:
            self._store(self.notes | notes)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Write text that is too long to hold in memory."""
        with atomic_write(self.path) as temporary:
            with open_text(temporary) as stream:
                yield stream
            self.claim(file_digest(temporary), {})

    def claim(self, new: str | None, notes: dict[str, Any]) -> bool:
        """Write the receipt, and say whether the file has yet to be written.

        The receipt goes first and knows both versions, so a kill at any moment leaves a file that
        the next run knows as ours.
        """
        self._found = file_digest(self.path)  # Someone may have saved it while we worked.
        if self._found != new and self.state in (FileState.EDITED, FileState.FOREIGN):
            raise OutputError(
                f"{self.path}: is not an untouched output of ours, so it was left as it is; "
                "choose another folder with -o, or move the file away"
            )
        self._ours = [new] if self._found is None else [new, self._found]
        self._store(notes)
        return self._found != new

    def _store(self, notes: dict[str, Any]) -> None:
        self.notes = notes
        write_text(self._receipt, json.dumps({"hashes": self._ours, "notes": notes}))


def spare_output(folder: Path, name: str, inputs: Iterable[PathLike | None] = ()) -> Output:
    """The first of `name`, `name-2`, ... that is neither someone's own file nor an input."""
    stem, suffix = os.path.splitext(name)
    protected = list(inputs)
    outputs = (Output(folder, f"{stem}-{n}{suffix}" if n > 1 else name) for n in count(1))
    return next(
        output
        for output in outputs
        if output.state in (FileState.ABSENT, FileState.UNTOUCHED)
        and not is_among(output.path, protected)
    )
