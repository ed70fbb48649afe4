"""Which recording a TextGrid was made from. Its sound decides, not its path."""

import filecmp
import os
from enum import Enum, auto
from pathlib import Path
from typing import Any

from tiers.batch.outputs import FileState, Output, file_digest
from tiers.errors import FormatError, OutputError
from tiers.formats import read_annotation
from tiers.io.audio import load_audio

_SAME_TIME = 0.001


class Owner(Enum):
    THIS = auto()  # Or no one knows better.
    EARLIER_SOUND = auto()  # What was at this path before it changed.
    ANOTHER = auto()


def whereabouts(audio: Path, folder: Path) -> dict[str, Any]:
    """What a receipt notes of a recording's file. `Audio.digest` goes beside it, as `sound`."""
    try:
        path = os.path.relpath(audio, folder)
    except ValueError:  # On Windows, another drive.
        path = os.path.abspath(audio)
    return {"audio": path, "file": file_digest(audio) if audio.is_file() else None}


def _source(output: Output) -> Path:
    return Path(os.path.abspath(output.folder / str(output.notes["audio"])))


def owner_of(output: Output, audio: Path) -> Owner:
    notes = output.notes
    if output.state is FileState.ABSENT or "audio" not in notes or not audio.is_file():
        return Owner.THIS
    source = _source(output)
    same_path = source.is_file() and source.samefile(audio)
    if "sound" in notes:
        same = notes.get("file") == file_digest(audio) or notes["sound"] == load_audio(audio).digest
    elif source.is_file() and not same_path:  # Receipts of release 0.1 have only the path.
        same = filecmp.cmp(source, audio, shallow=False)
    else:
        same = _spans(output.path, load_audio(audio).duration)
    return Owner.THIS if same else Owner.EARLIER_SOUND if same_path else Owner.ANOTHER


def _spans(textgrid: Path, duration: float) -> bool:
    """Whether our tiers end with the sound. A user's longer tier adds one interval to them."""
    annotation = read_annotation(textgrid)
    last_starts = (tier.starts[-1] for tier in annotation.tiers[:1] if len(tier))
    return any(abs(end - duration) < _SAME_TIME for end in (annotation.duration, *last_starts))


def guard_reading(output: Output, audio: Path) -> None:
    """Refuse to use a TextGrid with another sound than its own."""
    owner = owner_of(output, audio)
    if owner is not Owner.THIS:
        made_from = _source(output) if owner is Owner.ANOTHER else "this file before it changed"
        raise FormatError(
            f"{audio}: {output.path} was made from another recording, {made_from}; "
            "align this one first"
        )


def guard_writing(output: Output, audio: Path) -> None:
    """Refuse to replace another recording's TextGrid, or to keep corrections to another sound."""
    owner = owner_of(output, audio)
    if owner is Owner.ANOTHER:
        raise OutputError(
            f"{output.path}: belongs to another recording, {_source(output)}, so {audio} got no "
            "TextGrid; choose another folder with -o, or give both recordings in one run"
        )
    if owner is Owner.EARLIER_SOUND and output.state is FileState.EDITED:
        raise OutputError(
            f"{output.path}: was corrected for another recording, {audio} before it changed, and "
            "was left as it is; move it away to have a new one made"
        )
