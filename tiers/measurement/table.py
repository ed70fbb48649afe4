"""The table of measurements."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Annotation, Tier
from tiers.corpus.utterances import with_standard_names
from tiers.errors import AudioError, FormatError
from tiers.files import PathLike
from tiers.formats import read_annotation
from tiers.io.audio import Audio, AudioSource, load_audio
from tiers.io.tables import write_table
from tiers.measurement.formants import ceiling_for, formants_at
from tiers.measurement.landmarks import find_landmarks, voicing_from_pitch
from tiers.measurement.pitch import PITCH_RANGE, Pitch, track_pitch
from tiers.measurement.stops import Span, Stop, StopTimer, Stretches
from tiers.phonetics import phone_sets
from tiers.phonetics.phone_sets import ARPABET, IPA, PhoneSet, fold_timit, is_pause, phone_set_of
from tiers.phonetics.phones import Phone, sonority
from tiers.util.edits import index_at

if TYPE_CHECKING:
    from pandas import DataFrame

RATE = 16_000
_POINTS = {"": 0.5, "_20": 0.2, "_80": 0.8}  # of a vowel's duration
_TOUCHING = 0.001
# Labels may run this far past the audio, as they do after MP3 coding or rounding to frames.
_OVERHANG = 0.25


class Measurement(NamedTuple):
    """One phone, in seconds and hertz. None stands for what does not apply or was not found."""

    speaker: str | None
    word: str | None
    phone: str
    ipa: str | None
    stress: int | None
    previous: str | None
    next: str | None
    position: str | None
    start: float
    end: float
    duration: float
    confidence: float | None
    voiced_share: float
    closure: float | None = None
    burst: float | None = None
    burst_time: float | None = None
    vot: float | None = None
    f0: float | None = None
    f1: float | None = None
    f2: float | None = None
    f3: float | None = None
    f0_20: float | None = None
    f1_20: float | None = None
    f2_20: float | None = None
    f3_20: float | None = None
    f0_80: float | None = None
    f1_80: float | None = None
    f2_80: float | None = None
    f3_80: float | None = None
    formant_ceiling: float | None = None
    timing_source: str | None = None


COLUMNS = Measurement._fields
Columns = dict[str, list[Any]]


class Measurements(list[Measurement]):
    """A recording's rows, in time order."""

    def to_frame(self) -> DataFrame:
        from pandas import DataFrame

        return DataFrame(self, columns=COLUMNS)

    def save(self, path: PathLike) -> None:
        """Write a table: with commas for `.csv`, and otherwise with tabs."""
        write_table(path, COLUMNS, self)


def measure(
    annotation: Annotation | PathLike,
    audio: AudioSource | None = None,
    *,
    sample_rate: int | None = None,
    channel: int | None = None,
    speaker: str | None = None,
    phone_set: str | PhoneSet | None = None,
    pitch_range: tuple[float, float] = PITCH_RANGE,
    formant_ceiling: float | None = None,
) -> Measurements:
    """Measure every phone of an annotation or label file. Pauses get no row.

    `speaker` is the name for a plain `phones` tier; tiers such as `Ann - phones` name their own.
    The formant ceiling follows each speaker's pitch, unless given.
    """
    if not isinstance(annotation, Annotation):
        annotation = read_annotation(annotation)
    source = annotation.audio if audio is None else audio
    if source is None:
        raise AudioError("measuring needs the recording: pass it as `audio`")
    sound = load_audio(source, sample_rate=sample_rate, rate=RATE, channel=channel)
    speakers = _by_speaker(annotation, sound)
    pitch = track_pitch(sound, pitch_range=pitch_range)
    rows = Measurements()
    for name, tiers in speakers.items():
        symbols = phone_sets.phone_set(phone_set or phone_set_of(tiers["phones"].labels))
        columns = _columns(tiers, symbols, sound, pitch, formant_ceiling)
        columns["speaker"] = [name or speaker] * len(columns["phone"])
        rows += map(Measurement._make, zip(*(columns[each] for each in COLUMNS), strict=True))
    rows.sort(key=lambda row: row.start)
    return rows


def _by_speaker(annotation: Annotation, sound: Audio) -> dict[str, dict[str, Tier]]:
    speakers: dict[str, dict[str, Tier]] = {}
    for tier in with_standard_names(each for each in annotation if not each.points):
        name, _, kind = tier.name.rpartition(" - ")
        speakers.setdefault(name, {}).setdefault(kind.lower(), tier)
    speakers = {name: tiers for name, tiers in speakers.items() if "phones" in tiers}
    if not speakers:
        raise FormatError(
            f"{sound.name}: its labels have no tier named 'phones', only "
            f"{', '.join(annotation.names)}; rename the tier of phones, or align first"
        )
    for tiers in speakers.values():
        last = _spoken(tiers["phones"]).ends.max(initial=0)
        if last > sound.duration + _OVERHANG:
            raise FormatError(
                f"{sound.name}: lasts {sound.duration:.2f} s, but its phones run to {last:.2f} s; "
                "are these another recording's labels?"
            )
    return speakers


def _spoken(tier: Tier) -> Tier:
    kept = np.flatnonzero([not is_pause(label) for label in tier.labels])
    labels = (tier.labels[index].strip() for index in kept)
    confidences = None if tier.confidences is None else tier.confidences[kept]
    return Tier.from_columns(tier.name, tier.starts[kept], tier.ends[kept], labels, confidences)


def _cells(values: NDArray[np.float64], digits: int) -> list[float | None]:
    return [None if value != value else value for value in values.round(digits).tolist()]


def _columns(
    tiers: dict[str, Tier], symbols: PhoneSet, sound: Audio, pitch: Pitch, ceiling: float | None
) -> Columns:
    if symbols == ARPABET and any(label.upper().endswith("CL") for label in tiers["phones"].labels):
        tiers = _from_timit(tiers)
    phones = _spoken(tiers["phones"])
    described = [symbols.phone(label) for label in phones.labels]
    joined = np.append(phones.starts[1:] - phones.ends[:-1] < _TOUCHING, False).tolist()
    labels, count = phones.labels, len(phones)
    unknown = np.full(count, np.nan)
    columns: Columns = {
        "phone": labels,
        "ipa": [p and symbols.ipa(label) for p, label in zip(described, labels, strict=True)],
        "stress": _stresses(phones, symbols, tiers.get("syllables")),
        "previous": [labels[i - 1] if joined[i - 1] else None for i in range(count)],
        "next": [labels[i + 1] if joined[i] else None for i in range(count)],
        "start": _cells(phones.starts, 6),
        "end": _cells(phones.ends, 6),
        "duration": _cells(phones.ends - phones.starts, 6),
        "confidence": _cells(unknown if phones.confidences is None else phones.confidences, 3),
    }
    columns |= _word_columns(phones, tiers.get("words", Tier("words")))
    columns |= _timing_columns(phones, _stops(phones, described, joined), tiers, sound, pitch)
    return columns | _vowel_columns(phones, described, sound, pitch, ceiling)


def _from_timit(tiers: dict[str, Tier]) -> dict[str, Tier]:
    """TIMIT's labels part a stop's closure from its release, and so hold a `manner` tier."""
    raw = tiers["phones"]
    parts = (
        "closure"
        if label.endswith("cl")
        else "release" * bool(re.fullmatch("[ptkbdg]|[cj]h", label))
        for label in map(str.lower, raw.labels)
    )
    manner = Tier.from_columns("manner", raw.starts, raw.ends, parts)
    return {"manner": manner} | tiers | {"phones": fold_timit(raw)}


def _stresses(phones: Tier, symbols: PhoneSet, syllables: Tier | None) -> list[int | None]:
    """Each vowel's stress: by its own label, or else by an IPA mark on its syllable's."""
    stresses = list(map(symbols.stress, phones.labels))
    if not any(stresses) and syllables:
        marks = [IPA.stress(label) for label in syllables.labels] + [None]
        index = index_at(syllables, (phones.starts + phones.ends) / 2)
        stresses = [marks[each] for each in index] if any(marks) else stresses
    if not any(stresses) or symbols == ARPABET:
        return stresses
    # Other sets leave unstressed vowels unmarked.
    vowels = (phone and phone.syllabic for phone in map(symbols.phone, phones.labels))
    return [(level or 0) if vowel else None for level, vowel in zip(stresses, vowels, strict=True)]


def _word_columns(phones: Tier, words: Tier) -> Columns:
    words = _spoken(words)
    index = index_at(words, (phones.starts + phones.ends) / 2)
    first, last = np.diff(index, prepend=-1) != 0, np.diff(index, append=-1) != 0
    positions = np.array(["medial", "initial", "final", "only", None])
    return {
        "word": np.array([*words.labels, None], object)[index].tolist(),
        "position": positions[np.where(index < 0, 4, first + 2 * last)].tolist(),
    }


def _stops(phones: Tier, described: list[Phone | None], joined: list[bool]) -> dict[int, Stop]:
    spans: list[Span] = list(zip(phones.starts.tolist(), phones.ends.tolist(), strict=True))
    closed = [bool(p and p.manner in ("stop", "affricate")) for p in described]
    sonorant = [bool(p and p.voiced and sonority(p) >= 3) for p in described]
    return {
        i: Stop(
            spans[i],
            phone.manner == "affricate",
            spans[i - 1] if joined[i - 1] and closed[i - 1] else None,
            spans[i + 1] if joined[i] and closed[i + 1] else None,
            spans[i + 1] if joined[i] and sonorant[i + 1] else None,
        )
        for i, phone in enumerate(described)
        if phone and closed[i] and phone.place != "glottal"
    }


def _timing_columns(
    phones: Tier, stops: dict[int, Stop], tiers: dict[str, Tier], sound: Audio, pitch: Pitch
) -> Columns:
    voicing = onsets = tiers.get("voicing") or voicing_from_pitch(pitch)
    manner, source = tiers.get("manner"), "tiers"
    if not manner or not tiers.get("voicing"):
        found, found_onsets = find_landmarks(sound, stops.values(), voicing_from_pitch(pitch))
        manner, source = manner or found, "signal"
        onsets = tiers.get("voicing") or found_onsets
    timer = StopTimer(manner, Stretches(onsets, "voiced", merge=True))
    times = np.full((len(phones), 4), np.nan)
    for index, stop in stops.items():
        times[index] = timer(stop)
    shares = Stretches(voicing, "voiced").shares(phones.starts, phones.ends)
    names = "closure", "burst", "burst_time", "vot"
    columns: Columns = {name: _cells(each, 6) for name, each in zip(names, times.T, strict=True)}
    return columns | {"voiced_share": _cells(shares, 3), "timing_source": [source] * len(phones)}


def _vowel_columns(
    phones: Tier, described: list[Phone | None], sound: Audio, pitch: Pitch, ceiling: float | None
) -> Columns:
    # Any symbol of the user's own may be a vowel.
    noise = [phone_sets.is_noise(label) or label[0] in "[<" for label in phones.labels]
    vowels = np.flatnonzero([p.is_vowel if p else not noise[i] for i, p in enumerate(described)])
    starts, ends = phones.starts[vowels], phones.ends[vowels]
    times = (starts + np.outer(list(_POINTS.values()), ends - starts)).ravel()
    f0 = pitch.at(times)
    ceiling = ceiling or ceiling_for(f0)
    values = np.full((len(_POINTS), len(phones), 4), np.nan)
    found = np.column_stack([f0, formants_at(sound, times, ceiling=ceiling)])
    values[:, vowels] = found.reshape(len(_POINTS), len(vowels), 4)
    columns = {
        f"f{number}{suffix}": _cells(values[point, :, number], 1)
        for point, suffix in enumerate(_POINTS)
        for number in range(4)
    }
    return columns | {"formant_ceiling": [f1 and ceiling for f1 in columns["f1"]]}
