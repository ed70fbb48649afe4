"""Transcripts that are TextGrids: utterance intervals, one tier a speaker."""

from __future__ import annotations

from dataclasses import replace

from tiers.alignment.aligner import Aligner
from tiers.alignment.result import NOT_HEARD, Alignment, Concern, filled, mismatch_tier
from tiers.annotation import Annotation, Interval, Tier
from tiers.corpus import speaker_tiers
from tiers.errors import AudioError, FormatError, MismatchError, SearchError, naming
from tiers.frontend.log_mel import RATE
from tiers.io.audio import Audio, AudioSource, load_audio, plot_source


def align_transcript(
    aligner: Aligner,
    audio: AudioSource,
    text: str | Annotation,
    sample_rate: int | None,
    channel: int | None,
) -> Alignment:
    sound = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
    with naming(sound.name):
        if isinstance(text, str):
            alignment = aligner.align(sound, aligner.tokens(text))
        else:
            alignment = align_turns(aligner, sound, text)
    alignment.audio = plot_source(audio, sound)
    return alignment


def align_turns(aligner: Aligner, audio: Audio, transcript: Annotation) -> Alignment:
    """Align every utterance inside its interval. The user's own tiers come last, as they were."""
    speakers = speaker_tiers(transcript)
    names = aligner.tier_names
    tiers: list[Tier] = []
    concerns: list[Concern] = []
    guesses: dict[str, tuple[str, ...]] = {}
    n_words = n_refused = 0
    for speaker in speakers:
        intervals: dict[str, list[Interval]] = {name: [] for name in names}
        found: list[Concern] = []
        for turn in speaker.labelled():
            if not (tokens := aligner.tokens(turn.label)):
                continue
            start, end = max(turn.start, 0.0), min(turn.end, audio.duration)
            samples = audio.samples[round(start * audio.rate) : round(end * audio.rate)]
            n_words += len(tokens)
            try:
                piece = aligner.align(Audio(samples, audio.rate, end - start), tokens)
            except (AudioError, MismatchError, SearchError):
                n_refused += len(tokens)
                found.append(Concern(min(start, end), end, turn.label, 0.0, NOT_HEARD))
                continue
            guesses |= piece.guesses
            found += [c._replace(start=start + c.start, end=start + c.end) for c in piece.concerns]
            for name in names:
                moved = [replace(i, start=start + i.start, end=start + i.end) for i in piece[name]]
                intervals[name] += [*moved[:-1], replace(moved[-1], end=end)]
        own = [filled(Tier(name, intervals[name]), audio.duration) for name in names]
        own += mismatch_tier(found, audio.duration)
        named = len(speakers) > 1
        who = speaker.speaker or (speaker.name if named else None)
        tiers += [tier.of_speaker(who, named=named) for tier in own]
        concerns += found
    if not n_words:
        raise FormatError("the transcript has no words")
    if n_refused > 0.7 * n_words:
        raise MismatchError(
            "most utterances of the transcript do not match the recording; check that it is "
            "this one's"
        )
    taken = {tier.name for tier in tiers}
    tiers += [t.renamed(f"{t.name} (original)") if t.name in taken else t for t in transcript]
    return Alignment(tiers, audio.duration, guesses=guesses, concerns=concerns)
