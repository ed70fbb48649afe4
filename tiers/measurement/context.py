"""What the labels alone say of each phone: its word, syllable, neighbours and tempo."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Annotation, Tier
from tiers.measurement.releases import Span, Stop
from tiers.measurement.stops import covered
from tiers.phonetics import phone_sets
from tiers.phonetics.phone_sets import ARPABET, IPA, PhoneSet, fold_timit, is_pause, phone_set_of
from tiers.phonetics.phones import sonority
from tiers.phonetics.syllables import syllabify
from tiers.util.edits import index_at

Columns = dict[str, list[Any]]

_TOUCHING = 0.001
_SLIVER = 0.00502  # seconds, with rounding: what the aligner leaves of a phone that was not said
_UTTERANCE_PAUSE = 0.3
_RATE_REACH = 1.0  # seconds on each side


def cells(values: NDArray, digits: int) -> list[float | None]:
    rounded = values.astype(float).round(digits).tolist()
    return [None if value != value else value for value in rounded]


class Speech:
    """One speaker's tiers in one recording.

    `phones` is without the pauses. Those that are not `heard` only keep the dictionary's place:
    their sound is a neighbour's, so nothing is measured in them.
    """

    def __init__(self, labels: Annotation, phone_set: str | PhoneSet | None) -> None:
        self.tiers = {tier.name: tier for tier in labels.tiers[::-1] if not tier.points}
        raw = self.tiers["phones"]
        self.channel = raw.channel
        self.symbols = phone_sets.phone_set(phone_set or phone_set_of(raw.labels))
        self.is_timit = self.symbols == ARPABET and any(
            label.upper().endswith("CL") for label in raw.labels
        )
        if self.is_timit:
            self.tiers.setdefault("manner", _timit_manner(raw))
        self.phones = phones = _spoken(fold_timit(raw) if self.is_timit else raw)
        self.described = [self.symbols.phone(label) for label in phones.labels]
        self._pauses = phones.starts - np.append(0, phones.ends[:-1])
        self._joined = [*(self._pauses[1:] < _TOUCHING).tolist(), False]
        self._middles = (phones.starts + phones.ends) / 2
        self._words = _spoken(self.tiers.get("words", Tier("words")))
        self._word_at = index_at(self._words, self._middles)
        self.heard = (phones.ends - phones.starts > _SLIVER) & ~self._in_unheard_words()

    def _in_unheard_words(self) -> NDArray[np.bool_]:
        """A word that was not found may be given room in a pause, with no confidence at all."""
        if self.phones.confidences is None:
            return np.zeros(len(self.phones), bool)
        found = np.bincount(self._word_at + 1, self.phones.confidences.round(3) != 0)
        return (self._word_at >= 0) & (found[self._word_at + 1] == 0)

    def vowels(self) -> NDArray[np.intp]:
        """Their places among the phones. Any symbol of the user's own may be one."""
        return self._heard_among(
            phone.is_vowel if phone else not (phone_sets.is_noise(label) or label[0] in "[<")
            for phone, label in zip(self.described, self.phones.labels, strict=True)
        )

    def fricatives(self) -> NDArray[np.intp]:
        return self._heard_among(bool(p and p.manner == "fricative") for p in self.described)

    def _heard_among(self, chosen: Iterable[bool]) -> NDArray[np.intp]:
        return np.flatnonzero(np.fromiter(chosen, bool) & self.heard)

    def stops(self) -> dict[int, Stop]:
        """By their places among the phones. A stop's neighbours are the nearest heard ones."""
        rows = np.flatnonzero(self.heard).tolist()
        starts, ends = self.phones.starts[rows], self.phones.ends[rows]
        spans: list[Span] = list(zip(starts.tolist(), ends.tolist(), strict=True))
        described = [self.described[row] for row in rows]
        pauses = np.diff(np.cumsum(self._pauses)[rows], prepend=0)
        joined = [*(pauses[1:] < _TOUCHING).tolist(), False]
        closed = [
            bool(p and p.manner in ("stop", "affricate") and p.place != "glottal")
            for p in described
        ]
        sonorant = [bool(p and p.voiced and sonority(p) >= 3) for p in described]
        return {
            rows[i]: Stop(
                spans[i],
                phone.manner == "affricate",
                spans[i - 1] if joined[i - 1] and closed[i - 1] else None,
                spans[i + 1] if joined[i] and closed[i + 1] else None,
                spans[i + 1] if joined[i] and sonorant[i + 1] else None,
                None if joined[i - 1] else max(float(pauses[i]), 0),
            )
            for i, phone in enumerate(described)
            if phone and closed[i]
        }

    def columns(self, others: list[Tier]) -> Columns:
        """`others` are the other speakers' phones."""
        phones, labels, joined = self.phones, self.phones.labels, self._joined
        count = len(phones)
        confidences = np.full(count, np.nan) if phones.confidences is None else phones.confidences
        ipa = {label: self.symbols.ipa(label) for label in set(labels) if self.symbols.phone(label)}
        utterances = np.cumsum(np.append(True, self._pauses[1:] >= _UTTERANCE_PAUSE))
        words, word_at = self._words, self._word_at
        columns: Columns = {
            "phone": labels,
            "ipa": [ipa.get(label) for label in labels],
            "stress": _stresses(phones, self.symbols, self.tiers.get("syllables")),
            "previous": [labels[i - 1] if joined[i - 1] else None for i in range(count)],
            "next": [labels[i + 1] if joined[i] else None for i in range(count)],
            "start": cells(phones.starts, 6),
            "end": cells(phones.ends, 6),
            "duration": cells(phones.ends - phones.starts, 6),
            "confidence": cells(confidences, 3),
            "said": self._said(),
            "utterance_number": utterances.tolist(),
            "speech_rate": cells(self._rates(utterances), 2),
            "overlap": cells(self._overlap(others), 3),
        }
        return columns | _word_columns(words, word_at, utterances) | self._syllables(word_at)

    def _said(self) -> list[str | None]:
        """A phone's interval may hold two, where a glottal stop was inserted."""
        said = self.tiers.get("said", Tier("said"))
        found: list[list[str]] = [[] for _ in self.phones.labels]
        owners = index_at(self.phones, (said.starts + said.ends) / 2)
        for owner, label in zip(owners.tolist(), said.labels, strict=True):
            if owner >= 0:
                found[owner] += label.split()
        return [" ".join(each) or None for each in found]

    def _rates(self, utterances: NDArray) -> NDArray:
        """Syllables a second around each phone, within its utterance and without pauses."""
        phones = self.phones
        syllabic = np.array([bool(phone and phone.syllabic) for phone in self.described])
        if not syllabic.any():
            return np.full(len(phones), np.nan)
        first = phones.starts[utterances.searchsorted(utterances)]
        last = phones.ends[utterances.searchsorted(utterances, "right") - 1]
        window = (
            np.maximum(self._middles - _RATE_REACH, first),
            np.minimum(self._middles + _RATE_REACH, last),
        )
        seconds = covered(phones.starts, phones.ends, *window)
        syllables = covered(phones.starts, phones.ends, *window, amounts=syllabic)
        return syllables / np.maximum(seconds, 1e-9)

    def _overlap(self, others: list[Tier]) -> NDArray:
        """How much of each phone lies under anyone else's speech."""
        starts = np.concatenate([[], *(tier.starts for tier in others)])
        order = starts.argsort()
        ends = np.maximum.accumulate(np.concatenate([[], *(tier.ends for tier in others)])[order])
        starts = np.maximum(starts[order], np.append(-np.inf, ends)[:-1])
        shared = covered(starts, ends, self.phones.starts, self.phones.ends)
        return shared / np.maximum(self.phones.ends - self.phones.starts, 1e-9)

    def _syllables(self, word_at: NDArray) -> Columns:
        rows: list[tuple[Any, ...]] = [(None, None, None)] * len(word_at)
        for word, group in groupby(range(len(word_at)), word_at.tolist().__getitem__):
            own = list(group)
            nuclei = [i for i in own if (phone := self.described[i]) and phone.syllabic]
            if word < 0 or not nuclei:
                continue
            syllables = syllabify([self.phones.labels[i] for i in own], self.symbols)
            for number, (syllable, nucleus) in enumerate(zip(syllables, nuclei, strict=True), 1):
                for i in own[syllable.start : syllable.stop]:
                    part = "onset" if i < nucleus else "coda" if i > nucleus else "nucleus"
                    rows[i] = number, len(syllables), part
        names = "syllable_number", "syllable_count", "syllable_position"
        return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def _spoken(tier: Tier) -> Tier:
    kept = np.flatnonzero([not is_pause(label) for label in tier.labels])
    labels = (tier.labels[index].strip() for index in kept)
    confidences = None if tier.confidences is None else tier.confidences[kept]
    return Tier.from_columns(tier.name, tier.starts[kept], tier.ends[kept], labels, confidences)


def _timit_manner(raw: Tier) -> Tier:
    """TIMIT's labels part a stop's closure from its release, and so hold a `manner` tier."""
    parts = (
        "closure"
        if label.endswith("cl")
        else "release" * bool(re.fullmatch("[ptkbdg]|[cj]h", label))
        for label in map(str.lower, raw.labels)
    )
    return Tier.from_columns("manner", raw.starts, raw.ends, parts)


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


def _word_columns(words: Tier, index: NDArray, utterances: NDArray) -> Columns:
    first, last = np.diff(index, prepend=-1) != 0, np.diff(index, append=-1) != 0
    positions = np.array(["medial", "initial", "final", "only", None])
    labels = np.array([*words.labels, None], object)
    utterance_of = np.zeros(len(words) + 1, int)
    utterance_of[index] = utterances

    def beside(step: int) -> list[str | None]:
        near = (index >= 0) & (index + step >= 0) & (index + step < len(words))
        other = np.where(near, index + step, -1)
        return labels[np.where(utterance_of[other] == utterance_of[index], other, -1)].tolist()

    return {
        "word": labels[index].tolist(),
        "position": positions[np.where(index < 0, 4, first + 2 * last)].tolist(),
        "word_number": [number or None for number in (index + 1).tolist()],
        "previous_word": beside(-1),
        "next_word": beside(1),
    }
