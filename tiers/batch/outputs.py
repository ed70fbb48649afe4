"""Keeping outputs from destroying anything.

Each file in an output folder has a receipt under `.tiers/` with the hash of what we wrote. A
receipt is believed only while the file's bytes still have that hash, so it cannot go stale: a file
that was edited, or that has no receipt, is someone else's and is never replaced.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from itertools import count
from pathlib import Path, PurePath
from typing import Any, TextIO

from tiers.errors import OutputError
from tiers.files import PathLike, atomic_write, write_text

RECEIPTS = ".tiers"

_IRREPLACEABLE = {".textgrid", ".eaf", ".lab", ".phn", ".wrd", ".dict"}


class State(Enum):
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


def guard_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Before the work: refuse a path that is an input, a recording, labels, or unwritable."""
    from tiers.corpus.folders import AUDIO_SUFFIXES

    target = Path(path)
    if is_among(target, inputs):
        raise OutputError(f"{path}: is an input of this run; choose another name for the output")
    if os.path.isdir(target):
        raise OutputError(f"{path}: is a folder; give the name of a file")
    if os.path.exists(target) and target.suffix.lower() in _IRREPLACEABLE | AUDIO_SUFFIXES:
        raise OutputError(f"{path}: exists and may be the only copy; choose another name")
    guard_folder(target.parent)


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


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _digest_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise OutputError(f"{path}: cannot be written ({error.strerror})") from error


class Output:
    """One file of an output folder. `notes` is what its receipt recorded beside the hash."""

    def __init__(self, folder: Path, name: PurePath | str):
        self.path = folder / name
        self._receipt = folder / RECEIPTS / f"{name}.json"
        try:
            receipt = json.loads(self._receipt.read_bytes())
            self._ours, self.notes = list(receipt["hashes"]), dict(receipt["notes"])
        except (OSError, ValueError, KeyError, TypeError):
            self._ours, self.notes = [], {}
        self._found = _digest_of(self.path)

    @property
    def state(self) -> State:
        if self._found is None:
            return State.ABSENT
        if self._found in self._ours:
            return State.UNTOUCHED
        return State.EDITED if self._ours else State.FOREIGN

    @property
    def matches_notes(self) -> bool:
        """Whether the file is the very one that `notes` describes."""
        return [self._found] == self._ours[:1]

    def write(self, content: bytes, notes: dict[str, Any]) -> None:
        if self._claim(digest(content), notes):
            with atomic_write(self.path) as temporary:
                temporary.write_bytes(content)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Write text that is too long to hold in memory."""
        with atomic_write(self.path) as temporary:
            with temporary.open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as out:
                yield out
            self._claim(_digest_of(temporary), {})

    def _claim(self, new: str | None, notes: dict[str, Any]) -> bool:
        """Write the receipt, and say whether the file has yet to be written.

        The receipt goes first and knows both versions, so a kill at any moment leaves a file that
        the next run knows as ours.
        """
        self._found = _digest_of(self.path)  # Someone may have saved it while we worked.
        if self._found != new and self.state in (State.EDITED, State.FOREIGN):
            raise OutputError(
                f"{self.path}: is not an untouched output of ours, so it was left as it is; "
                "choose another folder with -o, or move the file away"
            )
        self._ours = [new] if self._found is None else [new, self._found]
        write_text(self._receipt, json.dumps({"hashes": self._ours, "notes": notes}))
        return self._found != new


def spare_output(folder: Path, name: str, inputs: Iterable[PathLike | None] = ()) -> Output:
    """The first of `name`, `name-2`, ... that is neither someone's own file nor an input."""
    stem, suffix = os.path.splitext(name)
    protected = list(inputs)
    outputs = (Output(folder, f"{stem}-{n}{suffix}" if n > 1 else name) for n in count(1))
    return next(
        output
        for output in outputs
        if output.state in (State.ABSENT, State.UNTOUCHED) and not is_among(output.path, protected)
    )
