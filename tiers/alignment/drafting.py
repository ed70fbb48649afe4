"""The first search through a transcript, with the tiers in step and no beam for users to set."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Engine
from tiers.errors import SearchError
from tiers.search.joint import Product, run_edges
from tiers.search.lattice import BETWEEN_WORDS, Choices, Costs, WordLattice, transcript
from tiers.search.topology import GAP_PHONE

COSTS = Costs()
_BEAM, _GAP_BEAM, _WIDE_BEAM, _LONG_GAP_BEAM = 40.0, 80.0, 250.0, 800.0
_SHORT_GAPS = 100  # frames
_MOST_STRAY_WORDS, _SHORT_WORD = 3, 5  # words, phones


class Draft(NamedTuple):
    """The first search's result, in which the tiers keep step."""

    phones: NDArray[np.int32]
    edges: NDArray[np.int64]
    origin: NDArray[np.int32]
    evidence: NDArray[np.float32]  # (frames,)

    @property
    def gains(self) -> NDArray[np.float32]:
        """The evidence for each phone."""
        return np.add.reduceat(self.evidence, self.edges[:-1])

    def frames_of(self, phone: int) -> int:
        return int(np.diff(self.edges)[self.phones == phone].sum())

    def until(self, frame: int) -> Draft:
        kept = int(np.searchsorted(self.edges, frame))
        edges = np.append(self.edges[:kept], frame)
        return Draft(self.phones[:kept], edges, self.origin[:kept], self.evidence[:frame])


def draft_of(
    engine: Engine,
    scores: NDArray[np.float32],
    words: Sequence[Choices],
    *,
    gaps: bool = True,
    open_end: bool = False,
) -> Draft:
    """Search the bare transcript first: a gap can only win where that scores worse than one."""

    def search(with_gaps: bool, beam: float) -> Draft:
        return _search(engine, scores, transcript(words, COSTS, gaps=with_gaps), beam, open_end)

    if not gaps:
        return search(False, _WIDE_BEAM)
    with suppress(SearchError):
        draft = search(False, _BEAM)
        if (
            _deepest_dip(draft.evidence - scores[:, -1] * engine.topology.n_streams)
            < 0.7 * COSTS.gap
        ):
            return draft
    with suppress(SearchError):
        draft = search(True, _GAP_BEAM)
        # During a long gap, lucky matches further on can push the right path out of the beam.
        if draft.frames_of(GAP_PHONE) < _SHORT_GAPS:
            return draft
    return search(True, _LONG_GAP_BEAM)


def draft_anywhere(engine: Engine, scores: NDArray[np.float32], words: Sequence[Choices]) -> Draft:
    """Where some seconds of sound lie in a long text, if they match from near their start."""
    text = transcript(words, COSTS, gaps=True)
    text.lattice.initial[text.lattice.phones == GAP_PHONE] = 0
    return _search(engine, scores, text, _GAP_BEAM, open_end=True)


def _search(
    engine: Engine, scores: NDArray[np.float32], text: WordLattice, beam: float, open_end: bool
) -> Draft:
    lattice, origin = text
    product = Product(lattice, engine.topology, lags=False)
    if open_end:
        product.graph.final[:] = 0
    route = product.routes(scores, beam=beam, retry=beam >= _WIDE_BEAM)[0]
    nodes, edges = route.visits()
    return Draft(lattice.phones[nodes], edges, origin[nodes], engine.evidence(scores, route))


def _deepest_dip(evidence: NDArray[np.float32]) -> float:
    """How much the worst stretch of frames loses to a gap."""
    running = np.append(0, np.cumsum(evidence))
    return float((np.maximum.accumulate(running) - running).max())


def with_stray_words(
    engine: Engine, scores: NDArray[np.float32], draft: Draft, words: Sequence[Choices]
) -> Draft:
    """Put back a few words that were passed over, if their gap is about their length.

    They were most likely said in an unexpected way, and an interval is of more use than none.
    One short word is put back even with no room, as it may have been all but swallowed.
    """
    between = draft.origin[:, 1] == BETWEEN_WORDS
    runs = list(pairwise(run_edges(between).tolist())) if GAP_PHONE in draft.phones else []
    for first, stop in reversed(runs):
        room = np.diff(draft.edges)[first:stop][draft.phones[first:stop] == GAP_PHONE].sum()
        before = int(draft.origin[first - 1, 0]) if first else -1
        after = int(draft.origin[stop, 0]) if stop < len(between) else len(words)
        stray = words[before + 1 : after]
        n_phones = sum(len(choices[0][0]) for choices in stray if choices)
        least = 0 if len(stray) == 1 and n_phones <= _SHORT_WORD else 4 * n_phones
        if (
            not between[first]
            or len(stray) > _MOST_STRAY_WORDS
            or not least < room <= 25 * n_phones
        ):
            continue
        # Search again from the word before to the word after.
        in_word = draft.origin[:, 1] != BETWEEN_WORDS
        neighbours = np.flatnonzero(in_word & np.isin(draft.origin[:, 0], (before, after)))
        head, tail = neighbours.min(initial=first), neighbours.max(initial=stop - 1) + 1
        start, end, word = draft.edges[head], draft.edges[tail], max(before, 0)
        with suppress(SearchError):
            inner = draft_of(engine, scores[start:end], words[word : after + 1], gaps=False)
            origin = inner.origin + np.array([word, 0, 0], np.int32)
            draft = Draft(
                np.concatenate((draft.phones[:head], inner.phones, draft.phones[tail:])),
                np.concatenate((draft.edges[:head], start + inner.edges[:-1], draft.edges[tail:])),
                np.concatenate((draft.origin[:head], origin, draft.origin[tail:])),
                np.concatenate((draft.evidence[:start], inner.evidence, draft.evidence[end:])),
            )
    return draft
