"""State and arc posteriors over a sparse graph: the E step of Baum-Welch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.errors import SearchError
from tiers.search.graph import Graph
from tiers.util.jit import kernel

_ANY_TIME = np.empty((0, 2), np.int32)
# A path e^-20 as likely as another adds nothing to it that float32 results could show.
_NEGLIGIBLE = 20.0
_NO_SHARE = np.exp(-_NEGLIGIBLE)
# log(1 + e^-gap) as a Taylor polynomial at each knot: within 1e-7, and far quicker than libm.
_KNOTS = 32
_LESSER = 1 / (1 + np.exp(np.arange(_NEGLIGIBLE * _KNOTS + 1) / _KNOTS))
_EXCESS = np.stack((-np.log1p(-_LESSER), -_LESSER, _LESSER * (1 - _LESSER) / 2), axis=1)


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
    high, gap = (a, a - b) if a > b else (b, b - a)
    if not gap < _NEGLIGIBLE:
        return high
    knot = np.uint32(gap * _KNOTS + 0.5)
    step = gap - knot / _KNOTS
    return high + _EXCESS[knot, 0] + step * (_EXCESS[knot, 1] + step * _EXCESS[knot, 2])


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
    """Only the tokens reached are stored, and the backward pass needs no beta: a token's share is
    the part that it supplied of each successor, times that successor's share."""
    n_states, n_streams = columns.shape
    # A frame's tokens are bounds[t]:bounds[t + 1], with their forward score before and after it.
    # Unsigned indices spare the loops numba's test for a negative one.
    bounds = np.zeros(len(scores) + 1, np.uint64)
    states = np.empty(4096 + n_states, np.uint32)
    before, after = np.empty(len(states)), np.empty(len(states))
    totals = np.full(len(lengths), -np.inf)
    # By state, for one frame: the forward score that enters it, and its share of all paths.
    entering, shares = np.full(n_states, -np.inf), np.zeros(n_states)
    sharing = np.empty((2, n_states), np.uint64)  # the tokens with a share, on odd and even frames
    start = 0
    for sequence in range(len(lengths)):
        length, used = lengths[sequence], 0
        for s in range(n_states):
            states[used], entering[s] = s, initial[s]
            used += initial[s] > -np.inf
        for t in range(length):
            bounds[t + 1] = used
            best = -np.inf
            for i in range(bounds[t], bounds[t + 1]):
                state, stream = states[i], 0
                value = before[i] = entering[state]
                entering[state] = -np.inf
                if len(corridor) and not corridor[state, 0] <= t < corridor[state, 1]:
                    value = -np.inf
                while stream < n_streams and value > -np.inf:
                    value += scores[np.uint64(start + t), np.uint32(columns[state, stream])]
                    stream += 1
                after[i] = value
                best = value if value > best else best
            if used + n_states > len(states):
                states = np.concatenate((states, states))
                before, after = np.concatenate((before, before)), np.concatenate((after, after))
            for i in range(bounds[t], bounds[t + 1]):
                state, so_far = states[i], after[i]
                if not so_far > best - beam:
                    after[i] = -np.inf
                elif t == length - 1:
                    totals[sequence] = _log_add(totals[sequence], so_far + final[state])
                else:
                    for arc in range(np.uint32(offsets[state]), np.uint32(offsets[state + 1])):
                        target, value = np.uint32(targets[arc]), so_far + weights[arc]
                        if entering[target] > -np.inf:
                            entering[target] = _log_add(entering[target], value)
                        elif value > -np.inf:
                            states[np.uint64(used)], entering[target] = target, value
                            used += 1
        if totals[sequence] == -np.inf:
            break

        # Going back, `after` of a token already visited holds its share.
        n_later = 0
        for t in range(length - 1, -1, -1):
            n_sharing = 0
            for i in range(bounds[t], bounds[t + 1]):
                state, so_far, share = states[i], after[i], 0.0
                if t == length - 1:
                    share = np.exp(so_far + final[state] - totals[sequence])
                for arc in range(np.uint32(offsets[state]), np.uint32(offsets[state + 1])):
                    target = np.uint32(targets[arc])
                    if shares[target] > 0:
                        supplied = so_far + weights[arc] - entering[target]
                        if supplied > -_NEGLIGIBLE:
                            flow = shares[target] * (
                                np.exp(supplied) if supplied < -_NO_SHARE else 1
                            )
                            arc_counts[arc] += flow
                            share += flow
                if share > _NO_SHARE:
                    after[i], sharing[t & 1, n_sharing] = share, i
                    n_sharing += 1
            for c in range(n_later):
                state = states[sharing[~t & 1, c]]
                entering[state], shares[state] = -np.inf, 0.0
            for c in range(n_sharing):
                i = sharing[t & 1, c]
                state = states[i]
                if t > 0:
                    entering[state], shares[state] = before[i], after[i]
                for stream in range(n_streams):
                    occupancy[np.uint64(start + t), np.uint32(columns[state, stream])] += after[i]
            n_later = n_sharing
        start += length
    return totals
