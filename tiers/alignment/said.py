"""The phones as they were pronounced, composed from what the tiers and the signal show."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.model import FrameScores
from tiers.alignment.decoder import WINDOW, Decoder
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.alignment.segments import UNSAID, Segments
from tiers.annotation import Tier
from tiers.frontend.periodicity import periodicity
from tiers.io.audio import Audio
from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.phones import Phone
from tiers.search.joint import run_edges

# Chosen on the TIMIT sample.
_LONGEST_TAP, _LONGEST_TRANSITION, _LONGEST_BEFORE_R = 0.045, 0.04, 0.1  # seconds
_GLOTTAL_FRAMES, _GLOTTAL_DIP = (
    5,
    0.12,
)  # of a vowel's onset; in periodicity, below the vowel's best

_VOICELESS, _VOICED, _NASAL, _UNRELEASED, _SYLLABIC = "\u0325\u032c\u0303\u031a\u0329"
_MOSTLY = 0.7


@dataclass
class _Sound:
    """One interval of the tier `phones`."""

    start: float
    end: float
    label: str  # so far; empty for a pause, or a phone that was not said
    frames: slice
    word: int
    confidence: float
    glottal_onset: float = 0.0  # seconds

    @property
    def phone(self) -> Phone | None:
        return IPA.phone(self.label)

    @property
    def is_vowel(self) -> bool:
        return bool(self.phone and self.phone.is_vowel)


def said_tier(
    segments: Segments, decoder: Decoder, found: TieredHypothesis, scores: FrameScores, audio: Audio
) -> Tier:
    """An interval for each of `phones`, and one more where a glottal stop begins a vowel."""
    sounds = list(_sounds(segments, decoder, found))
    edge = _Sound(0.0, 0.0, "", slice(0, 0), -1, np.nan)
    heard = [edge, *(sound for sound in sounds if sound.label or sound.word < 0), edge]
    names = np.array([*decoder.inventory.elements, ""])
    periodic, raised = periodicity(audio.samples, len(scores)), _raising(decoder, scores)
    labels = []
    for before, sound, after in zip(heard, heard[1:], heard[2:], strict=False):
        shown = Counter(names[found.elements[sound.frames, 1:]].ravel().tolist())
        labels.append(_with_diacritics(sound, shown) if sound.phone else sound.label)
        if after.is_vowel:  # however faint the burst, the stop was released
            labels[-1] = labels[-1].replace(_UNRELEASED, "")
        if sound.label in ("t", "d") and after.is_vowel:
            labels[-1] = _weakened_stop(before, sound, shown) or labels[-1]
        elif sound.label == "ə" and raised[sound.frames].mean() > 0:
            labels[-1] = labels[-1].replace("ə", "ɨ")
        if sound.is_vowel and sound.word != before.word and labels[-2:-1] != ["ʔ"]:
            sound.glottal_onset = _glottal_onset(sound, periodic[sound.frames])
    for sound, label in zip(heard[1:], labels, strict=False):
        sound.label = label
    for first, second in pairwise(heard):
        _merge(first, second)
    rows = []
    for sound in sounds:
        rows += [(sound.start, "ʔ", np.nan)] * bool(sound.label and sound.glottal_onset)
        start = sound.start + sound.glottal_onset * bool(sound.label)
        rows.append((start, unicodedata.normalize("NFC", sound.label), sound.confidence))
    starts, texts, confidences = zip(*rows, strict=True)
    return Tier.from_edges("said", [*starts, sounds[-1].end], texts, confidences)


def _sounds(segments: Segments, decoder: Decoder, found: TieredHypothesis) -> Iterator[_Sound]:
    """Each phone as the dictionary has it, unless the search heard another or none."""
    (symbols, keys), times = segments.symbols, segments.times.tolist()
    sure = found.sums(found.said_posteriors) / found.lengths
    for first, stop in pairwise(run_edges(keys).tolist()):
        if times[first] == times[stop]:
            continue
        heard = [phone for phone in segments.heard[first:stop].tolist() if phone != UNSAID]
        label, frames, confidence = "", slice(0, 0), np.nan
        if heard and keys[first] >= 0:
            label = segments.phone_map.written.ipa(symbols[keys[first]])
            frames = slice(int(found.edges[heard[0]]), int(found.edges[heard[-1] + 1]))
            confidence = float(sure[heard].mean()) if found.spoken[heard[0]] else np.nan
            if len(heard) == 1 and (phone := found.phones[heard[0]]) != found.expected[heard[0]]:
                label = decoder.inventory.phones[phone]
        yield _Sound(times[first], times[stop], label, frames, segments.words[first], confidence)


def _with_diacritics(sound: _Sound, shown: Counter[str]) -> str:
    """`shown` counts the frames of each element during the sound."""
    phone, most = sound.phone, _MOSTLY * (sound.frames.stop - sound.frames.start)
    assert phone is not None
    marks = _VOICELESS * (phone.voiced and shown["voiceless"] > most)
    marks += _VOICED * (not phone.voiced and shown["voiced"] > most)
    marks += _NASAL * (not phone.nasalised and shown["nasalised"] > most)
    marks += _UNRELEASED * (phone.manner == "stop" and shown["closure"] > 0 == shown["release"])
    letters = unicodedata.normalize("NFD", sound.label)
    return letters[0] + "".join(mark for mark in marks if mark not in letters) + letters[1:]


def _weakened_stop(before: _Sound, stop: _Sound, shown: Counter[str]) -> str | None:
    """Between vowels, a very short /t/ or /d/ is a tap, and a /t/ with no release is glottal."""
    if not (before.is_vowel or before.label == "ɹ"):
        return None
    if stop.end - stop.start < _LONGEST_TAP:
        return "ɾ"
    return "ʔ" if stop.label == "t" and shown["closure"] and not shown["release"] else None


def _glottal_onset(vowel: _Sound, periodic: NDArray[np.float32]) -> float:
    """How long a word's first vowel is creaky before its voice settles, or 0."""
    if periodic[:_GLOTTAL_FRAMES].mean() > periodic.max() - _GLOTTAL_DIP or periodic.max() < 0.8:
        return 0.0
    settled = max(int(np.argmax(periodic > periodic.max() - _GLOTTAL_DIP / 2)), 1)
    return round((vowel.end - vowel.start) * settled / len(periodic), 5)


def _raising(decoder: Decoder, scores: FrameScores) -> NDArray[np.float32]:
    pieces = (decoder.raised(scores[t : t + WINDOW]) for t in range(0, len(scores), WINDOW))
    return np.concatenate([np.zeros(WINDOW, "f4") if each is None else each for each in pieces])


def _merge(first: _Sound, second: _Sound) -> None:
    """Where two of the dictionary's phones are one sound, the second interval has it."""
    if not (first.phone and second.phone):
        return
    length, one, other = first.end - first.start, first.label[0], second.label[0]
    if first.word != second.word:
        if (
            one == other
            and not first.is_vowel
            and (_UNRELEASED in first.label or first.phone.manner != "stop")
        ):
            first.label = ""  # a geminate
    elif one in "əɨ" and other in "ln" and length < _LONGEST_TRANSITION:
        first.label, second.label = "", other + _SYLLABIC
    elif one in "əɨʊ" and other == "ɹ" and length < _LONGEST_BEFORE_R:
        first.label, second.label = "", "ɚ"
