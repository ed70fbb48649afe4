"""Corpora that are folders of audio files: MFA's layout, TIMIT's and LibriSpeech's."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from tiers.corpus.recording import (
    LABEL_SUFFIXES,
    OTHER_SUFFIXES,
    TRANSCRIPT_SUFFIXES,
    Recording,
    unusable,
)
from tiers.errors import FormatError
from tiers.files import caseless, read_text

_SOUND = "wav wave flac mp3 ogg oga opus aif aiff aifc sph nist au caf w64 rf64"
_THROUGH_FFMPEG = "m4a aac wma amr mp4 m4v mov mkv mka webm 3gp 3gpp avi wmv mpg mts wv1 wv2 shn"
AUDIO_SUFFIXES = {f".{name}" for name in f"{_SOUND} {_THROUGH_FFMPEG}".split()}
NOT_FOR_PRAAT = {f".{name}" for name in f"mp3 {_THROUGH_FFMPEG}".split()}
COMPANION_SUFFIXES = {*TRANSCRIPT_SUFFIXES, *LABEL_SUFFIXES}


def _refuse(error: OSError) -> None:
    raise FormatError(f"{error.filename}: cannot be listed ({error.strerror})") from error


def walk(
    folder: Path, on_error: Callable[[OSError], None] = _refuse
) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under `folder` with its visible files, sorted. Follows links, but no loop."""
    for parent, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        if os.path.islink(parent) and any(map(Path(parent).samefile, _above(parent, folder))):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield Path(parent), sorted(name for name in files if not name.startswith("."))


def _above(path: str, root: Path) -> list[Path]:
    return [root / each for each in Path(path).relative_to(root).parents]


class Companions:
    """Finds the transcripts and labels beside recordings, listing each folder once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def of(self, audio: Path) -> tuple[Path, ...]:
        """Files with the audio's stem; of each kind, an exact match beats another letter case."""
        folder, stem = audio.parent, audio.stem
        if folder not in self._folders:
            self._folders[folder] = _by_stem(os.listdir(folder) if os.path.isdir(folder) else [])
        names = self._folders[folder].get(caseless(stem), [])
        exact = {Path(name).suffix.lower() for name in names if Path(name).stem == stem}
        chosen = (n for n in names if Path(n).stem == stem or Path(n).suffix.lower() not in exact)
        return tuple(folder / name for name in chosen)


def _by_stem(names: Iterable[str]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for name in sorted(names):
        stem, suffix = os.path.splitext(name)
        if suffix.lower() in COMPANION_SUFFIXES or suffix.lower() in OTHER_SUFFIXES:
            # whisper.cpp writes `a.wav.srt`, and Zoom `a.transcript.vtt`.
            shorter, inner = os.path.splitext(stem)
            is_added = inner.lower() in AUDIO_SUFFIXES or inner == ".transcript"
            for key in (stem, shorter) if is_added else (stem,):
                index.setdefault(caseless(key), []).append(name)
    return index


def read_keyed_lines(path: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Lines of an identifier and its value, as Kaldi and LibriSpeech write them.

    Also returns what is wrong with each identifier that has two different values.
    """
    entries: dict[str, str] = {}
    problems: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if fields := line.split(maxsplit=1):
            key, value = fields[0], "".join(fields[1:]).strip()
            if entries.setdefault(key, value) != value:
                problems[key] = f"{path}, line {number}: {key!r} is listed twice"
    return entries, problems


def read_folder(root: Path) -> Iterator[Recording]:
    """Every recording under `root`. A recording's speaker is the folder that it is in."""
    unlisted: list[OSError] = []
    for folder, names in walk(root, unlisted.append):
        companions = Companions()
        texts: dict[str, str] = {}
        problems: dict[str, str] = {}
        for name in names:
            if name.endswith(".trans.txt"):
                try:
                    listed, doubled = read_keyed_lines(folder / name)
                    texts, problems = texts | listed, problems | doubled
                except FormatError as error:
                    yield unusable(folder / name, error)
        place = PurePosixPath(folder.relative_to(root).as_posix())
        speaker = speaker_of(folder)
        for name in names:
            stem, suffix = os.path.splitext(name)
            if suffix.lower() in AUDIO_SUFFIXES:
                audio, text = folder / name, texts.get(stem)
                who = speaker if text is None else stem.partition("-")[0]
                yield Recording(
                    audio, place / stem, who, text, companions.of(audio), problem=problems.get(stem)
                )
    for each in unlisted:
        yield unusable(Path(each.filename), f"{each.filename}: cannot be listed ({each.strerror})")


def speaker_of(folder: Path) -> str:
    return os.path.basename(os.path.abspath(folder))
