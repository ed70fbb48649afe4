"""The one Viterbi decoder: token passing over a sparse graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.errors import SearchError
from tiers.search.graph import Graph
from tiers.util.jit import kernel

_BINS = 64
_ANY_TIME = np.empty((0, 2), np.int32)


class Path(NamedTuple):
    """A state for every frame, and the log score of that sequence."""

    states: NDArray[np.int32]
    score: float


def viterbi(
    graph: Graph,
    scores: ArrayLike,
    *,
    beam: float = np.inf,
    corridor: NDArray[np.int32] | None = None,
) -> Path:
    """The best path through `graph`, given (frames, columns) log scores.

    It is exact unless `beam` drops the paths that fall that far behind the best. A (states, 2)
    `corridor` confines each state to the frames from its first number to before its second.
    """
    return best_endings(graph, scores, 1, beam=beam, corridor=corridor)[0]


def best_endings(
    graph: Graph,
    scores: ArrayLike,
    count: int,
    *,
    beam: float = np.inf,
    corridor: NDArray[np.int32] | None = None,
    margin: float = np.inf,
    most_tokens: int = 0,
) -> list[Path]:
    """The best path into each of the `count` best final states, best first.

    Paths that end more than `margin` behind the best are left out. With `most_tokens`, the
    beam narrows on frames where more paths than about that many are inside it.
    """
    matrix = graph.checked_scores(scores)
    if corridor is not None and corridor.shape != (len(graph.columns), 2):
        raise ValueError(f"corridor has shape {corridor.shape}; need ({len(graph.columns)}, 2)")
    limits = _ANY_TIME if corridor is None else corridor
    ends, totals, trail = _pass_tokens(*graph, matrix, float(beam), most_tokens, limits)
    if not len(ends):
        raise SearchError(f"the recording is too short: no path fits its {len(matrix)} frames")
    best = np.argsort(-totals, kind="stable")[:count]
    best = best[totals[best] >= totals[best[0]] - margin]
    return [Path(_trace(trail, ends[i], len(matrix)), float(totals[i])) for i in best]


@kernel
def _pass_tokens(
    columns: NDArray[np.int32],
    offsets: NDArray[np.int32],
    targets: NDArray[np.int32],
    weights: NDArray[np.float32],
    initial: NDArray[np.float32],
    final: NDArray[np.float32],
    scores: NDArray[np.float32],
    beam: float,
    most_tokens: int,
    corridor: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.int32]]:
    n_states, n_streams = columns.shape
    confined = len(corridor) > 0
    # A trail row is (state, frame of entry, previous row): staying in a state records nothing.
    trail = np.empty((4096, 3), np.int32)
    used = 0
    # The best token that has reached each state for the next frame, and a list of those states.
    total = np.full(n_states, -np.inf)
    origin = np.empty(n_states, np.int32)
    reached = np.empty(n_states + 1, np.uint32)
    # The tokens of the current frame.
    live_state = np.empty(n_states, np.uint32)
    live_total = np.empty(n_states, np.float64)
    live_row = np.empty(n_states, np.int32)
    n_live = n_reached = 0
    least = -np.inf
    for s in range(n_states):
        if initial[s] > -np.inf:
            reached[n_reached], total[s], origin[s] = s, initial[s], -1
            n_reached += 1

    # Unsigned indices spare the loops numba's test for a negative one, and counting with
    # booleans spares them branches that cannot be predicted.
    for frame in range(len(scores)):
        best = -np.inf
        for c in range(n_reached):
            state = reached[c]
            value, stream = total[state], 0
            if confined and not corridor[state, 0] <= frame < corridor[state, 1]:
                value = -np.inf
            while stream < n_streams and value > -np.inf:
                value += scores[frame, np.uint32(columns[state, stream])]
                stream += 1
            live_state[c], live_total[c], live_row[c] = state, value, origin[state]
            total[state] = -np.inf
            best = value if value > best else best

        if used + n_reached >= len(trail):
            trail, used = _make_room(trail, used, live_row[:n_reached])
        n_live, n_reached, least = n_reached, 0, best - beam
        if 0 < most_tokens < n_live and beam < np.inf:
            least = best - _narrowed(live_total[:n_live], best, beam, most_tokens)
        for c in range(n_live):
            state, so_far, head = live_state[c], live_total[c], live_row[c]
            if not so_far > least:
                continue
            entered = (frame == 0) | (trail[np.uint32(max(head, 0)), 0] != state)
            row = np.uint32(used)
            trail[row, 0], trail[row, 1], trail[row, 2] = state, frame, head
            head = live_row[c] = np.int32(head + (used - head) * entered)
            used += entered
            for arc in range(np.uint32(offsets[state]), np.uint32(offsets[state + 1])):
                target, value = np.uint32(targets[arc]), so_far + weights[arc]
                rival = total[target]
                if value > rival:
                    reached[np.uint32(n_reached)] = target
                    n_reached += rival == -np.inf
                    origin[target], total[target] = head, value

    n_ends = 0
    for i in range(n_live):
        if live_total[i] > least and final[live_state[i]] > -np.inf:
            live_row[n_ends] = live_row[i]
            live_total[n_ends] = live_total[i] + final[live_state[i]]
            n_ends += 1
    return live_row[:n_ends], live_total[:n_ends], trail


@kernel
def _narrowed(totals: NDArray[np.float64], best: float, beam: float, most: int) -> float:
    """The beam that holds about `most` of the totals, from their histogram."""
    counts = np.zeros(_BINS + 1, np.int32)
    for total in totals:
        behind = (best - total) * (_BINS / beam)
        counts[np.uint32(behind) if behind < _BINS else _BINS] += 1
    for bins in range(1, _BINS):
        most -= counts[bins - 1]
        if most <= 0:
            return beam * bins / _BINS
    return beam


@kernel
def _make_room(
    trail: NDArray[np.int32], used: int, heads: NDArray[np.int32]
) -> tuple[NDArray[np.int32], int]:
    """Drop the rows that no head leads back to, so that memory follows the live paths only."""
    moved = np.full(used, -1, np.int32)
    alive = 0
    for head in heads:
        row = head
        while row >= 0 and moved[row] < 0:
            moved[row] = 0
            alive += 1
            row = trail[row, 2]
    fresh = np.empty((max(len(trail), 8 * (alive + len(heads))), 3), np.int32)
    kept = 0
    for row in range(used):
        if moved[row] == 0:
            fresh[kept, 0], fresh[kept, 1] = trail[row, 0], trail[row, 1]
            fresh[kept, 2] = moved[trail[row, 2]] if trail[row, 2] >= 0 else -1
            moved[row] = kept
            kept += 1
    for i in range(len(heads)):
        if heads[i] >= 0:
            heads[i] = moved[heads[i]]
    return fresh, kept


@kernel
def _trace(trail: NDArray[np.int32], row: int, n_frames: int) -> NDArray[np.int32]:
    states = np.empty(n_frames, np.int32)
    for frame in range(n_frames - 1, -1, -1):
        if frame < trail[row, 1]:
            row = trail[row, 2]
        states[frame] = trail[row, 0]
    return states
