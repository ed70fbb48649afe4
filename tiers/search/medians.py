"""Where each boundary most probably lies, over all the timings of one string of sounds.

The best path is only the likeliest of many. Where the sound is unclear it also squeezes some
phones and stretches others, as its states know nothing of how long a phone lasts. This is the
forward-backward algorithm for a semi-Markov model, in which a whole segment is one step.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.util.jit import kernel

REACH = 15  # frames by which a boundary may move
_WIDTH = 2 * REACH + 1
_LARGEST_LOG = 8.0  # on one frame, so that no product overflows


class Chain(NamedTuple):
    """Segments in a row. Each passes through a head, a centre and a tail."""

    edges: NDArray[np.int64]  # (n + 1,) on the best path
    pdfs: NDArray[np.int32]  # (n, 3, streams)
    skips: NDArray[np.float64]  # (n, 2): the weight of giving the head, or the tail, no frame
    length_weights: NDArray[np.float32]  # of each of `lengths_within_reach`


def lengths_within_reach(edges: NDArray[np.int64]) -> NDArray[np.int64]:
    """(n, lengths) that each segment could take. Those below 1 are given as 1, and never used."""
    return np.maximum(np.diff(edges)[:, None] + np.arange(-2 * REACH, 2 * REACH + 1), 1)


def median_edges(
    chain: Chain, scores: NDArray[np.float32], best: NDArray[np.float32], scale: float
) -> NDArray[np.float64]:
    """The median of each edge, in fractions of a frame. Neighbours stay a frame apart.

    A timing's weight is the product of the chain's and of exp(`scale` * its scores). `best` is the
    best path's score on each frame, which keeps those products near 1.
    """
    edges, pdfs, skips, length_weights = chain
    n = len(edges) - 1
    shapes = pdfs.shape[:2], skips.shape, length_weights.shape, best.shape, edges[0], edges[-1]
    if shapes != ((n, 3), (n, 2), (n, 4 * REACH + 1), (len(scores),), 0, len(scores)):
        raise ValueError("the chain does not fit the scores")
    return edges + _medians(_segment_weights(*chain, scores, best, scale))


@kernel
def _segment_weights(
    edges: NDArray[np.int64],
    pdfs: NDArray[np.int32],
    skips: NDArray[np.float64],
    length_weights: NDArray[np.float32],
    scores: NDArray[np.float32],
    best: NDArray[np.float32],
    scale: float,
) -> NDArray[np.float64]:
    """(segment, end, start): its best way through, ends and starts counting from -REACH."""
    weights = np.zeros((len(pdfs), _WIDTH, _WIDTH))
    heads, centres, tails = np.empty(_WIDTH), np.empty(_WIDTH), np.empty(_WIDTH)
    heard = np.empty(3)
    for i in range(len(pdfs)):
        heads[:] = centres[:] = tails[:] = 0
        no_head, no_tail = skips[i]
        for t in range(max(edges[i] - REACH, 0), min(edges[i + 1] + REACH, len(scores))):
            for state in range(3):
                total = -best[t]
                for pdf in pdfs[i, state]:
                    total += scores[t, np.uint32(pdf)]
                heard[state] = np.exp(np.float32(min(scale * total, _LARGEST_LOG)))
            head, centre, tail = heard
            for start in range(_WIDTH):
                tails[start] = max(tails[start], centres[start]) * tail
                centres[start] = max(centres[start], heads[start]) * centre
                heads[start] *= head
            fresh, end = t - edges[i] + REACH, t + 1 - edges[i + 1] + REACH
            if fresh < _WIDTH:
                heads[fresh], centres[fresh] = head, no_head * centre
            if end >= 0:
                row, lasting = weights[i, end], length_weights[i, end : end + _WIDTH]
                for start in range(_WIDTH):
                    through = max(tails[start], no_tail * centres[start])
                    row[start] = through * lasting[_WIDTH - 1 - start]
    return weights


@kernel
def _medians(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    n = len(weights)
    forward, backward = np.zeros((n + 1, _WIDTH)), np.zeros((n + 1, _WIDTH))
    forward[0, REACH] = backward[n, REACH] = 1
    for i in range(n):
        j = n - 1 - i
        for end in range(_WIDTH):
            total, later = 0.0, backward[j + 1, end]
            for start in range(_WIDTH):
                total += forward[i, start] * weights[i, end, start]
            for start in range(_WIDTH):
                backward[j, start] += later * weights[j, end, start]
            forward[i + 1, end] = total
        _normalise(forward[i + 1])
        _normalise(backward[j])
    medians = np.zeros(n + 1)
    for i in range(1, n):
        rest = 0.0
        for at in range(_WIDTH):
            rest += forward[i, at] * backward[i, at] / 2
        for at in range(_WIDTH):
            chance = forward[i, at] * backward[i, at]
            if chance > rest:
                medians[i] = at - REACH - 0.5 + rest / chance
                break
            rest -= chance
    return medians


@kernel
def _normalise(chances: NDArray[np.float64]) -> None:
    total = 0.0
    for at in range(_WIDTH):
        total += chances[at]
    for at in range(_WIDTH):
        chances[at] /= total
