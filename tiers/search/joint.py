"""The joint search: one path for each tier, their timing tied together.

All tiers meet somewhere inside every unit. At the junction between two units each tier crosses in
its own time, paying for every frame that it spends on the other side from the phones. Which tiers
have crossed is a bit mask, so the product of the tiers' graphs needs extra states only at
junctions, and it is an ordinary graph for the one Viterbi decoder.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.errors import SearchError
from tiers.search.graph import Graph
from tiers.search.lattice import Lattice, chains
from tiers.search.topology import GAP_PHONE, HUB, LEADS, PAUSE_PHONE, TRAILS, Topology
from tiers.search.viterbi import best_endings
from tiers.util.jit import kernel

# How far, in frames, the search with lags may move a phone from where it lay without them.
MAX_SHIFT = 8
_LAG_BEAM = 20.0


class Route(NamedTuple):
    """A path through a lattice, frame by frame."""

    nodes: NDArray[np.int32]  # the lattice node that the phones are in
    # (frames, 3): the unit being left, the unit being entered (HUB away from a junction), and a
    # bit for each stream that has crossed.
    steps: NDArray[np.int16]
    score: float
    last_node: int  # the final node reached, even if it took no time

    def columns(self, topology: Topology) -> NDArray[np.int32]:
        return columns_of(self.steps, topology)

    def visits(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The nodes in order, and the frame edges between and around them."""
        edges = run_edges(self.nodes)
        return self.nodes[edges[:-1]], edges


def columns_of(steps: NDArray[np.int16], topology: Topology) -> NDArray[np.int32]:
    """(frames, streams): the score columns that a route's steps read."""
    streams = np.arange(topology.n_streams)
    return topology.columns[steps[:, :1], steps[:, 1:2], steps[:, 2:] >> streams & 1, streams]


def run_edges(values: NDArray[np.integer]) -> NDArray[np.int64]:
    """The edges between, and around, runs of equal values."""
    return np.concatenate(([0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]))


class Product:
    """A lattice as a graph of states. Without `lags`, all tiers cross each junction together."""

    def __init__(self, lattice: Lattice, topology: Topology, *, lags: bool) -> None:
        if lattice.phones.max() >= len(topology.first_unit) - 1:
            raise ValueError("the lattice has phones that the topology lacks")
        junctions, weights, first_hub = _junctions(
            *lattice[:4], topology.first_unit, topology.within, topology.across
        )
        # For each state: the nodes on either side, its step, and the final node that it stands for.
        self.sides, self.steps, self._endings, *arrays = _expand(
            lattice.phones, lattice.initial, lattice.final, junctions, weights, first_hub,
            topology.first_unit, topology.has_head, topology.has_tail, topology.columns,
            topology.element, topology.stay, topology.leave, topology.lag_cost, lags,
        )  # fmt: skip
        self.graph = Graph.from_arcs(*arrays)

    def routes(
        self,
        scores: NDArray[np.float32],
        count: int = 1,
        *,
        beam: float = np.inf,
        windows: NDArray[np.int64] | None = None,
        margin: float = np.inf,
        most_tokens: int = 0,
        retry: bool = True,
    ) -> list[Route]:
        """The best routes into `count` different final states, best first, within `margin`.

        `windows`, (nodes, 2), confines each node to a range of frames. If the beam loses every
        path, the search is repeated with wider ones, unless `retry` is off.
        """
        corridor = None
        if windows is not None:
            limits = windows[self.sides[:, 0], 0], windows[self.sides[:, 1], 1]
            corridor = np.stack(limits, axis=1).astype(np.int32)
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
        routes = []
        for states, score in paths:
            steps = self.steps[states]
            nodes = self.sides[states, steps[:, 2] & 1]
            routes.append(Route(nodes, steps, score, int(self._endings[states[-1]])))
        return routes


def timed_route(
    phones: NDArray[np.integer],
    edges: NDArray[np.integer],
    topology: Topology,
    scores: NDArray[np.float32],
    *,
    lags: bool,
    shift: int = MAX_SHIFT,
) -> Route:
    """The best route through a phone string whose frame edges are known to within `shift`.

    The route's nodes index `phones`.
    """
    opened, closed = int(phones[0] != PAUSE_PHONE), int(phones[-1] != PAUSE_PHONE)
    string = np.concatenate(([PAUSE_PHONE] * opened, phones, [PAUSE_PHONE] * closed))
    windows = np.stack((edges[:-1] - shift, edges[1:] + shift), axis=1)
    windows = np.concatenate((windows[:opened], windows, windows[len(windows) - closed :]))
    product = Product(chains([string]), topology, lags=lags)
    # An added pause is only context: its own states are out of bounds.
    for added, node in ((opened, 0), (closed, len(string) - 1)):
        if added:
            inside = product.sides[np.arange(len(product.sides)), product.steps[:, 2] & 1] == node
            product.graph.initial[inside] = product.graph.final[inside] = -np.inf
    route = product.routes(scores, beam=_LAG_BEAM, windows=windows)[0]
    return route._replace(nodes=route.nodes - opened)


@kernel
def _junctions(
    phones: NDArray[np.int32],
    sources: NDArray[np.int32],
    targets: NDArray[np.int32],
    arc_weights: NDArray[np.float32],
    first_unit: NDArray[np.int32],
    within: NDArray[np.float32],
    across: NDArray[np.float32],
) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.int32]]:
    """Every allowed step from a unit to the next, as (node, next node, unit, next unit)."""
    first_hub = np.zeros(len(phones) + 1, np.int32)
    for node in range(len(phones)):
        n_units = first_unit[phones[node] + 1] - first_unit[phones[node]]
        first_hub[node + 1] = first_hub[node] + n_units
    junctions = np.empty((0, 4), np.int32)
    weights = np.empty(0, np.float32)
    for filling in (False, True):
        count = 0
        for step in range(len(sources) + len(phones)):
            if step < len(sources):
                here, there, table, base = sources[step], targets[step], across, arc_weights[step]
            else:
                here = there = np.int32(step - len(sources))
                table, base = within, np.float32(0)
            for a in range(first_unit[phones[here]], first_unit[phones[here] + 1]):
                for b in range(first_unit[phones[there]], first_unit[phones[there] + 1]):
                    if table[a, b] > -np.inf:
                        if filling:
                            junctions[count, 0], junctions[count, 1] = here, there
                            junctions[count, 2], junctions[count, 3] = a, b
                            weights[count] = base + table[a, b]
                        count += 1
        if not filling:
            junctions, weights = np.empty((count, 4), np.int32), np.empty(count, np.float32)
    return junctions, weights, first_hub


@kernel
def _expand(
    phones: NDArray[np.int32],
    node_initial: NDArray[np.float32],
    node_final: NDArray[np.float32],
    junctions: NDArray[np.int32],
    junction_weights: NDArray[np.float32],
    first_hub: NDArray[np.int32],
    first_unit: NDArray[np.int32],
    has_head: NDArray[np.bool_],
    has_tail: NDArray[np.bool_],
    table: NDArray[np.int32],
    element: NDArray[np.int32],
    stay: NDArray[np.float32],
    leave: NDArray[np.float32],
    lag_cost: NDArray[np.float32],
    lags: bool,
) -> tuple[NDArray[Any], ...]:
    """States and arcs: a hub for each unit of each node, then for each junction one state a mask.

    Mask 0 is the first unit's tail, and the full mask is the second unit's head; a unit that
    lacks that state lends its hub. Arcs lead from each mask to every mask that contains it.
    """
    n_streams = table.shape[3]
    everyone = (1 << n_streams) - 1
    # The streams that cross in their own time: the phones, and each tier that changes element.
    free = np.ones(len(junctions), np.int32)
    most_states, most_arcs = int(first_hub[-1]), int(first_hub[-1])
    for j in range(len(junctions)):
        a, b = junctions[j, 2], junctions[j, 3]
        masks, mask_pairs = 2, 3
        if lags and a != GAP_PHONE and b != GAP_PHONE:
            for k in range(1, n_streams):
                if element[table[a, b, 0, k]] != element[table[a, b, 1, k]]:
                    free[j] |= 1 << k
                    masks, mask_pairs = masks * 2, mask_pairs * 3
        most_states += masks
        most_arcs += mask_pairs + 2

    sides = np.empty((most_states, 2), np.int32)
    steps = np.empty((most_states, 3), np.int16)
    endings = np.empty(most_states, np.int32)
    columns = np.empty((most_states, n_streams), np.int32)
    initial = np.full(most_states, -np.inf, np.float32)
    final = np.full(most_states, -np.inf, np.float32)
    sources, targets = np.empty(most_arcs, np.int32), np.empty(most_arcs, np.int32)
    weights = np.empty(most_arcs, np.float32)
    n = m = 0  # states and arcs so far
    for node in range(len(phones)):
        for a in range(first_unit[phones[node]], first_unit[phones[node] + 1]):
            sides[n, 0] = sides[n, 1] = endings[n] = node
            steps[n, 0], steps[n, 1], steps[n, 2] = a, HUB, 0
            for k in range(n_streams):
                columns[n, k] = table[a, HUB, 0, k]
            initial[n], final[n] = node_initial[node], node_final[node]
            sources[m], targets[m], weights[m] = n, n, stay[columns[n, 0]]
            n, m = n + 1, m + 1

    state_of = np.empty(everyone + 1, np.int32)
    for j in range(len(junctions)):
        here, there, a, b = junctions[j, 0], junctions[j, 1], junctions[j, 2], junctions[j, 3]
        hub_a = first_hub[here] + a - first_unit[phones[here]]
        hub_b = first_hub[there] + b - first_unit[phones[there]]
        for mask in range(free[j] + 1):
            if mask & ~free[j]:
                continue
            crossed = mask | (everyone & ~free[j]) if mask & 1 else mask
            cost = 0.0
            if mask == 0 and not has_tail[a]:
                state = hub_a
            elif mask == free[j] and not has_head[b]:
                state = hub_b
            else:
                state = n
                n += 1
                sides[state, 0], sides[state, 1] = here, there
                steps[state, 0], steps[state, 1], steps[state, 2] = a, b, crossed
                for k in range(n_streams):
                    side = crossed >> k & 1
                    columns[state, k] = table[a, b, side, k]
                    if side != mask & 1:
                        old, new = element[table[a, b, 0, k]], element[table[a, b, 1, k]]
                        cost += lag_cost[old, new, LEADS if side else TRAILS]
                sources[m], targets[m], weights[m] = state, state, stay[columns[state, 0]] - cost
                m += 1
                if mask == 0:
                    sources[m], targets[m], weights[m] = hub_a, state, leave[columns[hub_a, 0]]
                    m += 1
                elif mask == free[j]:
                    sources[m], targets[m], weights[m] = state, hub_b, leave[columns[state, 0]]
                    m += 1
            state_of[mask] = state
            for earlier in range(mask):
                if earlier & ~mask == 0:
                    column = columns[state_of[earlier], 0]
                    weight = (leave[column] if mask & ~earlier & 1 else stay[column]) - cost
                    if earlier == 0:
                        weight += junction_weights[j]
                    sources[m], targets[m], weights[m] = state_of[earlier], state, weight
                    m += 1
        # A recording may start or stop right at the edge of its speech.
        first, last = state_of[free[j]], state_of[0]
        initial[first] = max(initial[first], node_initial[here] + junction_weights[j])
        if node_final[there] + junction_weights[j] > final[last]:
            final[last], endings[last] = node_final[there] + junction_weights[j], there
    return (
        sides[:n], steps[:n], endings[:n], columns[:n], sources[:m], targets[:m], weights[:m],
        initial[:n], final[:n],
    )  # fmt: skip
