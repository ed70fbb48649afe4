"""The sparse graph of emitting states that every search runs on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.util.jit import kernel


class Graph(NamedTuple):
    """States that each take one frame, joined by arcs. All weights are log scores.

    A state's score on a frame is the sum of its `columns` of the score matrix: one column for
    an ordinary HMM, one per tier in a joint search. Self-loops are ordinary arcs.
    """

    columns: NDArray[np.int32]  # (states, streams)
    offsets: NDArray[np.int32]  # the arcs leaving state s are offsets[s]:offsets[s + 1]
    targets: NDArray[np.int32]  # (arcs,)
    weights: NDArray[np.float32]  # (arcs,)
    initial: NDArray[np.float32]  # (states,), -inf where no path starts
    final: NDArray[np.float32]  # (states,), -inf where no path ends

    @classmethod
    def from_arcs(
        cls,
        columns: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike,
        initial: ArrayLike,
        final: ArrayLike,
    ) -> Graph:
        """Build from arcs in any order. `columns` may have one dimension, for one stream."""
        starts = np.ascontiguousarray(initial, np.float32)
        origins = np.ascontiguousarray(sources, np.int32)
        if len(origins) and not 0 <= origins.min() <= origins.max() < len(starts):
            raise ValueError(f"an arc leaves a state that is not among the {len(starts)}")
        offsets, order = _by_source(origins, len(starts))
        return cls(
            np.ascontiguousarray(columns, np.int32).reshape(len(starts), -1),
            offsets,
            np.asarray(targets, np.int32)[order],
            np.asarray(weights, np.float32)[order],
            starts,
            np.ascontiguousarray(final, np.float32),
        )

    def checked_scores(self, scores: ArrayLike) -> NDArray[np.float32]:
        """The (frames, columns) matrix as the kernels need it; they check no bounds."""
        matrix = np.ascontiguousarray(scores, np.float32)
        needed = int(self.columns.max(initial=0)) + 1
        if matrix.ndim != 2 or matrix.shape[1] < needed:
            raise ValueError(f"scores have shape {matrix.shape}; need (frames, {needed} or more)")
        return matrix


@kernel
def _by_source(
    sources: NDArray[np.int32], n_states: int
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """A counting sort: where each state's arcs start, and the arcs in that order."""
    offsets, order = np.zeros(n_states + 2, np.int32), np.empty(len(sources), np.int64)
    for source in sources:
        offsets[source + 2] += 1
    for state in range(n_states):
        offsets[state + 2] += offsets[state + 1]
    for arc, source in enumerate(sources):
        order[offsets[source + 1]] = arc
        offsets[source + 1] += 1
    return offsets[:-1], order
