"""A corpus as training sees it: recordings, their numbered phones, and their latest labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.supervisions import UNKNOWN_SOUND, Supervision, supervisions
from tiers.corpus import OnFailure, Recording
from tiers.corpus.attempts import attempt_each, warn
from tiers.errors import AudioError, TiersError
from tiers.frontend.log_mel import HOP, RATE
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import PhoneSet
from tiers.phonetics.phones import Phone
from tiers.search.lattice import Pronunciations
from tiers.search.product import Steps
from tiers.search.topology import GARBAGE_PHONE, PAUSE_PHONE

_PADDING = 10  # frames of silence given to an end that was trimmed to the speech


def warn_of_failure(recording: Recording, error: TiersError) -> None:
    warn(f"left out of training: {error}")


def nothing_usable() -> TiersError:
    return TiersError("none of the corpus's recordings can be used for training")


@dataclass(frozen=True)
class Example:
    """A stretch of a recording with its words, or with its phones and the times of their edges."""

    start: float = 0.0
    end: float | None = None
    words: Sequence[Pronunciations] = ()
    phones: NDArray[np.int32] | None = None
    times: NDArray[np.float64] | None = None
    channel: int | None = None
    steps: Steps | None = None  # the latest alignment, padding included


@dataclass(frozen=True)
class TrainingRecording:
    recording: Recording
    examples: Sequence[Example]

    @property
    def n_frames(self) -> int:
        return sum(len(each.steps) for each in self.examples if each.steps is not None)

    def sounds(self) -> Iterator[tuple[Example, NDArray[np.float32], int]]:
        """Each example's samples, and the frames of silence that were put before them."""
        channels = {example.channel for example in self.examples}
        heard = {each: self.recording.load(rate=RATE, channel=each).samples for each in channels}
        if not any(samples.any() for samples in heard.values()):
            raise AudioError(f"{self.recording.audio}: the recording is silent")
        for example in self.examples:
            samples = heard[example.channel]
            stop = None if example.end is None else round(example.end * RATE)
            piece = samples[max(round(example.start * RATE), 0) : stop]
            before, after = _trimmed_ends(piece) * _PADDING
            yield example, np.pad(piece, (before * HOP, after * HOP)), int(before)


def _trimmed_ends(samples: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Whether there is sound within 30 dB of the loudest in the first, and the last, 80 ms."""
    rows = np.diff(samples[: len(samples) // HOP * HOP].reshape(-1, HOP))
    power = np.einsum("ij,ij->i", rows, rows)
    ends = np.array([power[:8].max(initial=0), power[-8:].max(initial=0)])
    return ends >= power.max(initial=0) / 1000


class TrainingCorpus:
    """A corpus's supervisions. They are read first, as they may decide which phones a model has."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        lexicon: Lexicon,
        speaker_lexicons: Mapping[str, Lexicon] | None,
        phones: bool,
        on_failure: OnFailure,
    ) -> None:
        def read(recording: Recording) -> list[Supervision]:
            own = (speaker_lexicons or {}).get(recording.speaker, lexicon)
            return supervisions(recording, own, phones=phones)

        self._on_failure = on_failure
        self._read = [
            _Read(*r) for r in attempt_each(read, recordings, on_failure=on_failure, jobs=1)
        ]
        self._all = [each for read in self._read for each in read.supervisions]

    @property
    def guesses(self) -> dict[str, tuple[str, ...]]:
        return {w: p for each in self._all for t in each.tokens for w, p in t.guesses.items()}

    @property
    def phones(self) -> set[Phone]:
        found = {(each.phone_set, symbol) for each in self._all for symbol in each.symbols}
        return {phone for written, symbol in found if (phone := written.phone(symbol))}

    def numbered(self, phones: Sequence[str], native: PhoneSet) -> list[TrainingRecording]:
        maps = {w: PhoneMap(phones, native, w) for w in {each.phone_set for each in self._all}}

        def numbered(read: _Read) -> TrainingRecording:
            examples = [_numbered(each, maps[each.phone_set]) for each in read.supervisions]
            return TrainingRecording(read.recording, examples)

        done = attempt_each(numbered, self._read, on_failure=self._on_failure, jobs=1)
        if recordings := [result for _, result in done]:
            return recordings
        raise nothing_usable()


@dataclass(frozen=True)
class _Read:
    recording: Recording
    supervisions: list[Supervision]


def _numbered(supervision: Supervision, phone_map: PhoneMap) -> Example:
    if not supervision.phones:
        return Example(
            supervision.start,
            supervision.end,
            phone_map.words(supervision.tokens),
            channel=supervision.channel,
        )
    others: dict[str, Iterable[int]] = {"": [PAUSE_PHONE], UNKNOWN_SOUND: [GARBAGE_PHONE]}
    phones, times = [], [0.0]
    for phone in supervision.phones:
        numbers = list(others.get(phone.label) or phone_map[phone.label])
        phones += numbers
        times += np.linspace(phone.start, phone.end, len(numbers) + 1)[1:].tolist()
    return Example(
        phones=np.array(phones, np.int32), times=np.array(times), channel=supervision.channel
    )
