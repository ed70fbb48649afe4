"""A grammar as a graph of states: three for each symbol, with self and next transitions only."""

import numpy as np
from numpy.typing import NDArray

from tiers.paper.finite_state import EDGE, Grammar
from tiers.paper.hmm import STATES
from tiers.search.graph import Graph
from tiers.util.jit import kernel


def element_graph(
    grammar: Grammar, steps: NDArray[np.float32], bigram: NDArray[np.float32] | None = None
) -> Graph:
    """State `s` belongs to node `s // STATES`, and its first arc is its self-loop.

    Symbol `e` reads the score columns from `e * STATES`. `steps` is (columns, 2), the log weights
    of staying and of leaving; `bigram` is as `log_bigram` makes it.
    """
    symbols, arcs = grammar
    if not 0 <= symbols.min() <= symbols.max() < len(steps) // STATES:
        raise ValueError(f"the grammar has symbol {symbols.max()}; steps has {len(steps)} rows")
    if not EDGE <= arcs.min() <= arcs.max() < len(symbols):
        raise ValueError(f"the grammar has an arc to node {arcs.max()}, of {len(symbols)}")
    weights = np.zeros(len(arcs), np.float32) if bigram is None else bigram[*grammar.pairs.T]
    return Graph(*_expand(symbols, arcs, weights, steps))


@kernel
def _expand(
    symbols: NDArray[np.int32],
    arcs: NDArray[np.int32],
    arc_weights: NDArray[np.float32],
    steps: NDArray[np.float32],
) -> tuple[NDArray, NDArray, NDArray, NDArray, NDArray, NDArray]:
    n_states = STATES * len(symbols)
    exits = np.zeros(len(symbols), np.int32)
    for arc in range(len(arcs)):
        if arcs[arc, 0] != EDGE and arcs[arc, 1] != EDGE:
            exits[arcs[arc, 0]] += 1
    columns, offsets = np.empty((n_states, 1), np.int32), np.zeros(n_states + 1, np.int32)
    for s in range(n_states):
        columns[s, 0] = symbols[s // STATES] * STATES + s % STATES
        offsets[s + 1] = offsets[s] + 1 + (exits[s // STATES] if s % STATES == STATES - 1 else 1)
    targets, weights = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    for s in range(n_states):
        targets[offsets[s]], weights[offsets[s]] = s, steps[columns[s, 0], 0]
        if s % STATES < STATES - 1:
            targets[offsets[s] + 1], weights[offsets[s] + 1] = s + 1, steps[columns[s, 0], 1]
    initial, final = np.full(n_states, -np.inf, np.float32), np.full(n_states, -np.inf, np.float32)
    for arc in range(len(arcs)):
        source, target, weight = arcs[arc, 0], arcs[arc, 1], arc_weights[arc]
        last = source * STATES + STATES - 1
        if source == EDGE:
            if target != EDGE:
                initial[target * STATES] = weight
        elif target == EDGE:
            final[last] = weight + steps[columns[last, 0], 1]
        else:
            place = offsets[last] + exits[source]
            exits[source] -= 1
            targets[place], weights[place] = target * STATES, weight + steps[columns[last, 0], 1]
    return columns, offsets, targets, weights, initial, final
