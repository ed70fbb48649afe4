"""What alignments teach the search: durations, lags, variants and phone sequences."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.durations import Durations
from tiers.alignment.decoder import Decoder
from tiers.search.bigram import log_bigram
from tiers.search.joint import pdfs_of, run_edges
from tiers.search.product import Steps
from tiers.search.topology import GARBAGE_PHONE, LEADS, PAUSE_PHONE, TRAILS, Topology
from tiers.training.examples import TrainingRecording

_RAREST_VARIANT = -5.0
_OMISSION_WEIGHT = 0.7
_LAG_COSTS = 0.15, 2.0  # the least and the most for a frame


def recounted(
    decoder: Decoder, recordings: Iterable[TrainingRecording], *, weighted: bool = True
) -> Decoder:
    """The decoder with its costs counted from the recordings' labels; see `Tallies.fitted`."""
    tallies = Tallies.of(decoder.topology, recordings)
    topology = tallies.fitted(decoder.acoustics.stream_weights if weighted else None)
    return replace(
        decoder, topology=topology, bigram=tallies.bigram(), durations=tallies.durations()
    )


class Tallies:
    """Tallies of aligned steps under one topology."""

    def __init__(self, topology: Topology, alignments: Iterable[Steps]) -> None:
        self._topology = topology
        n_units, n_elements = len(topology.has_head), len(topology.lag_cost)
        self.frames = np.zeros(topology.n_pdfs + 1)
        self.visits = np.zeros(topology.n_pdfs + 1)
        self.unit_pairs = np.zeros((n_units, n_units))
        self.changes = np.zeros((n_elements, n_elements))
        self.lagged = np.zeros((n_elements, n_elements, 2))
        self._strings: list[tuple[NDArray[np.int32], NDArray[np.int64]]] = []
        for steps in alignments:
            self._add(steps)

    @classmethod
    def of(cls, topology: Topology, recordings: Iterable[TrainingRecording]) -> Tallies:
        examples = (example for recording in recordings for example in recording.examples)
        return cls(topology, (each.steps for each in examples if each.steps is not None))

    def _add(self, steps: Steps) -> None:
        topology = self._topology
        pdfs = pdfs_of(steps, topology)
        np.add.at(self.frames, pdfs.ravel(), 1)
        np.add.at(self.visits, pdfs[run_edges(pdfs[:, 0])[:-1], 0], 1)
        subphones = topology.element[pdfs[:, 0]]
        edges = run_edges(subphones)
        self._strings.append((subphones[edges[:-1]], np.diff(edges)))
        crossed = steps["crossed"]
        units = np.where(crossed & 1, steps["right"], steps["left"])
        units = units[run_edges(units)[:-1]]
        np.add.at(self.unit_pairs, (units[:-1], units[1:]), 1)
        for stream in range(1, topology.n_streams):
            elements = topology.element[pdfs[:, stream]]
            elements = elements[run_edges(elements)[:-1]]
            np.add.at(self.changes, (elements[:-1], elements[1:]), 1)
            apart = steps[(crossed >> stream ^ crossed) & 1 == 1]
            old, new = topology.element[topology.pdfs[apart["left"], apart["right"], :, stream]].T
            np.add.at(self.lagged, (old, new, np.where(apart["crossed"] & 1, TRAILS, LEADS)), 1)

    def log_priors(self) -> NDArray[np.float32]:
        """Each pdf's share of its stream's frames; a rare pdf is not allowed to shine."""
        frames = self.frames[:-1]
        return np.log((frames + 3) * self._topology.n_streams / frames.sum() + 1e-4).astype("f4")

    def with_self_loops(self) -> Topology:
        """The topology with only its states' chances of lasting another frame re-estimated."""
        leaving = np.clip((self.visits + 1) / (self.frames + 2), 0.05, 0.9)
        stay, leave = np.log1p(-leaving).astype("f4"), np.log(leaving).astype("f4")
        stay[-1] = leave[-1] = 0  # garbage's cost is the lattice's business
        return self._topology._replace(stay=stay, leave=leave)

    def fitted(self, stream_weights: NDArray[np.float32] | None = None) -> Topology:
        """The topology with its self-loops, lag costs and variants re-estimated.

        A tier's own costs take the same share of `stream_weights` as its scores do. Do not
        repeat this often: best paths show fewer lags than there are, so the costs only grow.
        """
        topology = self.with_self_loops()
        weights = np.ones(topology.n_streams) if stream_weights is None else stream_weights
        # Lags are geometric: a mean of m frames makes each frame cost log(1 + 1/m).
        mean_lag = (self.lagged + 2.0) / (self.changes[..., None] + 5.0)
        lag_cost = np.clip(np.log1p(1 / mean_lag), *_LAG_COSTS).astype("f4")
        for stream, first in enumerate(topology.unit_elements[PAUSE_PHONE]):
            lag_cost[first : topology.element[topology.stream_edges[stream + 1]]] *= weights[stream]
        lag_cost[np.isinf(topology.lag_cost)] = np.inf
        within, across = self._variants(weights)
        return topology._replace(lag_cost=lag_cost, within=within, across=across)

    def _variants(self, weights: NDArray[np.floating]) -> list[NDArray[np.float32]]:
        """Each way through a phone is weighted against the commonest way in that context."""
        topology, elements = self._topology, self._topology.unit_elements
        inner, outer = np.isfinite(topology.within), np.isfinite(topology.across)
        between = self.unit_pairs * (outer & ~inner)
        phone, first_units = topology.unit_phone, topology.first_unit[:-1]
        subphone_edges = np.append(topology.dictionary_units, len(elements))
        subphone = np.repeat(np.arange(len(subphone_edges) - 1), np.diff(subphone_edges))
        varying = np.logical_or.reduceat(
            elements != elements[subphone_edges[subphone]], subphone_edges[:-1]
        )
        # A phone of one subphone is one choice, seen both on entering and on leaving.
        share = (varying * weights).max(1)[subphone] / (1 + (topology.has_head & topology.has_tail))

        def substitution(counts: NDArray[np.float64]) -> NDArray[np.float64]:
            return share[:, None] * _log_odds(counts, subphone)

        def edge(counts: NDArray[np.float64]) -> NDArray[np.float64]:
            """From (units, neighbours): which subphone is at a phone's edge, and how it is said."""
            by_phone = np.add.reduceat(counts, first_units, axis=1)
            omission = _log_odds(
                np.add.reduceat(by_phone, subphone_edges[:-1]), phone[subphone_edges[:-1]]
            )
            return (_OMISSION_WEIGHT * omission[subphone] + substitution(by_phone))[:, phone]

        across = edge(between) + edge(between.T).T
        across[GARBAGE_PHONE], across[:, GARBAGE_PHONE] = (
            across[PAUSE_PHONE],
            across[:, PAUSE_PHONE],
        )
        within = substitution((self.unit_pairs * inner).T).T
        steps = (inner, within), (outer, across)
        return [np.where(allowed, weight, -np.inf).astype("f4") for allowed, weight in steps]

    def durations(self) -> Durations:
        return Durations.fit(self._strings, self._topology.element[self._topology.stream_edges[1]])

    def bigram(self) -> NDArray[np.float32]:
        """(phones, phones) log probabilities of the next phone."""
        starts = self._topology.first_unit[:-1]
        between = self.unit_pairs * ~np.isfinite(self._topology.within)
        pairs = np.add.reduceat(np.add.reduceat(between, starts, axis=0), starts, axis=1)
        return log_bigram(pairs)


def _log_odds(counts: NDArray[np.float64], groups: NDArray[np.int64]) -> NDArray[np.float64]:
    """(choices, contexts) counts as log odds against the likeliest choice of the same group."""
    starts = run_edges(groups)[:-1]
    overall = counts.sum(1, keepdims=True) + 0.5
    smoothed = counts + 3 * overall / np.add.reduceat(overall, starts)[groups]
    odds = smoothed / np.maximum.reduceat(smoothed, starts)[groups]
    return np.maximum(np.log(odds), _RAREST_VARIANT)
