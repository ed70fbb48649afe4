"""Pairing labels: with times, and with other labels by the cheapest edits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.annotation import Tier
from tiers.util.jit import kernel


class Costs(NamedTuple):
    substitution: int
    gap: int  # an insertion or a deletion


HRESULTS = Costs(10, 7)
LEVENSHTEIN = Costs(1, 1)

# Sequences of up to about 5,000 labels are searched in full, and longer ones in a band.
_MOST_CELLS = 25_000_000
_BAND = 400


def index_at(tier: Tier, times: NDArray[np.float64]) -> NDArray[np.intp]:
    """The interval at each time, or -1 where there is none."""
    index = tier.starts.searchsorted(times, "right") - 1
    return np.where(times < np.append(tier.ends, 0)[index], index, -1)


def align_labels(
    reference: Sequence[str],
    hypothesis: Sequence[str],
    *,
    costs: Costs = HRESULTS,
    guide: ArrayLike | None = None,
) -> NDArray[np.int64]:
    """Rows of (reference index, hypothesis index), with -1 where a label has no partner.

    For long sequences, `guide` gives each reference label's rough place in the hypothesis, in
    rising order; by default they are taken to keep pace.
    """
    rows, columns = len(reference), len(hypothesis)
    numbers: dict[str, int] = {}
    ours, theirs = (
        np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)
        for labels in (reference, hypothesis)
    )
    low, high = np.zeros(rows + 1, np.int64), np.full(rows + 1, columns, np.int64)
    if rows * columns > _MOST_CELLS:
        places = np.linspace(0, columns, rows) if guide is None else np.asarray(guide)
        low[1:] = np.clip(places - _BAND, 0, columns)
        high[:-1] = np.clip(places + _BAND, 0, columns)
    offsets = np.concatenate([[0], np.cumsum(high - low + 1)])
    return _cheapest_edits(ours, theirs, low, high, offsets, *costs)[::-1]


@kernel
def _cheapest_edits(
    reference: NDArray,
    hypothesis: NDArray,
    low: NDArray,
    high: NDArray,
    offsets: NDArray,
    substitution: int,
    gap: int,
) -> NDArray:
    paired, deleted, inserted = 0, 1, 2
    moves = np.zeros(offsets[-1], np.int8)
    above, here = np.zeros(len(hypothesis) + 1, np.int64), np.zeros(len(hypothesis) + 1, np.int64)
    for i in range(len(reference) + 1):
        for j in range(low[i], high[i] + 1):
            best, move = (0 if i == 0 and j == 0 else 2**60), paired
            if i > 0 and low[i - 1] < j <= high[i - 1] + 1:
                best = above[j - 1] + substitution * (reference[i - 1] != hypothesis[j - 1])
            if i > 0 and j <= high[i - 1] and above[j] + gap < best:
                best, move = above[j] + gap, deleted
            if j > low[i] and here[j - 1] + gap < best:
                best, move = here[j - 1] + gap, inserted
            here[j], moves[offsets[i] + j - low[i]] = best, move
        above, here = here, above
    i, j, count = len(reference), len(hypothesis), 0
    pairs = np.full((i + j, 2), -1)
    while i > 0 or j > 0:
        move = moves[offsets[i] + j - low[i]]
        if move != inserted:
            i -= 1
            pairs[count, 0] = i
        if move != deleted:
            j -= 1
            pairs[count, 1] = j
        count += 1
    return pairs[:count]
