"""The product of a lattice and the tiers, as an ordinary graph for the one Viterbi decoder.

All streams meet in the centre of every unit. At the junction between two units each tier crosses
in its own time, paying for every frame that it spends on the other side from the phones. Which
streams have crossed is a bit mask, so a junction is a ladder of states, one for each mask. Its
first rung is the left unit's tail and its last the right unit's head; a unit that lacks that state
lends its centre.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.search.graph import Graph
from tiers.search.lattice import Lattice
from tiers.search.topology import CENTRE, GARBAGE_PHONE, LEADS, TRAILS, Topology
from tiers.util.jit import kernel

# The unit being left, the unit being entered (CENTRE away from a junction), and a bit for each
# stream that has crossed.
STEP = np.dtype([("left", "i2"), ("right", "i2"), ("crossed", "i2")])
Steps = NDArray[np.void]

_JUNCTION = np.dtype(
    [
        *((name, "i4") for name in ("left_node", "right_node", "left", "right")),
        *((name, "i4") for name in ("left_centre", "right_centre", "first_rung", "n_rungs")),
        ("free", "i4"),  # a bit for the phones, and for each tier that crosses in its own time
        ("weight", "f4"),
    ]
)


class States(NamedTuple):
    steps: Steps
    left_node: NDArray[np.int32]
    right_node: NDArray[np.int32]
    pdfs: NDArray[np.int32]  # (states, streams)
    lag_cost: NDArray[np.float32]  # a frame

    def nodes(self, states: NDArray[np.integer] | slice) -> NDArray[np.int32]:
        """The lattice nodes that the phones' stream is in."""
        crossed = self.steps["crossed"][states] & 1
        return np.where(crossed, self.right_node[states], self.left_node[states])


def expand(
    lattice: Lattice, topology: Topology, *, lags: bool
) -> tuple[Graph, States, NDArray[np.int32]]:
    """The graph, its states, and for each the final node that it stands for."""
    if lattice.phones.max() >= len(topology.first_unit) - 1:
        raise ValueError("the lattice has phones that the topology lacks")
    n_units = np.diff(topology.first_unit)[lattice.phones]
    first_centre = np.append(0, np.cumsum(n_units))
    junctions = _junctions(lattice, topology, first_centre)
    n_rungs = _free_streams(junctions, topology, lags)
    size = first_centre[-1] + n_rungs
    states = States(
        np.empty(size, STEP),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty((size, topology.n_streams), np.int32),
        np.zeros(size, np.float32),
    )
    _add_centres(states, lattice.phones, topology)
    ladders, count = _add_ladders(states, first_centre[-1], junctions, n_rungs, topology)
    states = States(*(column[:count] for column in states))  # type: ignore[arg-type]
    initial, final, endings = _ends(states, junctions, ladders, lattice)
    arcs = _arcs(states, junctions, ladders, topology)
    return Graph.from_arcs(states.pdfs, *arcs, initial, final), states, endings


@kernel
def _junctions(
    lattice: Lattice, topology: Topology, first_centre: NDArray[np.int64]
) -> NDArray[np.void]:
    """Every allowed step from a unit to the next: along the lattice's arcs, then inside phones."""
    phones, sources, first_unit = lattice.phones, lattice.sources, topology.first_unit
    junctions = np.empty(0, _JUNCTION)
    for filling in (False, True):
        count = 0
        for arc in range(len(sources) + len(phones)):
            inside = arc >= len(sources)
            here = arc - len(sources) if inside else sources[arc]
            there = here if inside else lattice.targets[arc]
            for left in range(first_unit[phones[here]], first_unit[phones[here] + 1]):
                for right in range(first_unit[phones[there]], first_unit[phones[there] + 1]):
                    if inside:
                        weight = topology.within[left, right]
                    else:
                        weight = lattice.weights[arc] + topology.across[left, right]
                    if filling and weight > -np.inf:
                        junction = junctions[count]
                        junction.left_node, junction.right_node = here, there
                        junction.left, junction.right, junction.weight = left, right, weight
                        junction.left_centre = first_centre[here] + left - first_unit[phones[here]]
                        offset = right - first_unit[phones[there]]
                        junction.right_centre = first_centre[there] + offset
                    count += weight > -np.inf
        if not filling:
            junctions = np.empty(count, _JUNCTION)
    return junctions


@kernel
def _free_streams(junctions: Any, topology: Topology, lags: bool) -> int:
    """Size each junction's ladder; returns the rungs of them all."""
    pdfs, element, total = topology.pdfs, topology.element, 0
    for junction in junctions:
        left, right = junction.left, junction.right
        junction.free, junction.first_rung, junction.n_rungs = 1, total, 2
        if lags and left != GARBAGE_PHONE and right != GARBAGE_PHONE:
            for k in range(1, pdfs.shape[3]):
                old, new = element[pdfs[left, right, 0, k]], element[pdfs[left, right, 1, k]]
                if old != new and topology.lag_cost[old, new, LEADS] < np.inf:
                    junction.free |= 1 << k
                    junction.n_rungs *= 2
        total += junction.n_rungs
    return total


@kernel
def _add_centres(states: Any, phones: NDArray[np.int32], topology: Topology) -> None:
    state = 0
    for node, phone in enumerate(phones):
        for unit in range(topology.first_unit[phone], topology.first_unit[phone + 1]):
            step = states.steps[state]
            step.left, step.right, step.crossed = unit, CENTRE, 0
            states.left_node[state] = states.right_node[state] = node
            for k in range(topology.pdfs.shape[3]):
                states.pdfs[state, k] = topology.pdfs[unit, CENTRE, 0, k]
            state += 1


@kernel
def _add_ladders(
    states: Any, count: int, junctions: Any, n_rungs: int, topology: Topology
) -> tuple[NDArray[np.int32], int]:
    """The state of every rung, and how many states there now are."""
    pdfs, element, ladders = topology.pdfs, topology.element, np.empty(n_rungs, np.int32)
    everyone = (1 << pdfs.shape[3]) - 1
    for junction in junctions:
        left, right, free, mask = junction.left, junction.right, junction.free, 0
        for rung in range(junction.first_rung, junction.first_rung + junction.n_rungs):
            if mask == 0 and not topology.has_tail[left]:
                ladders[rung] = junction.left_centre
            elif mask == free and not topology.has_head[right]:
                ladders[rung] = junction.right_centre
            else:
                ladders[rung], step = count, states.steps[count]
                step.left, step.right = left, right
                step.crossed = mask | (everyone & ~free) if mask & 1 else mask
                states.left_node[count] = junction.left_node
                states.right_node[count] = junction.right_node
                for k in range(pdfs.shape[3]):
                    side = step.crossed >> k & 1
                    states.pdfs[count, k] = pdfs[left, right, side, k]
                    if side != mask & 1:
                        old, new = (
                            element[pdfs[left, right, 0, k]],
                            element[pdfs[left, right, 1, k]],
                        )
                        lag = LEADS if side else TRAILS
                        states.lag_cost[count] += topology.lag_cost[old, new, lag]
                count += 1
            mask = (mask - free) & free  # the next larger mask of free streams
    return ladders, count


@kernel
def _arcs(
    states: Any, junctions: Any, ladders: NDArray[np.int32], topology: Topology
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]:
    """Sources, targets and weights. In a ladder, a mask leads to every mask that contains it."""
    pdfs, cost, stay, leave = states.pdfs, states.lag_cost, topology.stay, topology.leave
    most = len(pdfs)
    for junction in junctions:
        most += 5 + 3 ** int(np.log2(junction.n_rungs) + 0.5)
    sources, targets = np.empty(most, np.int32), np.empty(most, np.int32)
    weights = np.empty(most, np.float32)

    def add(count: int, source: int, target: int, weight: float) -> int:
        sources[count], targets[count], weights[count] = source, target, weight - cost[target]
        return count + 1

    n = 0
    for state in range(len(pdfs)):
        n = add(n, state, state, stay[pdfs[state, 0]])
    for junction in junctions:
        first, before, after = junction.first_rung, junction.left_centre, junction.right_centre
        tail, head = ladders[first], ladders[first + junction.n_rungs - 1]
        if tail != before:
            n = add(n, before, tail, leave[pdfs[before, 0]])
        if head != after:
            n = add(n, head, after, leave[pdfs[head, 0]])
        for later in range(1, junction.n_rungs):
            for earlier in range(later):
                if earlier & ~later == 0:
                    source = ladders[first + earlier]
                    pdf = pdfs[source, 0]
                    weight = leave[pdf] if later & ~earlier & 1 else stay[pdf]
                    n = add(
                        n, source, ladders[first + later], weight + junction.weight * (not earlier)
                    )
        if topology.hurry > -np.inf:
            for source, target in ((before, head), (tail, after), (before, after)):
                passed = int(source != tail) + int(target != head)
                if passed == int(source == before) + int(target == after):
                    weight = leave[pdfs[source, 0]] + junction.weight + passed * topology.hurry
                    n = add(n, source, target, weight)
    return sources[:n], targets[:n], weights[:n]


@kernel
def _ends(
    states: Any, junctions: Any, ladders: NDArray[np.int32], lattice: Lattice
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int32]]:
    """Initial and final weights. A recording may start or stop right at the edge of its speech."""
    endings = states.left_node.copy()
    initial, final = np.empty(len(endings), np.float32), np.empty(len(endings), np.float32)
    for state, node in enumerate(endings):
        centre = states.steps[state].right == CENTRE
        initial[state] = lattice.initial[node] if centre else -np.inf
        final[state] = lattice.final[node] if centre else -np.inf
    for junction in junctions:
        tail, head = (
            ladders[junction.first_rung],
            ladders[junction.first_rung + junction.n_rungs - 1],
        )
        initial[head] = max(initial[head], lattice.initial[junction.left_node] + junction.weight)
        weight = lattice.final[junction.right_node] + junction.weight
        if weight > final[tail]:
            final[tail], endings[tail] = weight, junction.right_node
    return initial, final, endings
