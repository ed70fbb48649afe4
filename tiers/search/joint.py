"""The joint search: one path for the phones and one for each tier, their timing tied together."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.errors import SearchError
from tiers.search.lattice import Lattice, Variant, confusion_network
from tiers.search.product import Steps, expand
from tiers.search.topology import PAUSE_PHONE, Topology
from tiers.search.viterbi import best_endings

# How far, in frames, the search with lags may move a phone from where it lay without them.
MAX_SHIFT = 8
_LAG_BEAM = 20.0


class StatePath(NamedTuple):
    """A path through a lattice, frame by frame."""

    nodes: NDArray[np.int32]  # the lattice node that the phones are in
    steps: Steps
    score: float
    last_node: int  # the final node reached, even if it took no time

    def visits(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The nodes in order, and the frame edges between and around them."""
        edges = run_edges(self.nodes)
        return self.nodes[edges[:-1]], edges


def pdfs_of(steps: Steps, topology: Topology) -> NDArray[np.int32]:
    """(frames, streams): the pdfs that steps read."""
    streams = np.arange(topology.n_streams)
    sides = steps["crossed"][:, None] >> streams & 1
    return topology.pdfs[steps["left"][:, None], steps["right"][:, None], sides, streams]


def run_edges(values: NDArray[np.generic]) -> NDArray[np.int64]:
    """The edges between, and around, runs of equal values."""
    return np.concatenate(([0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]))


class Product:
    """A lattice as a graph of states. Without `lags`, all tiers cross each junction together."""

    def __init__(self, lattice: Lattice, topology: Topology, *, lags: bool) -> None:
        self.graph, self.states, self._endings = expand(lattice, topology, lags=lags)

    def paths(
        self,
        scores: NDArray[np.float32],
        count: int = 1,
        *,
        beam: float = np.inf,
        corridor: NDArray[np.int32] | None = None,
        margin: float = np.inf,
        most_tokens: int = 0,
        retry: bool = True,
    ) -> list[StatePath]:
        """The best paths into `count` different final states, best first, within `margin`.

        `corridor`, (states, 2), confines each state to a range of frames. If the beam loses every
        path, the search is repeated with wider ones, unless `retry` is off.
        """
        search = partial(best_endings, self.graph, scores, count, corridor=corridor, margin=margin)
        for wider in (1, 3, np.inf):
            try:
                paths = search(
                    beam=wider * beam, most_tokens=most_tokens * (1 if wider == 1 else 8)
                )
                break
            except SearchError:
                if not retry or wider * beam == np.inf:
                    raise
        steps, endings = self.states.steps, self._endings
        return [
            StatePath(
                self.states.nodes(states), steps.take(states), score, int(endings[states[-1]])
            )
            for states, score in paths
        ]


def timed_path(
    phones: NDArray[np.integer],
    edges: NDArray[np.integer],
    topology: Topology,
    scores: NDArray[np.float32],
    *,
    lags: bool,
    shift: int = MAX_SHIFT,
    variants: Sequence[Variant] = (),
) -> tuple[StatePath, NDArray[np.int32]]:
    """The best path through a phone string whose frame edges are known to within `shift`.

    The path's nodes index `phones`. Also returns the phone said on each frame, which may be one
    of the `variants`.
    """
    opened, closed = int(phones[0] != PAUSE_PHONE), int(phones[-1] != PAUSE_PHONE)
    string = np.concatenate(([PAUSE_PHONE] * opened, phones, [PAUSE_PHONE] * closed))
    moved = [variant._replace(place=variant.place + opened) for variant in variants]
    lattice, places = confusion_network(string, moved)
    places -= opened
    inside = places.clip(0, len(phones) - 1)
    product = Product(lattice, topology, lags=lags)
    left, right, own = (
        product.states.left_node,
        product.states.right_node,
        product.states.nodes(slice(None)),
    )
    if variants:  # A short phone must not turn into its long neighbour, and take its place.
        left = right = own
    corridor = np.stack((edges[inside][left] - shift, edges[inside + 1][right] + shift), axis=1)
    if opened or closed:  # An added pause is only context: its own states are out of bounds.
        added = (places != inside)[own]
        product.graph.initial[added] = product.graph.final[added] = -np.inf
    # A variant pays its cost at once, and earns it back frame by frame.
    beam = _LAG_BEAM + min(max((variant.cost for variant in variants), default=0), _LAG_BEAM / 2)
    path = product.paths(scores, beam=beam, corridor=corridor.astype(np.int32))[0]
    return path._replace(nodes=places[path.nodes]), lattice.phones[path.nodes]
