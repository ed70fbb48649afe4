"""Does the transcript fit the sound? The terms that a model's calibration weighs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.calibration import TranscriptModel, WordModel
from tiers.alignment.first_pass import phone_counts
from tiers.alignment.hypothesis import Hypothesis, TieredHypothesis
from tiers.search.lattice import Pronunciations

_OUTWEIGHED = 20  # times its own weight in words that do not match: a stock phrase, then


def word_terms(found: TieredHypothesis, words: Sequence[Pronunciations]) -> NDArray[np.float64]:
    """(words, terms) in the order of `WordModel`; NaN for a word that has no phones here."""
    spoken, owner = found.spoken, found.words[found.spoken]
    said = np.bincount(owner, minlength=len(words))
    counts = np.maximum(said, phone_counts(words))  # a deleted phone counts, and adds nothing
    frames = found.llr, found.ceiling - found.llr, found.posteriors[:, 0]
    sums = [np.bincount(owner, (found.sums(v) / found.lengths)[spoken], len(words)) for v in frames]
    terms = np.stack((counts + 1, np.ones(len(words)), *sums), axis=1) / (counts[:, None] + 1)
    return np.where(said[:, None] > 0, terms, np.nan)


def word_confidences(
    model: WordModel, found: TieredHypothesis, words: Sequence[Pronunciations]
) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(np.minimum(-word_terms(found, words) @ np.array(model), 50)))


def transcript_terms(
    found: Hypothesis, words: Sequence[Pronunciations], span: range
) -> NDArray[np.float64]:
    """(words, terms) for the words in `span`, in the order of `TranscriptModel`'s weights."""
    size, spoken = len(span) + 1, found.spoken
    owner = (found.words - span.start).clip(0, len(span))
    sums = found.sums(found.llr) * spoken
    llr, phone_llr = (np.bincount(owner, v, size)[:-1] for v in (sums, sums / found.lengths))
    said, wanted = (
        np.bincount(owner, spoken, size)[:-1],
        phone_counts(words[span.start : span.stop]),
    )
    # Talk before the first word or after the last says nothing against the words.
    inner = found.in_word.cumsum() % max(int(found.in_word.sum()), 1) > 0
    entered = found.untranscribed & inner & ~np.roll(found.untranscribed, 1)
    garbage = np.bincount(owner, entered, size)[:-1]
    return np.stack((llr, phone_llr, np.maximum(said, wanted), wanted * (said == 0), garbage), 1)


def best_passage(scores: NDArray[np.float64]) -> float:
    """The largest sum of any run of words' scores."""
    running = np.append(0, np.cumsum(scores))
    return float((running - np.minimum.accumulate(running)).max())


def belongs(
    model: TranscriptModel, found: Hypothesis, words: Sequence[Pronunciations], span: range
) -> bool:
    """Whether the words as a whole are this sound's, or a passage too long to match by luck is."""
    benefit, *weights, passage = model
    scores = transcript_terms(found, words, span) @ np.array(weights)
    total = scores.sum()
    return bool(total + benefit >= 0 or best_passage(scores) > max(passage, -total / _OUTWEIGHED))
