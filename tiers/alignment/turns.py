"""Transcripts of every kind: plain text, speakers' tiers of utterances, and subtitles."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.alignment.aligner import Aligner
from tiers.alignment.result import (
    NOT_HEARD,
    POOR_MATCH,
    Alignment,
    Concern,
    filled,
    mismatch_tier,
)
from tiers.alignment.speakers import Listener, Piece, check_wanted, find_speakers
from tiers.annotation import Annotation, Interval, Tier
from tiers.corpus.recording import read_transcript
from tiers.corpus.utterances import in_audio_time, in_order, moved, participant, stretches
from tiers.errors import FormatError, LexiconError, MismatchError, SearchError, TiersError, naming
from tiers.files import PathLike
from tiers.frontend.log_mel import RATE
from tiers.io.audio import AudioSource, load_audio, plot_source
from tiers.util.edits import align_labels

Transcript = str | Annotation | PathLike | Sequence[str]

_MOSTLY = 0.7  # A transcript is another recording's if this share of its words is refused.
_ROUGHNESS = 2.0  # Seconds by which a subtitle may miss its words.


def align_transcript(
    aligner: Aligner,
    audio: AudioSource,
    text: Transcript,
    sample_rate: int | None,
    channel: int | None,
    *,
    force: bool = False,
    speaker_tiers: Collection[str] = (),
    tiers: Collection[str] = (),
) -> Alignment:
    """`force` refuses nothing; `speaker_tiers` says what is speech; only `tiers` are kept."""
    sound = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
    listener, transcript = Listener(aligner, sound), _as_transcript(text)
    own: list[Tier] = []
    with naming(sound.name):
        if isinstance(transcript, str):
            alignment = _align_text(listener, transcript, force)
        elif transcript.rough:
            alignment = _align_subtitles(listener, transcript, _names(speaker_tiers), force)
        else:
            transcript = in_audio_time(transcript, sound.duration)
            speakers, unaligned = find_speakers(listener, transcript, _names(speaker_tiers))
            alignment = _align_speakers(listener, speakers, transcript, force)
            alignment.unaligned, own = unaligned, transcript.tiers
    # The user's own tiers come last, as they were.
    taken = set(alignment.names)
    own = [tier.renamed(f"{tier.name} (original)") if tier.name in taken else tier for tier in own]
    if chosen := _names(tiers):
        alignment.tiers = [t for t in alignment if t.name in chosen or t.kind in chosen]
        own = [tier for tier in own if tier.name in chosen.difference(aligner.tier_names)]
    alignment.tiers += own
    alignment.audio = plot_source(audio, sound)
    return alignment


def _names(given: Collection[str]) -> set[str]:
    return {given} if isinstance(given, str) else set(given)


def _as_transcript(text: Transcript) -> str | Annotation:
    if isinstance(text, str | Annotation):
        return text
    if isinstance(text, os.PathLike):
        if (transcript := read_transcript(Path(text))) is None:
            raise FormatError(f"{text}: the transcript has no words")
        return transcript
    with suppress(TypeError):
        return " ".join(text)
    raise FormatError(
        f"a transcript is text, a list of words, a Path or an Annotation, not {type(text).__name__}"
    )


def _align_text(listener: Listener, text: str, force: bool) -> Alignment:
    if not text.strip():
        raise FormatError("the transcript has no words")
    whole = Interval(0.0, listener.sound.duration, text)
    channel = listener.channel_of(Tier("text", [whole]), alone=True)
    alignment = listener.piece(whole, channel, force=force).result
    if isinstance(alignment, TiersError):
        raise alignment
    for tier in alignment:
        tier.channel = channel
    return alignment


def _align_speakers(
    listener: Listener, speakers: list[Tier], transcript: Annotation, force: bool
) -> Alignment:
    """Align every utterance inside its interval."""
    duration = listener.sound.duration
    turns = [stretches(_inside(tier, duration) if force else tier) for tier in speakers]
    if not force:
        _refuse_other_times([turn for own in turns for turn in own], duration)
    pieces = [
        [listener.piece(turn, tier.channel, force=force) for turn in own]
        for tier, own in zip(speakers, turns, strict=True)
    ]
    _refuse_other_words([piece for own in pieces for piece in own], force)
    if not force:
        pieces = [
            [_believed(listener, *each, tier.channel) for each in zip(said, own, strict=True)]
            for tier, said, own in zip(speakers, turns, pieces, strict=True)
        ]
    parts = [_joined(own, listener.aligner.tier_names, duration, force) for own in pieces]
    return _side_by_side(parts, speakers, transcript)


def _believed(listener: Listener, turn: Interval, piece: Piece, channel: int | None) -> Piece:
    """An utterance of an accepted transcript keeps its words, with no confidence if it was refused.

    Alone, a short turn under another's voice is no different from a wrong one.
    """
    if not isinstance(piece.result, MismatchError | SearchError):
        return piece
    forced = listener.piece(turn, channel, force=True)
    if isinstance(forced.result, TiersError):
        return piece
    doubt = Concern(0.0, piece.end - piece.start, " ".join(piece.words), 0.0, POOR_MATCH)
    found = forced.result
    tiers = [tier.with_intervals(map(_unsure, tier)) for tier in found]
    marked = Alignment(tiers, found.duration, guesses=found.guesses, concerns=[doubt])
    return forced._replace(result=marked)


def _unsure(interval: Interval) -> Interval:
    return interval if interval.confidence is None else replace(interval, confidence=0.0)


def _inside(tier: Tier, duration: float) -> Tier:
    """Utterances beyond the recording come to lie at its edge."""
    tier = tier[:]
    tier.starts, tier.ends = tier.starts.clip(0, duration), tier.ends.clip(0, duration)
    return tier


def _refuse_other_times(turns: list[Interval], duration: float) -> None:
    if sum(turn.start >= duration or turn.end <= 0 for turn in turns) > _MOSTLY * len(turns):
        first, last = min(turn.start for turn in turns), max(turn.end for turn in turns)
        raise MismatchError(
            f"the transcript's times run from {first:g} to {last:g} s, and the recording lasts "
            f"{duration:g} s; check that they are seconds from this recording's start"
        )


def _refuse_other_words(pieces: list[Piece], force: bool) -> None:
    failed = [piece for piece in pieces if isinstance(piece.result, TiersError)]
    for piece in failed:
        if isinstance(piece.result, LexiconError):
            raise piece.result
    n_words = sum(len(piece.words) for piece in pieces)
    if not n_words and len(failed) == len(pieces):
        raise FormatError("the transcript has no words")
    if not force and sum(len(piece.words) for piece in failed) > _MOSTLY * n_words:
        raise MismatchError(
            "most utterances of the transcript do not match the recording; check that it is "
            "this one's"
        )


def _joined(pieces: list[Piece], names: list[str], duration: float, force: bool) -> Alignment:
    """One speaker's utterances as tiers that span the recording."""
    intervals: dict[str, list[Interval]] = {}
    concerns: list[Concern] = []
    guesses: dict[str, tuple[str, ...]] = {}
    for start, end, words, result in pieces:
        if isinstance(result, TiersError):
            result = _unaligned(words, end - start, force)
        guesses |= result.guesses
        concerns += [c._replace(start=start + c.start, end=start + c.end) for c in result.concerns]
        for tier in filter(len, result):
            *earlier, last = moved(tier, start)
            intervals.setdefault(tier.name, []).extend([*earlier, replace(last, end=end)])
    kept = [name for name in names if name in intervals or name in ("words", "phones")]
    tiers = [filled(Tier(name, intervals.get(name, ())), duration) for name in kept]
    return Alignment(tiers, duration, guesses=guesses, concerns=concerns)


def _unaligned(words: list[str], duration: float, force: bool) -> Alignment:
    """An utterance that was refused. If forced, its words share its time, with no phones."""
    spread = Tier("words")
    if words and force and duration:
        edges = np.linspace(0, duration, len(words) + 1)
        spread = Tier.from_edges("words", edges, words, np.zeros(len(words)))
    concern = Concern(0.0, duration, " ".join(words), 0.0, POOR_MATCH if spread else NOT_HEARD)
    return Alignment([spread], duration, concerns=[concern] if words else [])


def _side_by_side(
    parts: list[Alignment], speakers: list[Tier], transcript: Annotation
) -> Alignment:
    """Each speaker's tiers in turn. Where there are several, their names say whose they are."""
    named = len(speakers) > 1
    stated = [participant(tier, transcript) for tier in speakers]
    tiers: list[Tier] = []
    used: Counter[str | None] = Counter()
    for part, speaker, who in zip(parts, speakers, stated, strict=True):
        if named and (who is None or stated.count(who) > 1):
            who = speaker.name.strip() or "unnamed"
        used[who] += 1
        who = who if used[who] == 1 else f"{who} ({used[who]})"
        for tier in [*part, *mismatch_tier(part.concerns, part.duration)]:
            tier.channel = speaker.channel
            tiers.append(tier.of_speaker(who, named=named))
    return Alignment(
        tiers,
        parts[0].duration,
        guesses={word: phones for part in parts for word, phones in part.guesses.items()},
        concerns=[concern for part in parts for concern in part.concerns],
    )


def _align_subtitles(
    listener: Listener, transcript: Annotation, wanted: set[str], force: bool
) -> Alignment:
    """Cues tell who speaks and in what order. The words are aligned as one plain transcript."""
    cues = [tier for tier in transcript if tier.labelled()]
    check_wanted(Annotation(cues, transcript.duration), wanted)
    if len(cues) > 1 and listener.has_microphones:
        wide = [tier.with_intervals(stretches(tier, _ROUGHNESS)) for tier in cues]
        for tier in wide:
            tier.channel = listener.channel_of(tier, alone=False)
        if len({tier.channel for tier in wide} - {None}) == len(wide):
            speakers = [tier for tier in wide if not wanted or tier.name in wanted]
            return _align_speakers(listener, speakers, transcript, force)
    turns = in_order(cues)
    whole = _align_text(listener, "\n".join(turn.label for turn, _ in turns), force)
    whole.tiers = [tier for tier in whole if tier.name != "mismatch"]
    parts = [whole] if len(cues) == 1 else _divided(whole, turns, listener.aligner, len(cues))
    kept = [number for number, tier in enumerate(cues) if not wanted or tier.name in wanted]
    speakers = [cues[number].renamed(cues[number].name) for number in kept]
    for tier in speakers:
        tier.channel = whole.tiers[0].channel
    return _side_by_side([parts[number] for number in kept], speakers, transcript)


def _divided(
    whole: Alignment, turns: list[tuple[Interval, int]], aligner: Aligner, n_speakers: int
) -> list[Alignment]:
    """An alignment of everyone's words, cut half-way between one speaker's and the next's."""
    written = [
        (token.text, who, turn.start) for turn, who in turns for token in aligner.tokens(turn.label)
    ]
    words = whole["words"].labelled()
    guide = np.searchsorted([word.start for word in words], [time for *_, time in written])
    pairs = align_labels([text for text, *_ in written], [w.label for w in words], guide=guide)
    heard = [(words[j], written[i][1]) for i, j in pairs.tolist() if min(i, j) >= 0]
    changes = [((a.end + b.start) / 2, new) for (a, old), (b, new) in pairwise(heard) if old != new]
    cuts = np.array([0.0, *(time for time, _ in changes)])
    owners = np.array([heard[0][1] if heard else 0, *(who for _, who in changes)])

    def owner(starts: ArrayLike, ends: ArrayLike) -> NDArray[np.int64]:
        return owners[cuts.searchsorted(np.add(starts, ends) / 2, "right") - 1]

    def share(tier: Tier, speaker: int) -> Tier:
        edges = np.union1d(np.append(tier.starts, whole.duration), cuts)
        own = np.flatnonzero(owner(edges[:-1], edges[1:]) == speaker)
        within = tier.starts.searchsorted(edges[own], "right") - 1
        spans = zip(within.tolist(), edges[own].tolist(), edges[own + 1].tolist(), strict=True)
        pieces = (replace(tier[index], start=start, end=end) for index, start, end in spans)
        return filled(tier.with_intervals(pieces), whole.duration)

    return [
        Alignment(
            [share(tier, speaker) for tier in whole],
            whole.duration,
            guesses=whole.guesses,
            concerns=[each for each in whole.concerns if owner(each.start, each.end) == speaker],
        )
        for speaker in range(n_speakers)
    ]
