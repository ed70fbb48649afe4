"""What in an alignment deserves a look."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Decoder
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.alignment.result import (
    DOUBTFUL,
    MISMATCHED,
    NOT_HEARD,
    NOT_TRANSCRIBED,
    POOR_MATCH,
    Concern,
)
from tiers.alignment.segments import Segments
from tiers.search.joint import run_edges

_PLAIN = 0.75  # the probability of the other phone
_USUAL_VARIANT = -4.0  # log odds: what one token in fifty does is speech, and no mistake


def concerns(
    segments: Segments,
    confidences: NDArray[np.float64],
    decoder: Decoder,
    found: TieredHypothesis,
) -> list[Concern]:
    """Doubtful words and phones, and garbage with whatever words it passed over."""
    tokens, words, times = segments.tokens, segments.words, segments.times.tolist()
    garbage = np.append(found.untranscribed, False)[segments.heard]
    doubts = _other_phones(segments, decoder, found)
    by_word = np.nan_to_num(confidences).tolist()
    accounted = 0  # for the words before this one
    runs = run_edges(words).tolist()
    for first, stop in pairwise(runs):
        if (word := int(words[first])) >= 0:
            accounted, sure = word + 1, by_word[word]
            if sure < DOUBTFUL and not tokens[word].noise:
                doubts.append(
                    Concern(times[first], times[stop], tokens[word].text, sure, POOR_MATCH)
                )
            continue
        rows = first + np.flatnonzero(garbage[first:stop])
        missing = tokens[accounted : words[stop] if stop < len(words) else len(tokens)]
        text = " ".join(token.text for token in missing if not token.noise)
        if len(rows) or text:
            start, end = (rows[0], rows[-1] + 1) if len(rows) else (first, stop)
            reason = NOT_HEARD if text else NOT_TRANSCRIBED
            doubts.append(Concern(times[start], times[end], text, 0.0, reason))
    return doubts


def _other_phones(segments: Segments, decoder: Decoder, found: TieredHypothesis) -> list[Concern]:
    """Phones that are plainly not the dictionary's, in a way that speakers seldom differ."""
    if decoder.variant_odds is None:
        return []
    said = found.sums(found.said_posteriors) / found.lengths
    rare = decoder.variant_odds[found.expected, found.phones] < _USUAL_VARIANT
    plain = np.append((found.phones != found.expected) & rare & (said > _PLAIN), False)
    doubts, (symbols, keys) = [], segments.symbols
    for row in np.flatnonzero(plain[segments.heard]).tolist():
        heard, word = segments.heard[row], segments.tokens[segments.words[row]].text
        reason = (
            f"{symbols[keys[row]]} sounds like [{decoder.inventory.phones[found.phones[heard]]}]"
        )
        start, end = segments.times[row : row + 2].tolist()
        # One phone makes its word doubtful, but never a mismatch.
        sure = max(1 - float(said[heard]), MISMATCHED)
        doubts.append(Concern(start, end, word, sure, reason))
    return doubts
