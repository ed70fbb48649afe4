"""Decoding one tier by itself, as the paper does."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Tier
from tiers.paper.annotator import segments_of
from tiers.paper.element_graph import element_graph
from tiers.paper.estimation import Frames, widening
from tiers.paper.finite_state import Grammar
from tiers.paper.hmm import DENSITY_SCALE, Hmms, best_states
from tiers.paper.inventory import SILENT
from tiers.paper.perceptron import Perceptron
from tiers.paper.tier import Labelling
from tiers.search.viterbi import viterbi
from tiers.util.clock import FRAMES

# What a bigram's log probability counts for, against log densities and against distances.
HMM_BIGRAM_WEIGHT = 10.0
MLP_BIGRAM_WEIGHT = 0.1
_PIECE = int(FRAMES.frames(60))
_QUIET_STRETCH = int(FRAMES.frames(0.2))


class TierDecoder:
    """One tier's models, grammar and bigram, compiled into a graph."""

    def __init__(
        self, models: Hmms | Perceptron, grammar: Grammar, bigram: NDArray[np.float32] | None
    ) -> None:
        self._models, self._grammar = models, grammar
        weight = HMM_BIGRAM_WEIGHT if isinstance(models, Hmms) else MLP_BIGRAM_WEIGHT
        self._graph = element_graph(
            grammar, models.steps, None if bigram is None else bigram * weight
        )

    def __call__(self, frames: Frames) -> tuple[Labelling, NDArray[np.float32]]:
        """The best string, and how far each frame by itself supports its element."""
        elements, support = [], []
        for piece in _pieces(frames):
            scores = self._models.scores(piece)
            path = widening(viterbi, self._graph, scores)
            elements.append(segments_of(self._grammar, path.states).per_frame())
            support.append(self._shares(scores)[np.arange(len(piece)), elements[-1]])
        segments = Labelling(np.concatenate(elements), np.arange(len(frames) + 1)).merged()
        return segments, np.concatenate(support)

    def _shares(self, scores: Frames) -> NDArray[np.float32]:
        best = best_states(scores)
        if isinstance(self._models, Perceptron):
            return 1 + best
        shares = np.exp(DENSITY_SCALE * (best - best.max(1, keepdims=True)))
        return np.divide(shares, shares.sum(1, keepdims=True), dtype=np.float32)


def in_silence(segments: Labelling, span: slice, n_frames: int) -> Labelling:
    """The segments of an end-pointed span, with the silence around it."""
    edges = np.concatenate(([0], segments.edges + span.start, [n_frames]))
    return Labelling(np.pad(segments.symbols, 1, constant_values=SILENT), edges).merged()


def as_tier(
    name: str,
    labels: list[str],
    edges: NDArray[np.int64],
    duration: float,
    support: NDArray[np.float32] | None = None,
) -> Tier:
    """Frame edges as times that end with the recording; confidence is the mean support."""
    times = np.append(FRAMES.seconds(edges[:-1]), duration)
    confidences = None if support is None else np.add.reduceat(support, edges[:-1]) / np.diff(edges)
    return Tier.from_edges(name, times, labels, confidences)


def _pieces(frames: Frames) -> Iterator[Frames]:
    """Up to a minute at a time, cut where it is quietest, so that memory stays bounded."""
    cuts = [0]
    while len(frames) - cuts[-1] > _PIECE + _PIECE // 10:
        earliest = cuts[-1] + _PIECE // 2
        energy = frames[earliest : cuts[-1] + _PIECE, -1]
        quietest = np.convolve(energy, np.ones(_QUIET_STRETCH), "valid").argmin()
        cuts.append(earliest + int(quietest) + _QUIET_STRETCH // 2)
    return (frames[start:stop] for start, stop in pairwise([*cuts, len(frames)]))
