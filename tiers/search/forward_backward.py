"""State and arc posteriors over a sparse graph: the E step of Baum-Welch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.errors import SearchError
from tiers.jit import kernel
from tiers.search.graph import Graph

_ANY_TIME = np.empty((0, 2), np.int32)
# A path e^-20 as likely as another adds nothing to it that float32 results could show.
_NEGLIGIBLE = 20.0
_NO_SHARE = np.exp(-_NEGLIGIBLE)


class Posteriors(NamedTuple):
    """Expected counts over all the paths through a graph."""

    occupancy: NDArray[np.float32]  # (frames, columns): how likely each score is to be used
    arcs: NDArray[np.float64]  # (arcs,): how often each is taken
    score: float  # the log of the sum over paths


def forward_backward(
    graph: Graph,
    scores: ArrayLike,
    *,
    lengths: ArrayLike | None = None,
    beam: float = np.inf,
    corridor: NDArray[np.int32] | None = None,
) -> Posteriors:
    """The posteriors of `graph`, given (frames, columns) log scores.

    With `lengths`, the scores are those of several sequences end to end, each of which passes
    through the graph. `beam` and `corridor` are as for `viterbi`.
    """
    matrix = graph.checked_scores(scores)
    sizes = np.asarray([len(matrix)] if lengths is None else lengths, np.int64)
    if sizes.ndim != 1 or sizes.sum() != len(matrix) or (sizes < 0).any():
        raise ValueError(f"lengths add up to {sizes.sum()}; need the {len(matrix)} frames")
    if corridor is not None and corridor.shape != (len(graph.columns), 2):
        raise ValueError(f"corridor has shape {corridor.shape}; need ({len(graph.columns)}, 2)")
    limits = _ANY_TIME if corridor is None else corridor
    occupancy, arcs = np.zeros_like(matrix), np.zeros(len(graph.targets))
    totals = _sum_paths(*graph, matrix, sizes, float(beam), limits, occupancy, arcs)
    if np.isneginf(totals).any():
        frames = sizes[totals.argmin()]
        raise SearchError(f"the recording is too short: no path fits its {frames} frames")
    return Posteriors(occupancy, arcs, float(totals.sum()))


@kernel
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + np.log1p(np.exp(low - high)) if low > high - _NEGLIGIBLE else high


@kernel
def _sum_paths(
    columns: NDArray[np.int32],
    offsets: NDArray[np.int32],
    targets: NDArray[np.int32],
    weights: NDArray[np.float32],
    initial: NDArray[np.float32],
    final: NDArray[np.float32],
    scores: NDArray[np.float32],
    lengths: NDArray[np.int64],
    beam: float,
    corridor: NDArray[np.int32],
    occupancy: NDArray[np.float32],
    arc_counts: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Only surviving tokens are stored, and the backward pass needs no beta: a token's share is
    the part that it supplied of each successor, times that successor's share."""
    n_states, n_streams = columns.shape
    totals = np.full(len(lengths), -np.inf)
    # A frame's tokens are bounds[t]:bounds[t + 1], with their forward score before and after it.
    bounds = np.zeros(len(scores) + 1, np.int64)
    state = np.empty(4096 + n_states, np.int32)
    before, after = np.empty(len(state)), np.empty(len(state))
    slot = np.full(n_states, -1, np.int64)
    start = 0
    for sequence in range(len(lengths)):
        length = lengths[sequence]
        used = 0
        for t in range(length):
            if used + n_states > len(state):
                state = np.concatenate((state, state))
                before, after = np.concatenate((before, before)), np.concatenate((after, after))
            first = used
            if t == 0:
                for s in range(n_states):
                    if initial[s] > -np.inf:
                        state[used], before[used] = s, initial[s]
                        used += 1
            for i in range(bounds[max(t - 1, 0)], first):
                for arc in range(offsets[state[i]], offsets[state[i] + 1]):
                    s, value = targets[arc], after[i] + weights[arc]
                    if slot[s] < 0:
                        slot[s], state[used], before[used] = used, s, value
                        used += 1
                    else:
                        before[slot[s]] = _log_add(before[slot[s]], value)
            best = -np.inf
            for i in range(first, used):
                s, value = state[i], before[i]
                slot[s] = -1
                for stream in range(n_streams):
                    value += scores[start + t, columns[s, stream]]
                if len(corridor) and not corridor[s, 0] <= t < corridor[s, 1]:
                    value = -np.inf
                after[i] = value
                best = max(best, value)
            kept = first
            for i in range(first, used):
                if after[i] > best - beam:
                    state[kept], before[kept], after[kept] = state[i], before[i], after[i]
                    kept += 1
            bounds[t + 1] = used = kept

        for i in range(bounds[max(length - 1, 0)], used):
            totals[sequence] = _log_add(totals[sequence], after[i] + final[state[i]])
        if totals[sequence] == -np.inf:
            break

        # From here on, `after` of the frames already visited holds their tokens' shares.
        for t in range(length - 1, -1, -1):
            for i in range(bounds[t], bounds[t + 1]):
                s, share = state[i], 0.0
                if t == length - 1:
                    share = np.exp(after[i] + final[s] - totals[sequence])
                for arc in range(offsets[s], offsets[s + 1]):
                    j = slot[targets[arc]]
                    if j >= 0:
                        supplied = after[i] + weights[arc] - before[j]
                        if supplied > -_NEGLIGIBLE:
                            flow = after[j] * np.exp(supplied) if supplied < 0 else after[j]
                            arc_counts[arc] += flow
                            share += flow
                after[i] = share
            for j in range(bounds[t + 1], bounds[min(t + 2, length)]):
                slot[state[j]] = -1
            for i in range(bounds[t], bounds[t + 1]):
                if after[i] > _NO_SHARE:
                    slot[state[i]] = i if t > 0 else -1
                    for stream in range(n_streams):
                        occupancy[start + t, columns[state[i], stream]] += after[i]
        start += length
    return totals
