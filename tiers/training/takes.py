"""A corpus as training sees it: recordings, what was said in them, and their latest labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tiers import parallel
from tiers.alignment.following import follow
from tiers.annotation import Annotation, Tier
from tiers.clock import FRAMES
from tiers.corpus import Recording, speaker_tiers
from tiers.engine import Engine
from tiers.errors import AudioError, SearchError, TiersError, named
from tiers.frontend.wideband import HOP, MARGIN, RATE
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import PhoneSet, detect_phone_set, fold_timit, is_noise, is_pause
from tiers.phonetics.spelling import Spelling
from tiers.phonetics.transcript import tokenize
from tiers.search.joint import timed_route
from tiers.search.lattice import Choices
from tiers.search.topology import GAP_PHONE, HUB, PAUSE_PHONE

OnFailure = Callable[[Recording, TiersError], None]
Steps = NDArray[np.int16]

_PADDING = 10  # frames of silence given to an end that was trimmed to the speech
_LABEL_SHIFT = 1  # frames by which a corpus's own boundaries may move


@dataclass(frozen=True)
class Utterance:
    """A stretch of a recording with its words, or with its phones and the times of their edges."""

    start: float = 0.0
    end: float | None = None
    words: Sequence[Choices] = ()
    phones: NDArray[np.int32] | None = None
    times: NDArray[np.float64] | None = None
    steps: Steps | None = None  # the latest alignment, padding included


@dataclass(frozen=True)
class Take:
    recording: Recording
    utterances: Sequence[Utterance]

    @property
    def n_frames(self) -> int:
        return sum(len(u.steps) for u in self.utterances if u.steps is not None)

    def sounds(self) -> Iterator[tuple[Utterance, NDArray[np.float32], int]]:
        """Each utterance's samples, and the frames of silence that were put before them."""
        samples = self.recording.load(rate=RATE).samples
        if not samples.any():
            raise AudioError(f"{self.recording.audio}: the recording is silent")
        for utterance in self.utterances:
            stop = None if utterance.end is None else round(utterance.end * RATE)
            piece = samples[round(utterance.start * RATE) : stop]
            before, after = _trimmed_ends(piece) * _PADDING
            yield utterance, np.pad(piece, (before * HOP, after * HOP)), int(before)


def _trimmed_ends(samples: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Whether there is sound within 30 dB of the loudest in the first, and the last, 80 ms."""
    rows = np.diff(samples[: len(samples) // HOP * HOP].reshape(-1, HOP))
    power = np.einsum("ij,ij->i", rows, rows)
    ends = np.array([power[:8].max(initial=0), power[-8:].max(initial=0)])
    return ends >= power.max(initial=0) / 1000


class TakeReader:
    """Turns recordings' transcripts and labels into numbered phones, noting what it guesses."""

    def __init__(self, phones: Sequence[str], native: PhoneSet) -> None:
        self._phones, self._native = phones, native
        self._spellings: dict[PhoneSet, Spelling] = {}
        self.guesses: dict[str, tuple[str, ...]] = {}

    def read(self, recording: Recording, lexicon: Lexicon) -> Take:
        if recording.problem:
            raise AudioError(recording.problem)
        try:
            if (labels := recording.labels()) is not None:
                return Take(recording, self._labelled(labels, lexicon.phone_set))
            if (text := recording.transcript()) is None:
                raise recording.missing_transcript()
            if isinstance(text, str):
                return Take(recording, [Utterance(words=self._words(text, lexicon))])
            turns = [turn for tier in speaker_tiers(text) for turn in tier.labelled()]
            spans = [Utterance(t.start, t.end, self._words(t.label, lexicon)) for t in turns]
            return Take(recording, spans)
        except TiersError as error:
            raise named(error, recording.audio) from None

    def _spelling(self, written: PhoneSet) -> Spelling:
        if written not in self._spellings:
            self._spellings[written] = Spelling(self._phones, self._native, written)
        return self._spellings[written]

    def _words(self, text: str, lexicon: Lexicon) -> list[Choices]:
        tokens = tokenize(text, lexicon)
        for token in tokens:
            self.guesses.update(token.guesses)
        spelling = self._spelling(lexicon.phone_set)
        return [spelling.choices(token.pronunciations, token.weights) for token in tokens]

    def _labelled(self, labels: Annotation, usual: PhoneSet) -> list[Utterance]:
        phone_tiers = [tier for tier in labels if tier.name.rpartition(" - ")[2] == "phones"]
        # Where one of several speakers is silent, another may be talking.
        pause = PAUSE_PHONE if len(phone_tiers) == 1 and "mismatch" not in labels else GAP_PHONE
        return [self._timed(tier, usual, pause) for tier in phone_tiers if tier.labelled()]

    def _timed(self, tier: Tier, usual: PhoneSet, pause: int) -> Utterance:
        symbols = {label.strip() for label in tier.labels}
        written = usual if usual.name == "custom" else detect_phone_set(symbols, prefer=usual)
        if written.name == "arpabet" and symbols & {"h#", "tcl", "dcl", "kcl", "pcl", "q"}:
            tier = fold_timit(tier)
        phones: list[int] = []
        times = [0.0]

        def add(numbers: Sequence[int], end: float) -> None:
            if phones and numbers[0] == phones[-1] == pause:
                times[-1] = end
            else:
                phones.extend(numbers)
                times.extend(np.linspace(times[-1], end, len(numbers) + 1)[1:])

        add([pause], 0.0)
        for start, end, label, _ in tier.rows():
            if start > times[-1] + 1e-3:
                add([pause], start)
            if is_pause(label) or is_noise(label):
                add([pause if is_pause(label) else GAP_PHONE], end)
            else:
                add(self._spelling(written)[label.strip()], end)
        add([pause], times[-1])
        return Utterance(phones=np.array(phones, np.int32), times=np.array(times))


def label_edges(utterance: Utterance, padding: int, n_frames: int) -> NDArray[np.int64]:
    """The frame edges of an utterance's time-aligned labels; the outer pauses take the rest."""
    assert utterance.times is not None
    edges = FRAMES.frames(utterance.times) + padding
    if edges[-2] > n_frames + 5:
        raise SearchError(f"the labels end at {utterance.times[-1]:.2f} s, after the recording")
    edges[0], edges[-1] = 0, n_frames
    return edges.clip(max=n_frames)


def align(engine: Engine, utterance: Utterance, frames: NDArray[np.float32], padding: int) -> Steps:
    """Realign with the joint search. Frames that the transcript does not explain become gaps."""
    if utterance.phones is None:
        reading = follow(engine, frames, utterance.words, gaps=False)
        unexplained = np.repeat(reading.phones == GAP_PHONE, reading.lengths)
        reading.steps[unexplained] = GAP_PHONE, HUB, 0
        return reading.steps
    edges = label_edges(utterance, padding, len(frames) - 2 * MARGIN)
    pieces = []
    # Given times make any boundary a safe cut, and short pieces bound the memory.
    for first in range(0, len(utterance.phones), 500):
        stop = first + 500 if first + 510 < len(utterance.phones) else len(utterance.phones)
        phones, piece = utterance.phones[first:stop], edges[first : stop + 1]
        scores = engine.scores(frames, piece[0], piece[-1])
        search = partial(
            timed_route, phones, piece - piece[0], engine.topology, scores, lags=engine.lags
        )
        try:
            pieces.append(search(shift=_LABEL_SHIFT).steps)
        except SearchError:  # labels shorter than a phone's states need room
            pieces.append(search().steps)
        if stop == len(utterance.phones):
            break
    return np.concatenate(pieces)


def _realign(engine: Engine, take: Take) -> Take | TiersError:
    try:
        aligned = [
            replace(u, steps=align(engine, u, engine.frontend.frames(samples), padding))
            for u, samples, padding in take.sounds()
        ]
    except TiersError as error:
        return named(error, take.recording.audio)
    return replace(take, utterances=aligned)


def realign(
    engine: Engine, takes: Sequence[Take], jobs: int | None, on_failure: OnFailure
) -> list[Take]:
    """The takes with new steps. One that fails is reported and left out."""
    results = parallel.run(partial(_realign, engine), takes, jobs=jobs, description="aligning")
    aligned = []
    for take, result in zip(takes, results, strict=True):
        if isinstance(result, TiersError):
            on_failure(take.recording, result)
        else:
            aligned.append(result)
    return aligned
