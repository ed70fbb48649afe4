"""Following a transcript through a recording of any length, with no beam for users to set."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.engine import PIECE, Engine, Reading
from tiers.errors import SearchError
from tiers.frontend.wideband import MARGIN
from tiers.search.joint import Product
from tiers.search.lattice import BETWEEN_WORDS, Choices, Costs, transcript
from tiers.search.topology import GAP_PHONE, PAUSE_PHONE

COSTS = Costs()
_BEAM, _WIDE_BEAM = 60.0, 250.0
_WORDS_A_PIECE = 220  # more than anyone says in that time
_FURTHEST_LEAP = 4000  # words; about half an hour of text that the recording lacks
_LONGEST_PIECE = 4 * PIECE
_ANCHOR_EVIDENCE = 250.0  # about a second and a half of clearly matching speech
_LOOKAHEAD = 150  # frames at a window's end that the search cannot be sure of


class _Draft(NamedTuple):
    """The first search's result, in which the tiers keep step."""

    phones: NDArray[np.int32]
    edges: NDArray[np.int64]
    origin: NDArray[np.int32]
    evidence: NDArray[np.float32]  # (frames,)


def follow(
    engine: Engine, frames: NDArray[np.float32], words: Sequence[Choices], *, gaps: bool = True
) -> Reading:
    """Align words with frames. With `gaps`, either may have stretches that the other lacks."""
    readings = []
    for scores, first, stop in _pieces(engine, frames, words):
        draft = _draft(engine, scores, words[first:stop], gaps=gaps or stop - first < len(words))
        origin = draft.origin + np.array([first, 0, 0], np.int32)
        readings.append(engine.read(scores, draft.phones, draft.edges, origin))
    return Reading.joined(readings)


def _draft(
    engine: Engine,
    scores: NDArray[np.float32],
    words: Sequence[Choices],
    *,
    gaps: bool = True,
    open_end: bool = False,
) -> _Draft:
    """Search the bare transcript first: a gap can only win where that scores worse than one."""

    def search(with_gaps: bool, beam: float) -> _Draft:
        lattice, origin = transcript(words, COSTS, gaps=with_gaps)
        product = Product(lattice, engine.topology, lags=False)
        if open_end:
            product.graph.final[:] = 0
        route = product.routes(scores, beam=beam, retry=with_gaps or not gaps)[0]
        nodes, edges = route.visits()
        return _Draft(lattice.phones[nodes], edges, origin[nodes], engine.evidence(scores, route))

    if not gaps:
        return search(False, _WIDE_BEAM)
    try:
        draft = search(False, _BEAM)
        if _deepest_dip(draft.evidence) < 0.7 * COSTS.gap:
            return draft
    except SearchError:
        pass
    return search(True, _WIDE_BEAM)


def _deepest_dip(evidence: NDArray[np.float32]) -> float:
    """How much the worst stretch of frames loses."""
    running = np.append(0, np.cumsum(evidence))
    return float((np.maximum.accumulate(running) - running).max())


def _pieces(
    engine: Engine, frames: NDArray[np.float32], words: Sequence[Choices]
) -> Iterator[tuple[NDArray[np.float32], int, int]]:
    """Cut at places where sound and text surely agree; yields scores and a range of words."""
    count = len(frames) - 2 * MARGIN
    start = word = 0
    scores = engine.scores(frames, 0, PIECE)
    while start + len(scores) < count:
        near = words[word : word + _WORDS_A_PIECE * -(-len(scores) // PIECE)]
        draft = _draft(engine, scores, near, open_end=True)
        cut = _last_anchor(draft)
        if cut is None and GAP_PHONE in draft.phones and word + len(near) < len(words):
            far = words[word : word + _FURTHEST_LEAP]
            cut = _last_anchor(_draft(engine, scores, far, open_end=True))
        if cut is None and len(scores) >= _LONGEST_PIECE:
            cut = _any_cut(draft)
        wanted = 2 * len(scores)
        if cut is not None:
            frame, n_words = cut
            yield scores[:frame], word, word + n_words
            start, word, scores = start + frame, word + n_words, scores[frame:]
            wanted = max(PIECE, len(scores) + PIECE // 2)
        scores = np.vstack((scores, engine.scores(frames, start + len(scores), start + wanted)))
    yield scores, word, min(len(words), word + _FURTHEST_LEAP)


def _last_anchor(draft: _Draft) -> tuple[int, int] | None:
    """The latest word boundary, in a pause if possible, that ends a well-matched run of words."""
    gains = np.add.reduceat(draft.evidence, draft.edges[:-1]).tolist()
    words, edges = draft.origin[:, 0].tolist(), draft.edges.tolist()
    in_pause = between_words = None
    run = 0.0
    for i, phone in enumerate(draft.phones.tolist()[:-1]):
        if edges[i + 1] > edges[-1] - _LOOKAHEAD:
            break
        if phone == GAP_PHONE:
            run = 0.0
        elif phone != PAUSE_PHONE:
            run = max(0.0, min(run + gains[i], 1.2 * _ANCHOR_EVIDENCE))
            if run > _ANCHOR_EVIDENCE and words[i + 1] > words[i]:
                between_words = edges[i + 1], words[i + 1]
        elif run > _ANCHOR_EVIDENCE and edges[i + 1] - edges[i] >= 10:
            in_pause = (edges[i] + edges[i + 1]) // 2, words[i]
    # An early pause is no progress, unless nothing else is sure.
    return in_pause if in_pause and in_pause[0] > PIECE // 6 else between_words


def _any_cut(draft: _Draft) -> tuple[int, int]:
    """With nothing sure, trust the best path up to half a piece before its end."""
    frame = int(draft.edges[-1]) - PIECE // 2
    visit = int(np.searchsorted(draft.edges, frame, "right")) - 1
    word, pronunciation, position = draft.origin[visit].tolist()
    if pronunciation != BETWEEN_WORDS and draft.edges[visit - position] > PIECE // 2:
        frame = int(draft.edges[visit - position])
    return frame, word
