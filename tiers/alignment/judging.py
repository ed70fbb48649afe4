"""Does the transcript fit the sound? Confidence, marked stretches, and refusal."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Reading
from tiers.alignment.describing import means
from tiers.alignment.result import DOUBTFUL, NOT_HEARD, NOT_TRANSCRIBED, POOR_MATCH, Concern
from tiers.errors import MismatchError
from tiers.phonetics.transcript import Token
from tiers.search.joint import run_edges
from tiers.search.lattice import BETWEEN_WORDS, Choices
from tiers.search.topology import GAP_PHONE

_SLOPE, _EVEN_EVIDENCE = 1.5, 0.5  # from a word's mean evidence to the log odds that it is right
_MIDDLING = 2.0
_WEAK, _STRONG = 4.0, 11.0  # evidence for each phone of a transcript; good speech gives 25
_BENEFIT_OF_DOUBT = 60.0  # one word in a strange accent is too little to refuse on
_LONG_RUN = 35  # phones with no gap


class Judgement(NamedTuple):
    phones: NDArray[np.float64]  # for each phone of the reading: the mean of its probability
    words: NDArray[np.float64]  # for each token: 0 if it was not found, NaN for a noise
    belongs: bool  # whether the transcript, or a good part of it, is this recording's


def judge(reading: Reading, transcript: Sequence[Choices]) -> Judgement:
    """Evidence is how much better than sound in general a phone explains its frames."""
    edges, spoken = reading.edges, reading.origin[:, 1] >= 0
    evidence, owner = means(reading.evidence, edges), reading.origin[spoken, 0]
    counts = np.bincount(owner, minlength=len(transcript))
    # One more, middling, phone keeps a reduced `the` from looking like a mistake.
    by_word = (np.bincount(owner, evidence[spoken], len(transcript)) + _MIDDLING) / (counts + 1)
    words = (counts > 0) / (1 + np.exp(np.minimum(_SLOPE * (_EVEN_EVIDENCE - by_word), 50)))
    words[[not word for word in transcript]] = np.nan
    wanted = sum(
        count or len(word[0][0]) for count, word in zip(counts, transcript, strict=True) if word
    )
    belongs = not wanted or _belongs(reading, spoken, evidence * reading.lengths * spoken, wanted)
    return Judgement(means(reading.posteriors[:, 0], edges), words, belongs)


def _belongs(
    reading: Reading, spoken: NDArray[np.bool_], evidence: NDArray[np.float64], wanted: int
) -> bool:
    """The search fits some of any transcript to any speech, but in scraps, and poorly."""
    strength = (evidence.sum() + _BENEFIT_OF_DOUBT) / wanted
    gaps = (reading.phones == GAP_PHONE) & (reading.origin[:, 1] == BETWEEN_WORDS)
    if strength > (_STRONG if gaps.any() else _WEAK):
        return True
    run = np.cumsum(gaps)
    phones, support = np.bincount(run, spoken), np.bincount(run, evidence)
    sure = phones[(phones >= _LONG_RUN) & (support > _STRONG * phones)].sum()
    # In poor audio all evidence is weak, but the transcript still holds together.
    whole = phones[phones >= _LONG_RUN].sum() > 0.8 * wanted and strength > _WEAK
    return bool(sure > 0.1 * wanted or whole)


def refuse_another_recordings(judgement: Judgement) -> None:
    if not judgement.belongs:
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
