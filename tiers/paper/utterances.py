"""Recordings as training reads them: frames, and the labels that they may hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.alignment.supervisions import UNKNOWN_SOUND, Supervision, supervisions
from tiers.annotation import Interval
from tiers.corpus import Recording
from tiers.errors import AudioError, FormatError, SearchError
from tiers.paper.finite_state import Grammar
from tiers.paper.grammars import transcript_grammar
from tiers.paper.hmm import STATES
from tiers.paper.inventory import SILENT, LabelInventory
from tiers.paper.vocoder import RATE, Vocoder, end_points, level_fault, warn_of_level
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import PhoneSet
from tiers.phonetics.transcript import Token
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


@dataclass(frozen=True)
class UtteranceReader:
    """Turns a recording's supervisions into utterances."""

    vocoder: Vocoder
    inventory: LabelInventory
    lexicon: Lexicon
    phones: bool = False  # whether transcripts are phones

    def __call__(self, recording: Recording) -> tuple[list[Utterance], list[Supervision]]:
        @cache
        def frames_on(channel: int | None) -> NDArray[np.float32]:
            audio = recording.load(rate=RATE, channel=channel)
            if not audio.samples.any():
                raise AudioError("the recording is silent")
            warn_of_level(level_fault(audio))
            return self.vocoder.frames(audio.samples)

        said = supervisions(recording, self.lexicon, phones=self.phones)
        utterances = []
        for each in said:
            frames = frames_on(each.channel)
            if each.phones:
                utterances += self._timed(frames, each)
                continue
            stop = None if each.end is None else FRAMES.frames(each.end)
            frames = frames[max(int(FRAMES.frames(each.start)), 0) : stop]
            if len(frames) and each.n_words:
                utterances.append(self.transcribed(frames[end_points(frames)], each.tokens))
        if not utterances:
            raise FormatError("the transcript has no words")
        return utterances, said

    def transcribed(self, frames: NDArray[np.float32], tokens: Sequence[Token]) -> Utterance:
        advice = "cut it, or mark its utterances in a TextGrid"
        seconds = float(FRAMES.seconds(len(frames)))
        limits.enforce("an utterance", seconds, LONGEST_SECONDS, "seconds", advice)
        spoken = [token.pronunciations for token in tokens if not token.noise]
        if self.phones:  # A phone's labels depend on its neighbours, so they make one word.
            spoken = [(tuple(phone for [string] in spoken for phone in string),)]
        phone_set = self.lexicon.phone_set
        words = [[self.inventory.string(each, phone_set) for each in word] for word in spoken]
        return Utterance(frames, transcript_grammar(self.inventory, words))

    def _timed(self, frames: NDArray[np.float32], said: Supervision) -> list[Utterance]:
        """These HMMs have no model of unknown sound, so only what lies between it is used."""
        spoken = [phone for phone in said.phones if phone.label not in ("", UNKNOWN_SOUND)]
        if FRAMES.frames(spoken[-1].start) >= len(frames):
            raise SearchError("the recording is too short: its labels go on after it")
        utterances: list[Utterance] = []
        for unknown, run in groupby(said.phones, lambda phone: phone.label == UNKNOWN_SOUND):
            if not unknown:
                with suppress(SearchError):
                    utterances += self._pieces(frames, list(run), said.phone_set)
        if not utterances:
            raise SearchError(f"the recording is too short for its {len(spoken)} phone labels")
        return utterances

    def _pieces(
        self, frames: NDArray[np.float32], phones: list[Interval], phone_set: PhoneSet
    ) -> Iterator[Utterance]:
        edges = FRAMES.frames([phones[0].start, *(p.end for p in phones)]).clip(0, len(frames))
        kept = np.flatnonzero((np.diff(edges) > 0) | [bool(phone.label) for phone in phones])
        symbols, edges = [phones[i].label for i in kept], np.append(edges[kept], edges[-1])
        if not any(symbols):
            return
        parts: list[list[int]] = []
        for pause, run in groupby(symbols, lambda symbol: not symbol):
            stretch = [[SILENT]] if pause else self.inventory.parts(run, phone_set)
            parts += [list(self.inventory.after_pause(stretch[0])), *stretch[1:]]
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
