"""From sound to words: finding words in decoded phones, with no lexicon."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Interval, Tier
from tiers.phonetics.phone_sets import detect_phone_set, is_noise, is_pause
from tiers.segmentation.collocations import CollocationSegmenter
from tiers.segmentation.methods import Segmenter
from tiers.segmentation.scoring import Tally
from tiers.segmentation.utterances import Utterances

TIER_NAME = "word-like"


def find_words(phone_tiers: Sequence[Tier], *, segmenter: Segmenter | None = None) -> list[Tier]:
    """A tier of word-like intervals for each tier of phones, learnt from all of them together.

    Each stretch between pauses is an utterance. A label is the interval's phones.
    """
    stretches = [list(_between_pauses(tier)) for tier in phone_tiers]
    phone_set = detect_phone_set(label for tier in phone_tiers for label in tier.labels)
    corpus = Utterances.from_words(
        (
            [[tier.labels[index].strip() for index in stretch]]
            for tier, own in zip(phone_tiers, stretches, strict=True)
            for stretch in own
        ),
        phone_set,
    )
    found = iter((segmenter or CollocationSegmenter()).fit(corpus).segment(corpus).words())
    results = []
    for tier, own in zip(phone_tiers, stretches, strict=True):
        intervals = []
        for stretch in own:
            first = stretch[0]
            for word in next(found):
                start, end = tier.starts[first], tier.ends[first + len(word) - 1]
                intervals.append(Interval(float(start), float(end), " ".join(word)))
                first += len(word)
        results.append(Tier(TIER_NAME, intervals))
    return results


def _between_pauses(tier: Tier) -> Iterator[NDArray[np.int64]]:
    spoken = np.flatnonzero([not (is_pause(label) or is_noise(label)) for label in tier.labels])
    apart = (np.diff(spoken) > 1) | (tier.starts[spoken[1:]] > tier.ends[spoken[:-1]] + 1e-6)
    return filter(len, np.split(spoken, np.flatnonzero(apart) + 1))


def score_times(
    references: Sequence[Tier], hypotheses: Sequence[Tier], tolerance: float
) -> tuple[Tally, Tally]:
    """Tallies of words and of boundaries, which count within `tolerance` seconds.

    The first start and the last end in a tier are no boundaries.
    """
    counts = np.zeros((2, 3), dtype=int)
    for pair in zip(references, hypotheses, strict=True):
        spans = [np.reshape([(w.start, w.end) for w in tier.labelled()], (-1, 2)) for tier in pair]
        edges = [np.unique(each.round(6))[1:-1, None] for each in spans]
        for row, (true, found) in zip(counts, (spans, edges), strict=True):
            row += _matches(true, found, tolerance), len(found), len(true)
    words, boundaries = (Tally.of(hits, found=found, true=true) for hits, found, true in counts)
    return words, boundaries


def _matches(true: NDArray, found: NDArray, tolerance: float) -> int:
    """How many rows of times can be paired off, in order, each within the tolerance."""
    hits = i = j = 0
    while i < len(true) and j < len(found):
        if np.abs(true[i] - found[j]).max() <= tolerance + 1e-9:
            hits, i, j = hits + 1, i + 1, j + 1
        elif true[i, -1] < found[j, -1]:
            i += 1
        else:
            j += 1
    return hits
