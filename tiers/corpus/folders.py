"""Corpora that are folders of audio files: MFA's layout, TIMIT's and LibriSpeech's."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from tiers.corpus.recording import LABEL_SUFFIXES, TRANSCRIPT_SUFFIXES, Recording, unusable
from tiers.errors import FormatError
from tiers.files import read_text

_READABLE = "wav wave flac mp3 ogg oga opus aif aiff aifc sph nist au caf w64 rf64"
# Listed too, so that each is reported with the way to convert it instead of being passed over.
_TO_CONVERT = "m4a aac wma amr mp4 mov mkv webm 3gp wv1 wv2 shn"
AUDIO_SUFFIXES = {f".{name}" for name in f"{_READABLE} {_TO_CONVERT}".split()}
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
            self._folders[folder] = _by_stem(os.listdir(folder) if folder.is_dir() else [])
        names = self._folders[folder].get(stem.casefold(), [])
        exact = {name[len(stem) :].lower() for name in names if name.startswith(stem)}
        chosen = (n for n in names if n.startswith(stem) or n[len(stem) :].lower() not in exact)
        return tuple(folder / name for name in chosen)


def _by_stem(names: Iterable[str]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for name in sorted(names):
        stem, suffix = os.path.splitext(name)
        if suffix.lower() in COMPANION_SUFFIXES:
            index.setdefault(stem.casefold(), []).append(name)
    return index


def read_keyed_lines(path: Path) -> dict[str, str]:
    """Lines of an identifier and its value, as Kaldi and LibriSpeech write them."""
    entries: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if fields := line.split(maxsplit=1):
            if fields[0] in entries:
                raise FormatError(f"{path}, line {number}: {fields[0]!r} is listed twice")
            entries[fields[0]] = "".join(fields[1:]).strip()
    return entries


def read_folder(root: Path) -> Iterator[Recording]:
    """Every recording under `root`. A recording's speaker is the folder that it is in."""
    unlisted: list[OSError] = []
    for folder, names in walk(root, unlisted.append):
        companions = Companions()
        texts: dict[str, str] = {}
        for name in names:
            if name.endswith(".trans.txt"):
                try:
                    texts |= read_keyed_lines(folder / name)
                except FormatError as error:
                    yield unusable(folder / name, error)
        place = PurePosixPath(folder.relative_to(root).as_posix())
        speaker = speaker_of(folder)
        for name in names:
            stem, suffix = os.path.splitext(name)
            if suffix.lower() in AUDIO_SUFFIXES:
                audio, text = folder / name, texts.get(stem)
                who = speaker if text is None else stem.partition("-")[0]
                yield Recording(audio, place / stem, who, text, companions.of(audio))
    for each in unlisted:
        yield unusable(Path(each.filename), f"{each.filename}: cannot be listed ({each.strerror})")


def speaker_of(folder: Path) -> str:
    return os.path.basename(os.path.abspath(folder))
