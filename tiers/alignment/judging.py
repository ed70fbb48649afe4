"""Does the transcript fit the sound? Confidence, marked stretches, and refusal."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.describing import means
from tiers.alignment.result import Concern
from tiers.annotation import Interval, Tier
from tiers.engine import Reading
from tiers.errors import MismatchError
from tiers.phonetics.transcript import Token
from tiers.search.joint import run_edges
from tiers.search.lattice import BETWEEN_WORDS, Choices
from tiers.search.topology import GAP_PHONE

DOUBTFUL, MISMATCHED = 0.5, 0.1  # a word's confidence below which it is listed, and marked
NOT_TRANSCRIBED = "sound that the transcript lacks"
NOT_HEARD = "not found in the recording"
POOR_MATCH = "does not sound like this"


class Judgement(NamedTuple):
    phones: NDArray[np.float64]  # confidence, for each phone of the reading
    words: NDArray[np.float64]  # for each token: 0 if it was not found, NaN for a noise


def judge(reading: Reading, transcript: Sequence[Choices]) -> Judgement:
    edges = reading.edges
    phones = means(reading.posteriors[:, 0], edges)
    spoken = reading.origin[:, 1] >= 0
    owner = reading.origin[spoken, 0]
    counts = np.bincount(owner, minlength=len(transcript))
    words = np.bincount(owner, phones[spoken], len(transcript)) / np.maximum(counts, 1)
    words[[not word for word in transcript]] = np.nan
    return Judgement(phones, words)


def refuse_another_recordings(judgement: Judgement) -> None:
    if np.isfinite(judgement.words).any() and np.nanmean(judgement.words) < 0.15:
        raise MismatchError(
            "the transcript does not match the recording; check that it is this one's, and "
            "that the model and lexicon suit the language"
        )


def concerns(
    reading: Reading, tokens: Sequence[Token], judgement: Judgement, times: NDArray[np.float64]
) -> list[Concern]:
    """Doubtful words, and the gaps with whatever words they passed over. `times`: phones' edges."""
    word, pronunciation = reading.origin[:, 0], reading.origin[:, 1]
    in_word = pronunciation != BETWEEN_WORDS
    runs = run_edges(np.where(in_word, word, -1)).tolist()
    found = []
    heard = 0  # the words before this one are accounted for
    for first, stop in pairwise(runs):
        if in_word[first]:
            number = int(word[first])
            heard, confidence = number + 1, float(judgement.words[number])
            if confidence < DOUBTFUL:
                span = float(times[first]), float(times[stop])
                found.append(Concern(*span, tokens[number].text, confidence, POOR_MATCH))
            continue
        gaps = first + np.flatnonzero(reading.phones[first:stop] == GAP_PHONE)
        missing = tokens[heard : word[stop] if stop < len(word) else len(tokens)]
        text = " ".join(token.text for token in missing if not token.noise)
        if len(gaps) or text:
            start, end = (gaps[0], gaps[-1] + 1) if len(gaps) else (first, stop)
            reason = NOT_HEARD if text else NOT_TRANSCRIBED
            found.append(Concern(float(times[start]), float(times[end]), text, 0.0, reason))
    return found


def mismatch_tier(found: Sequence[Concern], duration: float) -> list[Tier]:
    """The worst concerns as a tier, if there are any."""
    marked = [
        Interval(c.start, c.end, f"{c.reason}: {c.label}" if c.label else c.reason)
        for c in sorted(found)
        if c.confidence < MISMATCHED
    ]
    return [filled(Tier("mismatch", marked), duration)] if marked else []


def filled(tier: Tier, duration: float) -> Tier:
    """The tier from 0 to `duration`, with empty labels where it had nothing."""
    intervals, reached = [], 0.0
    for interval in [*tier, Interval(duration, duration, "")]:
        for piece in (Interval(reached, interval.start, ""), interval):
            if piece.end <= reached:
                continue
            if intervals and not piece.label and not intervals[-1].label:
                reached = intervals.pop().start
            intervals.append(Interval(reached, piece.end, piece.label, piece.confidence))
            reached = piece.end
    return Tier(tier.name, intervals)
