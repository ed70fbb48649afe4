"""Corpora that are lists of recordings: manifests and Kaldi data folders."""

import os
import re
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path, PurePosixPath

from tiers.annotation import Interval
from tiers.corpus.folders import AUDIO_SUFFIXES, Companions, read_keyed_lines, speaker_of
from tiers.corpus.recording import Recording, Turn, unusable
from tiers.errors import FormatError
from tiers.formats.times import parse_time
from tiers.io.audio import load_audio
from tiers.io.tables import read_table

MANIFEST_SUFFIXES = {".tsv", ".csv", ".txt", ".tab", ".psv"}

_ALIASES = dict.fromkeys(["path", "file", "filename", "file_name", "wav", "audio_file"], "audio")
_ALIASES |= dict.fromkeys(["transcript", "transcription", "sentence"], "text")
_ALIASES |= {"speaker_id": "speaker", "client_id": "speaker"}
# Pipes that only decode a file. We read the file ourselves and never run a command.
_DECODER = re.compile(
    r"(?:\S*/)?(?:flac(?: -[cds]+)+|cat|sph2pipe(?: -f wav| -p| -c (?P<channel>[12]))*)"
    r" (?P<file>\S+) ?\|"
)


def confined(name: str) -> PurePosixPath:
    """A name that cannot lead out of the output folder."""
    return PurePosixPath(
        *[part for part in re.split(r"[/\\]", name) if part.strip(".")] or ["unnamed"]
    )


def read_manifest(path: Path) -> Iterator[Recording]:
    """The recordings in a table with the columns audio, and perhaps text, speaker and labels."""

    def locate(cell: str) -> Path:
        return path.parent / cell.replace("\\", "/")

    companions = Companions()
    base = Path(os.path.abspath(path.parent))
    for place, cells in read_table(path, ["audio"], aliases=_ALIASES):
        if not cells["audio"]:
            yield unusable(path, f"{place}: the 'audio' cell is empty")
            continue
        audio = locate(cells["audio"])
        whole = Path(os.path.abspath(audio))
        if whole.is_relative_to(base):
            relative = whole.relative_to(base).as_posix()
        else:
            relative = f"{whole.parent.name}/{whole.name}"
        yield Recording(
            audio,
            confined(os.path.splitext(relative)[0]),
            cells.get("speaker") or whole.parent.name,
            " ".join(cells.get("text", "").split()) or None,
            companions.of(audio),
            locate(cells["labels"]) if cells.get("labels") else None,
        )


def read_kaldi(folder: Path) -> Iterator[Recording]:
    """The recordings in `wav.scp`, with `text`, `utt2spk` and `segments` where they exist."""
    texts, speakers, segments = (
        read_keyed_lines(folder / name) if (folder / name).exists() else {}
        for name in ("text", "utt2spk", "segments")
    )
    turns: dict[str, list[tuple[str, str]]] = {}
    for utterance, segment in segments.items():
        recording, *times = segment.split(maxsplit=1) or [""]
        turns.setdefault(recording, []).append((utterance, "".join(times)))
    entries = read_keyed_lines(folder / "wav.scp")
    if strays := sorted(turns.keys() - entries.keys()):
        raise FormatError(f"{folder / 'segments'}: recording {strays[0]!r} is not in wav.scp")
    for key, entry in entries.items():
        decoder = _DECODER.fullmatch(" ".join(entry.split()))
        audio = _locate(folder, decoder["file"] if decoder else entry)
        problem = None
        if not decoder and entry.endswith("|"):
            problem = f"{folder / 'wav.scp'}: {key} is a command, which is never run; list a file"
        utterances = tuple(
            Turn(
                speakers.get(name, key),
                *astuple(_segment(folder, audio, name, times, texts.get(name, "")))[:3],
            )
            for name, times in turns.get(key, [])
        )
        yield Recording(
            audio,
            confined(key),
            utterances[0][0] if utterances else speakers.get(key, speaker_of(folder)),
            None if utterances else texts.get(key) or None,
            utterances=utterances,
            channel=int(decoder["channel"]) if decoder and decoder["channel"] else None,
            problem=problem,
        )


def _locate(folder: Path, entry: str) -> Path:
    """Kaldi's paths are relative to the recipe's folder, which is above the data folder."""
    if os.path.splitext(entry)[1].lower() not in AUDIO_SUFFIXES:
        return Path(entry)
    candidates = (base / entry for base in (folder, *folder.absolute().parents))
    return next((path for path in candidates if os.path.isfile(path)), Path(entry))


def _segment(folder: Path, audio: Path, name: str, times: str, text: str) -> Interval:
    place = f"{folder / 'segments'}, utterance {name}"
    start, end = (parse_time(time, place) for time in [*times.split(), "", ""][:2])
    if end == -1:  # Kaldi's way to say "until the recording ends".
        end = load_audio(audio).duration
    if end <= start:
        raise FormatError(f"{place}: ends at {end:g} s, which is not after its start")
    return Interval(start, end, text)
