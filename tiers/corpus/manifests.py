"""Corpora that are lists of recordings: manifests and Kaldi data folders."""

import math
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tiers.corpus.folders import AUDIO_SUFFIXES, Companions, read_keyed_lines, speaker_of
from tiers.corpus.recording import Recording, Turn, unusable
from tiers.errors import FormatError, TiersError
from tiers.formats.table import TIME_ALIASES
from tiers.formats.times import check_range, parse_clock
from tiers.io.tables import TableRow, read_table

MANIFEST_SUFFIXES = {".tsv", ".csv", ".txt", ".tab", ".psv"}

_ALIASES = dict.fromkeys(["path", "file", "filename", "file_name", "wav", "audio_file"], "audio")
_ALIASES |= dict.fromkeys(["transcript", "transcription", "sentence"], "text")
_ALIASES |= {"speaker_id": "speaker", "client_id": "speaker"} | TIME_ALIASES
_SIDES = {"left": 1, "l": 1, "a": 1, "right": 2, "r": 2, "b": 2}
# Pipes that only decode a file. We read the file ourselves and never run a command.
_DECODER = re.compile(
    r"(?:\S*/)?(?:flac(?: -[cds]+| --(?:decode|stdout|silent))+|cat"
    r"|sph2pipe(?: -f (?:wav|rif|sph)| -p| -c (?P<channel>[12]))*)"
    r""" (?P<file>"[^"]++"|'[^']++'|[^\s|]++) ?\|"""
)


def confined(name: str) -> PurePosixPath:
    """A name that cannot lead out of the output folder."""
    return PurePosixPath(
        *[part for part in re.split(r"[/\\]", name) if part.strip(".")] or ["unnamed"]
    )


def read_manifest(path: Path) -> Iterator[Recording]:
    """The recordings in a table with a column audio. Rows with times are its utterances."""
    companions = Companions()
    rows = read_table(path, ["audio"], aliases=_ALIASES)
    named = {row.cells.get("channel", "").lower() for row in rows}
    # A column of that name may be about something else, such as telephone or radio.
    has_channels = any(each.isdecimal() or each in _SIDES for each in named)
    timed = {row.cells["audio"] for row in rows if row.cells.get("start") or row.cells.get("end")}
    groups: dict[object, list[TableRow]] = {}
    for row in rows:
        audio = row.cells["audio"]
        has_turns = audio and (audio in timed or has_channels)
        groups.setdefault(_on_disk(path.parent, audio) if has_turns else row.place, []).append(row)
    for group in groups.values():
        place, cells = group[0]
        if not cells["audio"]:
            yield unusable(path, f"{place}: the 'audio' cell is empty")
            continue
        recording = _listed(path.parent, cells, companions)
        try:
            first = (0 if "0" in named else 1) if has_channels else None
            turns = tuple(_manifest_turn(row, recording.audio, first) for row in group)
        except TiersError as error:
            yield replace(recording, text=None, problem=str(error))
            continue
        if len(turns) > 1 or cells["audio"] in timed:
            yield replace(recording, text=None, utterances=turns)
        else:
            yield replace(recording, channel=turns[0].channel)


def _on_disk(folder: Path, cell: str) -> Path:
    """Reading composes a cell's accents, and macOS may have stored the name decomposed."""
    path = folder / cell.replace("\\", "/")
    if cell.isascii() or os.path.exists(path):
        return path
    other = folder / unicodedata.normalize("NFD", cell.replace("\\", "/"))
    return other if os.path.exists(other) else path


def _listed(folder: Path, cells: dict[str, str], companions: Companions) -> Recording:
    audio = _on_disk(folder, cells["audio"])
    base, whole = Path(os.path.abspath(folder)), Path(os.path.abspath(audio))
    if whole.is_relative_to(base):
        relative = whole.relative_to(base).as_posix()
    else:
        relative = f"{whole.parent.name}/{whole.name}"
    return Recording(
        audio,
        confined(os.path.splitext(relative)[0]),
        cells.get("speaker") or whole.parent.name,
        " ".join(cells.get("text", "").split()) or None,
        companions.of(audio),
        _on_disk(folder, cells["labels"]) if cells.get("labels") else None,
        language=cells.get("language") or cells.get("lang") or cells.get("locale") or None,
    )


def _manifest_turn(row: TableRow, audio: Path, first_channel: int | None) -> Turn:
    place, cells = row
    return Turn(
        cells.get("speaker") or speaker_of(audio.parent),
        *_span(cells.get("start") or "0", cells.get("end") or "-1", place),
        " ".join(cells.get("text", "").split()),
        None if first_channel is None else _channel(cells["channel"], first_channel, place),
    )


def _span(first: str, last: str, place: str) -> tuple[float, float]:
    start, end = parse_clock(first, place), parse_clock(last, place)
    check_range([start, end], place)
    if end == -1:  # Kaldi's way to say "until the recording ends".
        return start, math.inf
    if end < start:
        raise FormatError(f"{place}: ends at {end:g} s, before its start at {start:g} s")
    return start, end


def _channel(cell: str, first: int, place: str) -> int | None:
    """Counting from 1, where the file counts from `first`."""
    if cell.isdecimal() and len(cell) < 4:
        return int(cell) - first + 1
    if cell and cell.lower() not in _SIDES:
        raise FormatError(f"{place}: the channel {cell[:40]!r} is no number, left or right")
    return _SIDES.get(cell.lower())


def read_kaldi(folder: Path) -> Iterator[Recording]:
    """The recordings in `wav.scp`, with `text`, `utt2spk` and `segments` where they exist."""
    files = [
        read_keyed_lines(folder / name) if (folder / name).exists() else ({}, {})
        for name in ("wav.scp", "text", "utt2spk", "segments")
    ]
    entries, texts, speakers, segments = (values for values, _ in files)
    problems = {key: problem for _, found in files for key, problem in found.items()}
    turns: dict[str, list[Turn]] = {}
    for name, segment in segments.items():
        key, start, end, channel, *_ = [*segment.split(), *[""] * 4]
        place, own = f"{folder / 'segments'}, utterance {name}", turns.setdefault(key, [])
        if name in problems:
            problems[key] = problems[name]
        try:
            said = *_span(start, end, place), texts.get(name, ""), _channel(channel, 0, place)
            own.append(Turn(speakers.get(name, key), *said))
        except TiersError as error:
            problems[key] = str(error)
    for key, entry in entries.items():
        decoder = _DECODER.fullmatch(" ".join(entry.split()))
        if not decoder and entry.endswith("|"):
            problems[key] = (
                f"{folder / 'wav.scp'}: {key} is a command, which is never run; list a file"
            )
        utterances = tuple(turns.get(key, ()))
        channel_picked = int(decoder["channel"]) if decoder and decoder["channel"] else None
        yield Recording(
            _locate(folder, (decoder["file"] if decoder else entry).strip("\"'")),
            confined(key),
            utterances[0].speaker if utterances else speakers.get(key, speaker_of(folder)),
            None if utterances else texts.get(key) or None,
            utterances=utterances,
            channel=channel_picked,
            problem=problems.get(key),
        )
    for key in sorted(turns.keys() - entries.keys()):
        path = folder / "segments"
        yield unusable(path, f"{path}: recording {key!r} is not in wav.scp")


def _locate(folder: Path, entry: str) -> Path:
    """Kaldi's paths are relative to the recipe's folder, which is above the data folder."""
    if os.path.splitext(entry)[1].lower() not in AUDIO_SUFFIXES:
        return Path(entry)
    candidates = (_on_disk(base, entry) for base in (folder, *folder.absolute().parents))
    return next((path for path in candidates if os.path.isfile(path)), Path(entry))
