"""A trained front end, acoustic model and topology, and what they make of a stretch of sound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.durations import Durations
from tiers.acoustic.hybrid import Hybrid
from tiers.frontend.log_mel import MARGIN
from tiers.search.joint import MAX_SHIFT, Product, Route, columns_of, run_edges, timed_route
from tiers.search.lattice import BETWEEN_WORDS, phone_loop
from tiers.search.topology import GAP_PHONE, PAUSE_PHONE, Inventory, Topology

PIECE = 3000  # frames searched at a time, which bounds the memory of a long recording
_FREE_BEAM = 16.0


class FrontEnd(Protocol):
    def frames(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """Features of 16 kHz samples, with MARGIN extra rows at each end."""


class Reading(NamedTuple):
    """The search's account of some frames: a string of phones, and every tier's path."""

    phones: NDArray[np.int32]  # (n,), pauses and gaps included
    lengths: NDArray[np.int64]  # (n,), in frames
    origin: NDArray[np.int32]  # (n, 3): as in a WordLattice
    steps: NDArray[np.int16]  # (frames, 3): as in a Route
    posteriors: NDArray[np.float32]  # (frames, streams): of the phone, and of each tier's element
    evidence: NDArray[np.float32]  # (frames,): the path's score, 0 being no better than chance

    @property
    def edges(self) -> NDArray[np.int64]:
        return np.append(0, np.cumsum(self.lengths))

    @classmethod
    def joined(cls, readings: Sequence[Reading]) -> Reading:
        return cls(*map(np.concatenate, zip(*readings, strict=True)))


@dataclass(frozen=True, eq=False)
class Engine:
    frontend: FrontEnd
    acoustics: Hybrid
    topology: Topology
    inventory: Inventory
    bigram: NDArray[np.float32]  # (phones, phones) log weights, for decoding with no transcript
    lags: bool = True
    durations: Durations | None = None
    # The shortfall at which a recognized word is as likely to be outside the list as in it.
    doubt: float = 1.0

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def scores(self, frames: NDArray[np.float32], start: int, stop: int) -> NDArray[np.float32]:
        """The scores of some of a recording's frames."""
        return self.acoustics.scores(frames[start : stop + 2 * MARGIN])

    def decode(self, frames: NDArray[np.float32]) -> Reading:
        """The likeliest phones and tiers, with no transcript."""
        readings, start, count = [], 0, len(frames) - 2 * MARGIN
        while start < count:
            scores = self.scores(frames, start, start + PIECE)
            phones, edges = self._free_route(scores).visits()
            kept = len(phones)
            if start + len(scores) < count:
                kept, cut = _last_pause(phones, edges)
                edges, scores = np.append(edges[:kept], cut), scores[:cut]
            origin = np.tile(np.array([0, BETWEEN_WORDS, 0], np.int32), (kept, 1))
            readings.append(self.read(scores, phones[:kept], edges, origin))
            start += len(scores)
        return Reading.joined(readings)

    def read(
        self,
        scores: NDArray[np.float32],
        phones: NDArray[np.int32],
        edges: NDArray[np.int64],
        origin: NDArray[np.int32],
        *,
        shift: int = MAX_SHIFT,
    ) -> Reading:
        """Let the tiers find their own timing around a phone string that a first search chose."""
        route = timed_route(phones, edges, self.topology, scores, lags=self.lags, shift=shift)
        visited, edges = route.visits()
        phones = phones[visited]
        evidence = self.evidence(scores, route)
        for gap in np.flatnonzero(phones == GAP_PHONE):
            inside = slice(edges[gap], edges[gap + 1])
            route.steps[inside] = self._free_route(scores[inside]).steps
        posteriors = self._posteriors(scores, route.steps)
        return Reading(phones, np.diff(edges), origin[visited], route.steps, posteriors, evidence)

    def evidence(self, scores: NDArray[np.float32], route: Route) -> NDArray[np.float32]:
        return np.take_along_axis(scores, route.columns(self.topology), axis=1).sum(1)

    def elements(self, steps: NDArray[np.int16]) -> NDArray[np.int32]:
        """(frames, streams) indices into `inventory.elements`."""
        return self.topology.element[columns_of(steps, self.topology)]

    def _free_route(self, scores: NDArray[np.float32]) -> Route:
        return self._loop.routes(scores, beam=_FREE_BEAM)[0]

    def _posteriors(
        self, scores: NDArray[np.float32], steps: NDArray[np.int16]
    ) -> NDArray[np.float32]:
        spans = self._rivals[columns_of(steps, self.topology)]
        streams = range(len(self.acoustics.stream_weights))
        return np.stack([self.acoustics.posteriors(scores, k, spans[:, k]) for k in streams], 1)

    @cached_property
    def _loop(self) -> Product:
        return Product(phone_loop(self.bigram), self.topology, lags=False)

    @cached_property
    def _rivals(self) -> NDArray[np.int64]:
        """(columns, 2): the range of columns that share a column's element, or its phone."""
        topology = self.topology
        group = np.arange(len(self.inventory.elements) + 1)
        parts = topology.unit_elements[:, 0]
        group[parts] = parts[topology.first_unit[topology.unit_phone]]
        edges = run_edges(group[topology.element])
        return np.repeat(np.stack((edges[:-1], edges[1:]), axis=1), np.diff(edges), axis=0)


def _last_pause(phones: NDArray[np.int32], edges: NDArray[np.int64]) -> tuple[int, int]:
    """Where to end a piece: how many phones to keep, and the frame. A pause is cut in two."""
    middles = (edges[:-1] + edges[1:] + 1) // 2
    for candidates, cuts in ((phones == PAUSE_PHONE, middles), (True, edges[1:])):
        usable = np.flatnonzero(candidates & (cuts > PIECE // 3) & (cuts < PIECE - 100))
        if len(usable):
            return int(usable[-1]) + 1, int(cuts[usable[-1]])
    return len(phones), int(edges[-1])
