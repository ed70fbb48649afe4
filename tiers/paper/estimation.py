"""The E steps of training. Each differs from the others only in the graph that it searches."""

from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from tiers.errors import SearchError
from tiers.paper.element_graph import element_graph
from tiers.paper.finite_state import Grammar
from tiers.paper.forward_backward import forward_backward
from tiers.paper.hmm import STATES, Hmms, HmmStatistics
from tiers.paper.tier import Labelling
from tiers.paper.utterances import Utterance
from tiers.search.graph import Graph
from tiers.util.clock import FRAMES

Frames = NDArray[np.float32]

_BEAMS = (150.0, 600.0, 2400.0)
_EXACT_CELLS = 20_000_000  # frames times states
# Embedded re-estimation lets an element wander this far, which keeps its cost linear.
_WANDER = int(FRAMES.frames(0.25))
_CHAINED = 16  # utterances
_ONE_ELEMENT = Grammar.chain([0])


def widening[Result](
    search: Callable[..., Result], graph: Graph, scores: Frames, **options: object
) -> Result:
    """Search with wider and wider beams until a path survives, and lastly with none."""
    *beams, widest = (*_BEAMS, *[np.inf] * (len(scores) * len(graph.columns) < _EXACT_CELLS))
    for beam in beams:
        try:
            return search(graph, scores, beam=beam, **options)
        except SearchError:
            continue
    return search(graph, scores, beam=widest, **options)


def transcript_counts(
    hmms: Hmms, utterances: list[Utterance], *, scale: float = 1.0
) -> HmmStatistics:
    """Embedded re-estimation from what the utterances may hold, with the scores scaled."""
    searches = (
        (len(frames), grammar, times and times.corridor()) for frames, grammar, times in utterances
    )
    return _embedded(hmms, np.concatenate([each.frames for each in utterances]), searches, scale)


def embedded_counts(hmms: Hmms, frames: Frames, strings: list[Labelling]) -> HmmStatistics:
    """Embedded re-estimation from the order of the elements of utterances that lie end to end."""
    # Several utterances make one search, or threads would mostly wait for the interpreter.
    runs = (list(run) for _, run in groupby(strings, _has_room))
    groups = (run[i : i + _CHAINED] for run in runs for i in range(0, len(run), _CHAINED))
    return _embedded(hmms, frames, map(_chained, groups), 1.0)


def _has_room(string: Labelling) -> bool:
    return bool(STATES * len(string.symbols) <= string.edges[-1])


def _chained(strings: list[Labelling]) -> tuple[int, Grammar, NDArray[np.int32]]:
    """One search through utterances end to end, whose corridor keeps each to its own frames."""
    symbols, lengths = _end_to_end(strings)
    ends = np.cumsum(lengths)
    windows = np.stack((ends - lengths - _WANDER, ends + _WANDER), axis=1)
    edges = np.cumsum([0, *(string.edges[-1] for string in strings)])
    owner = np.repeat(np.arange(len(strings)), [len(string.symbols) for string in strings])
    windows = windows.clip(edges[owner, None], edges[owner + 1, None]).astype(np.int32)
    return edges[-1], Grammar.chain(symbols), np.repeat(windows, STATES, axis=0)


def even_states(segments: Labelling) -> NDArray[np.int64]:
    """A state for each frame, with every segment shared evenly among its element's states."""
    lengths = np.diff(segments.edges)
    position = np.arange(segments.edges[-1]) - np.repeat(segments.edges[:-1], lengths)
    return segments.per_frame() * STATES + position * STATES // np.repeat(lengths, lengths)


def initial_counts(hmms: Hmms, frames: Frames, strings: list[Labelling]) -> HmmStatistics:
    """Isolated initialisation, from `even_states`."""
    symbols, lengths = _end_to_end(strings)
    states = even_states(Labelling(symbols, np.append(0, np.cumsum(lengths))))
    stays = np.bincount(states[1:][states[1:] == states[:-1]], minlength=len(hmms.stay))
    return HmmStatistics(hmms.gaussians.statistics(frames, states), stays.astype(float))


def isolated_counts(hmms: Hmms, frames: Frames, strings: list[Labelling]) -> HmmStatistics:
    """Isolated re-estimation: every segment that is long enough trains its own element."""
    symbols, lengths = _end_to_end(strings)
    symbols = np.where(lengths >= STATES, symbols, -1)
    element_of_frame = np.repeat(symbols, lengths)
    parts = [
        segment_counts(hmms.element(e), frames[element_of_frame == e], lengths[symbols == e])
        for e in range(len(hmms))
    ]
    return HmmStatistics.joined(parts)


def segment_counts(hmm: Hmms, frames: Frames, lengths: NDArray[np.integer]) -> HmmStatistics:
    """The counts of one element's HMM over its segments, which lie end to end."""
    graph = element_graph(_ONE_ELEMENT, hmm.steps)
    occupancy, arcs, _ = forward_backward(graph, hmm.scores(frames), lengths=lengths)
    return HmmStatistics(hmm.gaussians.statistics(frames, occupancy), arcs[graph.offsets[:-1]])


def _end_to_end(strings: list[Labelling]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    lengths = [string.edges[1:] - string.edges[:-1] for string in strings]
    return np.concatenate([string.symbols for string in strings]), np.concatenate(lengths)


def _embedded(
    hmms: Hmms,
    frames: Frames,
    searches: Iterable[tuple[int, Grammar, NDArray[np.int32] | None]],
    scale: float,
) -> HmmStatistics:
    # Each utterance's scores give way to its occupancy, which halves the memory.
    table, stays = hmms.scores(frames), np.zeros(len(hmms.stay))
    table *= scale
    start = 0
    for length, grammar, corridor in searches:
        rows = table[start : start + length]
        start += length
        graph = element_graph(grammar, hmms.steps)
        try:
            rows[:], arcs, _ = widening(forward_backward, graph, rows, corridor=corridor)
        except SearchError:  # fewer frames than states: the other stages still use the utterance
            rows[:] = 0
            continue
        stays += np.bincount(graph.columns[:, 0], arcs[graph.offsets[:-1]], len(stays))
    return HmmStatistics(hmms.gaussians.statistics(frames, table), stays)
