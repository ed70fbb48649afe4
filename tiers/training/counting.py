"""What alignments teach the search: durations, lags, departures and phone sequences."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tiers.search.joint import columns_of, run_edges
from tiers.search.topology import GAP_PHONE, LEADS, PAUSE_PHONE, TRAILS, Topology

_RAREST_DEPARTURE = -5.0
_LEAST_LAG_COST = 0.15


class Counts:
    """Tallies of aligned steps under one topology."""

    def __init__(self, topology: Topology, alignments: Iterable[NDArray[np.int16]]) -> None:
        self._topology = topology
        n_units, n_elements = len(topology.has_head), len(topology.lag_cost)
        self.frames = np.zeros(topology.n_columns + 1)
        self.visits = np.zeros(topology.n_columns + 1)
        self.unit_pairs = np.zeros((n_units, n_units))
        self.changes = np.zeros((n_elements, n_elements))
        self.lagged = np.zeros((n_elements, n_elements, 2))
        for steps in alignments:
            self._add(steps)

    def _add(self, steps: NDArray[np.int16]) -> None:
        topology = self._topology
        columns = columns_of(steps, topology)
        np.add.at(self.frames, columns.ravel(), 1)
        np.add.at(self.visits, columns[run_edges(columns[:, 0])[:-1], 0], 1)
        units = steps[np.arange(len(steps)), steps[:, 2] & 1]
        units = units[run_edges(units)[:-1]]
        np.add.at(self.unit_pairs, (units[:-1], units[1:]), 1)
        for stream in range(1, topology.n_streams):
            elements = topology.element[columns[:, stream]]
            elements = elements[run_edges(elements)[:-1]]
            np.add.at(self.changes, (elements[:-1], elements[1:]), 1)
            apart = steps[(steps[:, 2] >> stream ^ steps[:, 2]) & 1 == 1]
            old, new = topology.element[topology.columns[apart[:, 0], apart[:, 1], :, stream]].T
            np.add.at(self.lagged, (old, new, np.where(apart[:, 2] & 1, TRAILS, LEADS)), 1)

    def log_priors(self) -> NDArray[np.float32]:
        """Each column's share of its stream's frames; a rare column is not allowed to shine."""
        frames = self.frames[:-1]
        return np.log((frames + 3) * self._topology.n_streams / frames.sum() + 1e-4).astype("f4")

    def fitted(self, *, departures: bool = True, scale: float = 1.0) -> Topology:
        """The topology with its durations, lag costs and, if asked, departures re-estimated.

        `scale` is the weight of a tier's evidence, which the tier's own costs must share.
        """
        leaving = np.clip((self.visits + 1) / (self.frames + 2), 0.05, 0.9)
        stay, leave = np.log1p(-leaving).astype("f4"), np.log(leaving).astype("f4")
        stay[-1] = leave[-1] = 0  # a gap's cost is the lattice's business
        # Lags are geometric: a mean of m frames makes each frame cost log(1 + 1/m).
        mean_lag = (self.lagged + 2.0) / (self.changes[..., None] + 5.0)
        lag_cost = (scale * np.maximum(np.log1p(1 / mean_lag), _LEAST_LAG_COST)).astype("f4")
        topology = self._topology._replace(stay=stay, leave=leave, lag_cost=lag_cost)
        if not departures:
            return topology
        # Departures also leave parts out, which all streams see.
        share = np.float32(np.sqrt(scale))
        return topology._replace(**{name: share * w for name, w in self._departures().items()})

    def _departures(self) -> dict[str, NDArray[np.float32]]:
        """Each way through a phone is weighted against the commonest way in that context."""
        topology = self._topology
        inner, outer = np.isfinite(topology.within), np.isfinite(topology.across)
        inside = self.unit_pairs * inner
        between = self.unit_pairs * (outer & ~inner)
        starts, owner = topology.first_unit[:-1], topology.unit_phone

        def relative(counts: NDArray[np.float64]) -> NDArray[np.float64]:
            """(units, contexts) counts as log odds against the same phone's likeliest unit."""
            overall = counts.sum(1, keepdims=True) + 0.5
            smoothed = counts + 3 * overall / np.add.reduceat(overall, starts)[owner]
            return np.log(smoothed / np.maximum.reduceat(smoothed, starts)[owner])

        leaving = relative(np.add.reduceat(between, starts, axis=1))[:, owner]
        entering = relative(np.add.reduceat(between, starts, axis=0).T)[:, owner].T
        # A phone of one part is one choice, seen both on entering and on leaving.
        share = np.where(topology.has_head & topology.has_tail, 0.5, 1.0)
        across = np.maximum(share[:, None] * leaving, _RAREST_DEPARTURE)
        across += np.maximum(share * entering, _RAREST_DEPARTURE)
        across[GAP_PHONE], across[:, GAP_PHONE] = across[PAUSE_PHONE], across[:, PAUSE_PHONE]
        within = np.log((inside + 1) / (inside.max(1, keepdims=True) + 1))
        return {
            "within": np.where(inner, np.maximum(within, _RAREST_DEPARTURE), -np.inf).astype("f4"),
            "across": np.where(outer, across, -np.inf).astype("f4"),
        }

    def bigram(self) -> NDArray[np.float32]:
        """(phones, phones) log probabilities of the next phone, smoothed by Witten and Bell."""
        starts = self._topology.first_unit[:-1]
        between = self.unit_pairs * ~np.isfinite(self._topology.within)
        pairs = np.add.reduceat(np.add.reduceat(between, starts, axis=0), starts, axis=1)
        unigram = (pairs.sum(0) + 0.5) / (pairs.sum() + 0.5 * len(pairs))
        kinds = np.count_nonzero(pairs, axis=1)[:, None] + 1
        return np.log((pairs + kinds * unigram) / (pairs.sum(1)[:, None] + kinds)).astype("f4")
