"""Recordings as training reads them: frames, and the labels that they may hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.annotation import Annotation, Tier
from tiers.corpus import Recording
from tiers.corpus.utterances import speaker_tiers
from tiers.errors import AudioError, FormatError, SearchError, TiersError, named
from tiers.io.audio import Audio
from tiers.paper.grammars import transcript_grammar
from tiers.paper.hmm import STATES
from tiers.paper.inventory import SILENT, Inventory
from tiers.paper.vocoder import RATE, Vocoder, end_points, level_fault
from tiers.phonetics.grammar import Grammar
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import ARPABET, detect_phone_set, fold_timit, is_noise, is_pause
from tiers.phonetics.transcript import tokenize
from tiers.util.clock import FRAMES

LONGEST_SECONDS = 600  # of an utterance that has only a transcript
_PHONES_A_PIECE = 500


class Times(NamedTuple):
    """Where the phones of a time-aligned utterance lie. Its grammar is one string."""

    phone_of_node: NDArray[np.int64]
    given: NDArray[np.int64]  # the phones' frame edges
    roomy: NDArray[np.int64]  # the same, moved where a phone is too short for its states

    def corridor(self) -> NDArray[np.int32]:
        phones = np.repeat(self.phone_of_node, STATES)
        return np.stack((self.roomy[phones], self.roomy[phones + 1]), axis=1).astype(np.int32)


class Utterance(NamedTuple):
    frames: NDArray[np.float32]
    grammar: Grammar
    times: Times | None = None


@dataclass
class Prepared:
    """What came of one recording."""

    utterances: list[Utterance] = field(default_factory=list)
    guesses: dict[str, tuple[str, ...]] = field(default_factory=dict)
    n_words: int = 0  # the most in one utterance; 2 if labels alone cannot tell
    level_fault: str | None = None
    error: TiersError | None = None


@dataclass(frozen=True)
class Reader:
    """Turns recordings into utterances."""

    vocoder: Vocoder
    inventory: Inventory
    lexicon: Lexicon

    def __call__(self, recording: Recording) -> Prepared:
        try:
            audio = recording.load(rate=RATE)
            prepared = Prepared(level_fault=level_fault(audio))
            self._read(recording, audio, prepared)
        except TiersError as error:
            return Prepared(error=named(error, recording.audio))
        return prepared

    def transcribed(self, frames: NDArray[np.float32], text: str, notes: Prepared) -> Utterance:
        advice = "cut it, or mark its utterances in a TextGrid"
        seconds = float(FRAMES.seconds(len(frames)))
        limits.enforce("an utterance", seconds, LONGEST_SECONDS, "seconds", advice)
        tokens = [token for token in tokenize(text, self.lexicon) if not token.noise]
        for token in tokens:
            notes.guesses |= token.guesses
        notes.n_words = max(notes.n_words, len(tokens))
        words = [
            [self.inventory.string(each, self.lexicon.phone_set) for each in token.pronunciations]
            for token in tokens
        ]
        return Utterance(frames, transcript_grammar(self.inventory, words))

    def _read(self, recording: Recording, audio: Audio, prepared: Prepared) -> None:
        if not audio.samples.any():
            raise AudioError("the recording is silent")
        frames = self.vocoder.frames(audio.samples)
        labels = recording.labels()
        if labels is not None and "phones" in labels:
            prepared.utterances += self._timed(frames, labels["phones"])
            prepared.n_words = len(labels["words"].labelled()) if "words" in labels else 2
            return
        transcript = recording.transcript()
        if transcript is None:
            raise recording.missing_transcript()
        for stretch, text in _stretches(frames, transcript):
            utterance = self.transcribed(stretch[end_points(stretch)], text, prepared)
            if (utterance.grammar.symbols != SILENT).any():
                prepared.utterances.append(utterance)
        if not prepared.n_words:
            raise FormatError("the transcript has no words")

    def _timed(self, frames: NDArray[np.float32], phones: Tier) -> Iterator[Utterance]:
        phone_set = detect_phone_set(phones.labels, prefer=self.lexicon.phone_set)
        if phone_set == ARPABET and any(label.lower().endswith("cl") for label in phones.labels):
            phones = fold_timit(phones)
        symbols, edges = _without_gaps(phones, len(frames))
        parts: list[list[int]] = []
        for pause, run in groupby(symbols, lambda symbol: not symbol):
            stretch = [[SILENT]] if pause else self.inventory.parts(run, phone_set)
            parts += [list(self.inventory.after_pause(stretch[0])), *stretch[1:]]
        if len(parts) <= symbols.count(""):
            raise FormatError("its labels have no phones")
        # Given times make any boundary a safe cut, and short pieces bound the memory.
        for piece in np.array_split(np.arange(len(parts)), 1 + len(parts) // _PHONES_A_PIECE):
            first, stop = piece[0], piece[-1] + 1
            yield _timed_piece(frames, parts[first:stop], edges[first : stop + 1])


def _timed_piece(
    frames: NDArray[np.float32], parts: list[list[int]], edges: NDArray[np.int64]
) -> Utterance:
    sizes = np.array([len(part) for part in parts])
    needed = np.append(0, np.cumsum(sizes)) * STATES
    given = edges - edges[0]
    spare = given - needed
    if spare[-1] < 0:
        raise SearchError(f"the recording is too short for its {len(parts)} phone labels")
    roomy = needed + np.maximum.accumulate(np.minimum(spare, spare[-1]))
    times = Times(np.repeat(np.arange(len(parts)), sizes), given, roomy)
    return Utterance(frames[edges[0] : edges[-1]], Grammar.chain(np.concatenate(parts)), times)


def _stretches(
    frames: NDArray[np.float32], transcript: str | Annotation
) -> Iterator[tuple[NDArray[np.float32], str]]:
    if isinstance(transcript, str):
        yield frames, transcript
        return
    for tier in speaker_tiers(transcript):
        for turn in tier.labelled():
            stretch = frames[FRAMES.frames(turn.start) : FRAMES.frames(turn.end)]
            if len(stretch):
                yield stretch, turn.label


def _without_gaps(phones: Tier, n_frames: int) -> tuple[list[str], NDArray[np.int64]]:
    """Symbols and frame edges, with one empty symbol for each pause, noise or gap."""
    starts, ends = FRAMES.frames(phones.starts).tolist(), FRAMES.frames(phones.ends).tolist()
    symbols: list[str] = []
    edges = [max(starts[0], 0)]
    for start, end, label in zip(starts, ends, phones.labels, strict=True):
        spoken = "" if is_pause(label) or is_noise(label) else label.strip()
        if spoken and start >= n_frames:
            raise SearchError("the recording is too short: its labels go on after it")
        for symbol, stop in (("", min(start, n_frames)), (spoken, min(end, n_frames))):
            if not symbol and symbols and not symbols[-1]:
                edges[-1] = max(stop, edges[-1])
            elif symbol or stop > edges[-1]:
                symbols.append(symbol)
                edges.append(max(stop, edges[-1]))
    return symbols, np.array(edges)
