"""A corpus as training sees it: recordings, what was said in them, and their latest labels."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Annotation, Tier
from tiers.corpus import OnFailure, Recording, speaker_tiers
from tiers.errors import AudioError, FormatError, TiersError, TiersWarning, naming
from tiers.frontend.log_mel import HOP, RATE
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import PhoneSet, detect_phone_set, fold_timit, is_noise, is_pause
from tiers.phonetics.transcript import tokenize
from tiers.search.lattice import Choices
from tiers.search.topology import GAP_PHONE, PAUSE_PHONE

Steps = NDArray[np.int16]

_PADDING = 10  # frames of silence given to an end that was trimmed to the speech


def warn_of_failure(recording: Recording, error: TiersError) -> None:
    warnings.warn(f"left out of training: {error}", TiersWarning, stacklevel=2)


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
            piece = samples[max(round(utterance.start * RATE), 0) : stop]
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
        self._spellings: dict[PhoneSet, PhoneMap] = {}
        self.guesses: dict[str, tuple[str, ...]] = {}

    def read_all(
        self,
        recordings: Iterable[Recording],
        lexicon: Lexicon,
        speaker_lexicons: Mapping[str, Lexicon],
        on_failure: OnFailure,
    ) -> list[Take]:
        takes = []
        for recording in recordings:
            try:
                takes.append(self.read(recording, speaker_lexicons.get(recording.speaker, lexicon)))
            except TiersError as error:
                on_failure(recording, error)
        if not takes:
            raise TiersError("none of the corpus's recordings can be used for training")
        return takes

    def read(self, recording: Recording, lexicon: Lexicon) -> Take:
        if recording.problem:
            raise AudioError(recording.problem)
        with naming(recording.audio):
            if (labels := recording.labels()) is not None:
                return Take(recording, self._labelled(labels, lexicon.phone_set))
            if (text := recording.transcript()) is None:
                raise recording.missing_transcript()
            if isinstance(text, str):
                spans = [Utterance(words=self._words(text, lexicon))]
            else:
                turns = [turn for tier in speaker_tiers(text) for turn in tier.labelled()]
                spans = [Utterance(t.start, t.end, self._words(t.label, lexicon)) for t in turns]
            if not (spoken := [span for span in spans if span.words]):
                raise FormatError("the transcript has no words")
            return Take(recording, spoken)

    def _spelling(self, written: PhoneSet) -> PhoneMap:
        if written not in self._spellings:
            self._spellings[written] = PhoneMap(self._phones, self._native, written)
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
