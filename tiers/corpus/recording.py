"""One recording of a corpus, and the way to its transcript and labels."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tiers import limits
from tiers.annotation import Annotation, Interval, Tier
from tiers.corpus.utterances import as_transcript, has_phones, in_audio_time, with_standard_names
from tiers.errors import AudioError, FormatError, TiersError
from tiers.files import read_text
from tiers.formats import has_times, read_annotation
from tiers.formats.times import spanning
from tiers.io.audio import Audio, load_audio, open_audio

# Where a recording has several files beside it, the first that has what is needed wins.
TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".textgrid", ".eaf", ".wrd", ".vtt", ".srt")
# Files of these kinds are more often something else.
OTHER_SUFFIXES = (".json", ".tsv", ".csv")
LABEL_SUFFIXES = (".textgrid", ".eaf", ".phn", ".lab")

_TIMIT_SAMPLE_NUMBERS = re.compile(r"\A\s*0\s+\d{4,}\s+(?=\S)")


class Turn(NamedTuple):
    """An utterance that a corpus lists. An infinite `end` is the recording's."""

    speaker: str
    start: float
    end: float
    text: str
    channel: int | None = None


@dataclass(frozen=True, slots=True)
class Recording:
    """An audio file and what a corpus says about it. Nothing is read until it is asked for."""

    audio: Path
    name: PurePosixPath  # The output's sub-folder and stem; unique in its corpus.
    speaker: str
    text: str | None = None  # A transcript that the corpus gives directly.
    companions: tuple[Path, ...] = ()  # Files of the same name beside the audio.
    label_file: Path | None = None  # Labels that the corpus names directly.
    utterances: tuple[Turn, ...] = ()  # From Kaldi's segments, or a manifest with times.
    channel: int | None = None
    problem: str | None = None  # Why the corpus's entry cannot be loaded.
    language: str | None = None  # A manifest's code for it.

    def load(self, *, rate: int | None = None, channel: int | None = None) -> Audio:
        if self.problem:
            raise AudioError(self.problem)
        channel = self.channel if channel is None else channel
        return load_audio(self.audio, rate=rate, channel=channel)

    def transcript(self, wanted: Collection[str] = ()) -> str | Annotation | None:
        """The words spoken: plain text, or utterance intervals (see `speaker_tiers`).

        A file with one of the `wanted` tiers is taken as it is, even if it is aligned already.
        """
        transcript = self._find_transcript(wanted)
        if isinstance(transcript, str):
            words = len(transcript.split())
            limits.enforce(self.audio, words, limits.TRANSCRIPT_WORDS, "words", "cut it into parts")
        return transcript

    def labels(self) -> Annotation | None:
        """Time-aligned labels that include a tier of phones, if the corpus has them."""
        if self.label_file is not None:
            return self.read_labels(self.label_file)
        for path in self._companions(LABEL_SUFFIXES):
            if path.suffix.lower() == ".lab" and not has_times(path):
                continue
            if has_phones(labels := self.read_labels(path)):
                if "words" not in labels:
                    for words in self._companions((".wrd",)):
                        labels.tiers.insert(0, self.read_labels(words)["words"])
                return labels
        return None

    def read_labels(self, path: Path) -> Annotation:
        """Any label file, read as this recording's, with our names for words and phones."""
        labels = read_labels_of(self.audio, path)
        return Annotation(with_standard_names(labels.tiers), labels.duration, self.audio)

    def missing_transcript(self) -> FormatError:
        """The error for a job that needs a transcript where there is none."""
        return FormatError(
            f"{self.audio}: no transcript; put the words in {self.audio.stem}.txt beside it, "
            "or in a manifest's 'text' column"
        )

    def _companions(self, suffixes: tuple[str, ...]) -> list[Path]:
        return [
            path for each in suffixes for path in self.companions if path.suffix.lower() == each
        ]

    def _find_transcript(self, wanted: Collection[str]) -> str | Annotation | None:
        if self.text is not None:
            return self.text
        if any(turn.text for turn in self.utterances):
            return self._turns_as_tiers()
        named = [self.label_file] if self.label_file else []
        paths = [*self._companions(TRANSCRIPT_SUFFIXES), *named, *self._companions(OTHER_SUFFIXES)]
        return next(
            filter(None, (read_transcript(each, self.audio, wanted) for each in paths)), None
        )

    def _turns_as_tiers(self) -> Annotation:
        open_ended = any(turn.end == math.inf for turn in self.utterances)
        duration = self.load().duration if open_ended else math.inf
        voices: dict[tuple[str, int | None], list[Interval]] = {}
        for speaker, start, end, text, channel in self.utterances:
            interval = Interval(start, max(duration, start) if end == math.inf else end, text)
            voices.setdefault((speaker, channel), []).append(interval)
        tiers = Counter(speaker for speaker, _ in voices)
        names = (who if tiers[who] == 1 else f"{who} (channel {n or 'any'})" for who, n in voices)
        transcript = spanning(
            Tier(name, sorted(intervals), speaker=who, channel=channel)
            for name, ((who, channel), intervals) in zip(names, voices.items(), strict=True)
        )
        if len(self.utterances) == 1 and (start := self.utterances[0].start) and not open_ended:
            # A list of clips may give the times that they had before they were cut out.
            clip = Annotation(transcript, transcript.duration, start=start)
            if not (clip := in_audio_time(clip, self.load().duration)).start:
                return clip
        return transcript


OnFailure = Callable[[Recording, TiersError], None]


def read_transcript(
    path: Path, audio: Path | None = None, wanted: Collection[str] = ()
) -> str | Annotation | None:
    """The transcript in a file of any format, if it has one."""
    if not has_times(path):
        if path.suffix.lower() in OTHER_SUFFIXES:
            return None
        return _TIMIT_SAMPLE_NUMBERS.sub("", read_text(path)).strip() or None
    labels = read_annotation(path) if audio is None else read_labels_of(audio, path)
    return labels if any(name in labels for name in wanted) else as_transcript(labels, path)


def read_labels_of(audio: Path, path: Path) -> Annotation:
    """A recording's labels: TIMIT's count its samples, and an MLF or CTM file lists its name."""
    rate = None
    if path.suffix.lower() in (".phn", ".wrd"):
        with open_audio(audio) as stream:
            rate = stream.samplerate
    labels = read_annotation(path, recording=audio.stem, sample_rate=rate)
    return in_audio_time(labels, load_audio(audio, channel=1).duration) if labels.start else labels


def unusable(path: Path, problem: object) -> Recording:
    """Stands for a part of a corpus that cannot be read, so that it fails like a bad recording."""
    return Recording(path, PurePosixPath(path.name or "unnamed"), "", problem=str(problem))
