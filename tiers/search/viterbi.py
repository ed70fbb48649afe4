"""The one Viterbi decoder: token passing over a sparse graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.errors import SearchError
from tiers.jit import kernel
from tiers.search.graph import Graph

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
) -> list[Path]:
    """The best path into each of the `count` best final states, best first."""
    matrix = graph.checked_scores(scores)
    if corridor is not None and corridor.shape != (len(graph.columns), 2):
        raise ValueError(f"corridor has shape {corridor.shape}; need ({len(graph.columns)}, 2)")
    limits = _ANY_TIME if corridor is None else corridor
    ends, totals, trail = _pass_tokens(*graph, matrix, float(beam), limits)
    if not len(ends):
        raise SearchError(f"the recording is too short: no path fits its {len(matrix)} frames")
    best = np.argsort(-totals, kind="stable")[:count]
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
    corridor: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.int32]]:
    n_states, n_streams = columns.shape
    confined = len(corridor) > 0
    # A trail row is (state, frame of entry, previous row): staying in a state records nothing.
    trail = np.empty((4096, 3), np.int32)
    used = 0
    # Candidates for the next frame, and where each state stands among them.
    slot = np.full(n_states, -1, np.int32)
    state = np.empty(n_states + 1, np.int32)
    total = np.empty(n_states + 1, np.float64)
    origin = np.empty(n_states + 1, np.int32)
    # Survivors of the current frame.
    live_state = np.empty(n_states, np.int32)
    live_total = np.empty(n_states, np.float64)
    live_row = np.empty(n_states, np.int32)
    n_live = n_candidates = 0
    for s in range(n_states):
        if initial[s] > -np.inf:
            state[n_candidates], total[n_candidates], origin[n_candidates] = s, initial[s], -1
            n_candidates += 1

    for frame in range(len(scores)):
        best = -np.inf
        for c in range(n_candidates):
            s = state[c]
            slot[s] = -1
            if confined and not corridor[s, 0] <= frame < corridor[s, 1]:
                total[c] = -np.inf
                continue
            value = total[c]
            for stream in range(n_streams):
                value += scores[frame, columns[s, stream]]
            total[c] = value
            best = max(best, value)

        if used + n_candidates > len(trail):
            trail, used = _make_room(trail, used, origin[:n_candidates])
        n_live = 0
        for c in range(n_candidates):
            if total[c] > best - beam:
                row = origin[c]
                if row < 0 or trail[row, 0] != state[c]:
                    trail[used, 0], trail[used, 1], trail[used, 2] = state[c], frame, row
                    row = used
                    used += 1
                live_state[n_live], live_total[n_live], live_row[n_live] = state[c], total[c], row
                n_live += 1

        n_candidates = 0
        for i in range(n_live):
            for arc in range(offsets[live_state[i]], offsets[live_state[i] + 1]):
                s = targets[arc]
                value = live_total[i] + weights[arc]
                c = slot[s]
                if c < 0:
                    slot[s] = c = n_candidates
                    n_candidates += 1
                    state[c], total[c], origin[c] = s, value, live_row[i]
                elif value > total[c]:
                    total[c], origin[c] = value, live_row[i]

    n_ends = 0
    for i in range(n_live):
        if final[live_state[i]] > -np.inf:
            live_row[n_ends] = live_row[i]
            live_total[n_ends] = live_total[i] + final[live_state[i]]
            n_ends += 1
    return live_row[:n_ends], live_total[:n_ends], trail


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
