"""Which tiers of a transcript are speech, and on which channel: found by trying them."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from tiers.alignment.aligner import Aligner
from tiers.alignment.result import Alignment
from tiers.annotation import Annotation, Interval, Tier
from tiers.corpus.utterances import (
    accompanies,
    is_named_like_notes,
    lineage,
    stretches,
    why_no_speech,
)
from tiers.errors import (
    AudioError,
    FormatError,
    LexiconError,
    MismatchError,
    SearchError,
    TiersError,
)
from tiers.io.audio import Audio, load_audio
from tiers.io.crosstalk import separated

_SAMPLE = 12  # Utterances of a tier that are tried.
_CLEARLY = 0.1  # A difference in mean confidence that is no accident.
# A tier is speech if its mean confidence is this share of the main speaker's.
_SPEECH, _SPEECH_IF_SUSPECT = 0.4, 0.6
_SLOWEST = 1.2  # Seconds a word. A note's few words are spread over the speech that it is about.


class Piece(NamedTuple):
    """One utterance in the recording's time, and its alignment in its own, or why it has none."""

    start: float
    end: float
    words: list[str]
    result: Alignment | TiersError

    @property
    def confidence(self) -> float:
        """The sum over its words."""
        if isinstance(self.result, TiersError):
            return 0.0
        return sum(word.confidence or 0.0 for word in self.result["words"].labelled())


class Listener:
    """Aligns utterances on any channel of one recording, and none of them twice."""

    def __init__(self, aligner: Aligner, sound: Audio):
        self.aligner, self.sound = aligner, sound
        self._channels: dict[int, Audio] = {}
        self._pieces: dict[tuple[Interval, int | None, bool], Piece] = {}

    @property
    def has_microphones(self) -> bool:
        """Whether the channels may carry different voices."""
        return self.sound.mix is not None and self.sound.mix.balance.is_shifting

    def piece(self, turn: Interval, channel: int | None, *, force: bool = False) -> Piece:
        if (key := (turn, channel, force)) not in self._pieces:
            self._pieces[key] = self._align(turn, self._on(channel), force)
        return self._pieces[key]

    def _on(self, channel: int | None) -> Audio:
        if channel is None or self.sound.mix is None:
            if (channel or 1) != 1 and self.sound.channel is None:
                raise AudioError(f"{self.sound.name}: has no channel {channel}; it is mono")
            return self.sound
        if not self._channels and self.has_microphones:
            self._channels = separated(self.sound)
        if channel not in self._channels:
            self._channels[channel] = load_audio(self.sound, channel=channel)
        return self._channels[channel]

    def _align(self, turn: Interval, audio: Audio, force: bool) -> Piece:
        start, end = (min(max(time, 0.0), audio.duration) for time in (turn.start, turn.end))
        audio = audio.between(start, end)
        try:
            tokens = self.aligner.tokens(turn.label)
        except LexiconError as error:
            return Piece(start, end, turn.label.split(), error.with_traceback(None))
        words = [token.text for token in tokens if not token.noise]
        try:
            return Piece(start, end, words, self.aligner.align(audio, tokens, trusting=force))
        except (AudioError, FormatError, MismatchError, SearchError) as error:
            return Piece(start, end, words, error.with_traceback(None))

    def sample(self, tier: Tier, channel: int | None) -> list[Piece]:
        turns = stretches(tier)
        return [self.piece(turn, channel) for turn in turns[:: -(-len(turns) // _SAMPLE)]]

    def channel_of(self, tier: Tier, *, alone: bool) -> int | None:
        """Of the channels on which a tier's words are heard, the one that they are nearest to.

        A transcript's only tier may hold everyone's words, so it stays on the mix if it can.
        """
        if self.sound.channel or tier.channel or not self.has_microphones:
            return self.sound.channel or tier.channel
        assert self.sound.mix is not None
        balance = self.sound.mix.balance
        samples = {channel: self.sample(tier, channel) for channel in balance.channels}
        fits = {channel: _fit(pieces) for channel, pieces in samples.items()}
        best = max(fits.values())
        nearest = max(
            (channel for channel, fit in fits.items() if fit >= best - _CLEARLY),
            key=lambda channel: balance.leaning(_words_of(samples[channel]))[channel - 1],
        )
        lead = _fit(self.sample(tier, None)) - fits[nearest]
        return None if lead > (-_CLEARLY / 5 if alone else 2 * _CLEARLY) else nearest


def _fit(pieces: list[Piece], benefit: float = 0) -> float:
    """The words' mean confidence, in which a word that was not found counts as 0."""
    words = sum(len(piece.words) for piece in pieces) + benefit
    return (sum(piece.confidence for piece in pieces) + benefit) / max(words, 1)


def _words_of(pieces: list[Piece]) -> Tier:
    words = (
        Interval(piece.start + word.start, piece.start + word.end, word.label)
        for piece in pieces
        if isinstance(piece.result, Alignment)
        for word in piece.result["words"].labelled()
    )
    return Tier("words", words)


def check_wanted(transcript: Annotation, wanted: Collection[str]) -> None:
    if wanted and not any(name in transcript for name in wanted):
        raise FormatError(
            "its transcript has no tier named by --speaker-tier; "
            f"its tiers are {', '.join(transcript.names)}"
        )


def find_speakers(
    listener: Listener, transcript: Annotation, wanted: Collection[str]
) -> tuple[list[Tier], dict[str, str]]:
    """The tiers that are speech, each with its channel, and why each of the others is not."""
    check_wanted(transcript, wanted)
    reasons: dict[str, str] = {}
    possible: list[Tier] = []
    for tier in transcript:
        if wanted and tier.name not in wanted:
            reasons[tier.name] = "--speaker-tier does not name it"
        elif (why := why_no_speech(tier)) and not (wanted and tier.labelled()):
            reasons[tier.name] = why
        else:
            possible.append(tier.renamed(tier.name))
    for tier in possible:
        tier.channel = listener.channel_of(tier, alone=len(possible) == 1 and not wanted)
    if wanted or len(possible) < 2:
        return possible, reasons
    verdicts = _verdicts(listener, possible, transcript)
    reasons |= {tier.name: why for tier, why in zip(possible, verdicts, strict=True) if why}
    return [tier for tier, why in zip(possible, verdicts, strict=True) if not why], reasons


def _verdicts(listener: Listener, tiers: list[Tier], transcript: Annotation) -> list[str | None]:
    """For each tier, why it is not speech. The one with most words heard sets the standard."""
    samples = [listener.sample(tier, tier.channel) for tier in tiers]
    heard = np.array([_fit(pieces) for pieces in samples])
    standard = heard[np.argmax(heard**2 * [len(" ".join(t.labels).split()) for t in tiers])]
    plausible = [tier for tier, fit in zip(tiers, heard, strict=True) if fit > _SPEECH * standard]
    for tier, pieces in zip(tiers, samples, strict=True):
        others = [each for each in plausible if each is not tier and each.channel == tier.channel]
        pieces[:] = [
            p._replace(result=MismatchError()) if _quotes(p, others) else p for p in pieces
        ]
    handicaps = [is_named_like_notes(tier) + len(lineage(tier, transcript)) for tier in tiers]
    verdicts: list[str | None] = [None] * len(tiers)
    spoken: list[Tier] = []
    for index in np.argsort(
        _CLEARLY * np.array(handicaps) - list(map(_fit, samples)), kind="stable"
    ):
        tier = tiers[index]
        if accompanies(tier, spoken, transcript):
            verdicts[index] = "it goes with another tier of the same speaker"
        elif _is_speech(tier, samples[index], standard, tiers):
            spoken.append(tier)
        else:
            verdicts[index] = "its text is not what is said there"
    return verdicts


def _is_speech(tier: Tier, pieces: list[Piece], standard: float, tiers: list[Tier]) -> bool:
    if is_named_like_notes(tier) or tier.parent:
        return _fit(pieces) >= _SPEECH_IF_SUSPECT * standard
    if tier.name == tier.speaker or (
        tier.speaker and sum(t.speaker == tier.speaker for t in tiers) == 1
    ):
        return True  # The file says whose words these are, and has no others of theirs.
    # A listener's "mhm" under another's voice is hard to hear, so talk is given a word or so for
    # each utterance. Notes are known by their slow pace, or by times copied from another tier.
    theirs = {(i.start, i.end) for other in tiers if other is not tier for i in other.labelled()}
    copies = 2 * sum((i.start, i.end) in theirs for i in tier.labelled()) > len(tier.labelled())
    is_slow = sum(piece.end - piece.start for piece in pieces) > _SLOWEST * len(_words_of(pieces))
    benefit = 0 if copies or is_slow else 1 + len(pieces) / 2
    return _fit(pieces, benefit) >= _SPEECH * standard


def _quotes(piece: Piece, others: list[Tier]) -> bool:
    """Whether a label only picks words out of another tier's, as a topic or a keyword does."""
    around = [
        other.labels[index]
        for other in others
        for index in np.flatnonzero((other.starts < piece.end) & (other.ends > piece.start))
    ]
    theirs, ours = (re.findall(r"\w+", " ".join(each).casefold()) for each in (around, piece.words))
    return 2 * len(ours) < len(theirs) and set(ours) <= set(theirs)
