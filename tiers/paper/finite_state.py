"""Finite-state grammars of numbered symbols: labels, or the elements of a tier."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The node that every path leaves first and enters last. As an index it is the last of an array.
EDGE = -1


class Grammar(NamedTuple):
    """A network whose nodes are symbols."""

    symbols: NDArray[np.int32]  # (nodes,)
    arcs: NDArray[np.int32]  # (arcs, 2): from, to; either may be EDGE

    @classmethod
    def of(cls, symbols: Iterable[int], arcs: Iterable[tuple[int, int]]) -> Grammar:
        return cls(np.fromiter(symbols, np.int32), np.array(list(arcs), np.int32).reshape(-1, 2))

    @classmethod
    def chain(cls, symbols: Sequence[int] | NDArray[np.integer]) -> Grammar:
        """One string and no other."""
        nodes = np.arange(len(symbols) + 1, dtype=np.int32)
        arcs = np.stack((nodes - 1, nodes), axis=1)
        arcs[-1, 1] = EDGE
        return cls(np.asarray(symbols, np.int32), arcs)

    @classmethod
    def of_pairs(cls, pairs: NDArray[np.integer]) -> Grammar:
        """Every string made of the given (symbol, next symbol) pairs. A symbol has one node."""
        symbols, nodes = np.unique(np.unique(pairs, axis=0), return_inverse=True)
        return cls(symbols[1:].astype(np.int32), (nodes.reshape(-1, 2) - 1).astype(np.int32))

    @property
    def pairs(self) -> NDArray[np.int32]:
        """The two symbols of each arc."""
        return np.append(self.symbols, np.int32(EDGE))[self.arcs]

    @property
    def is_pairwise(self) -> bool:
        return len(np.unique(self.symbols)) == len(self.symbols)

    def looped(self) -> Grammar:
        """A looser grammar, of pairs, in which any string may follow any other."""
        pairs = self.pairs
        firsts, lasts = pairs[pairs[:, 0] == EDGE, 1], pairs[pairs[:, 1] == EDGE, 0]
        joins = np.stack(np.meshgrid(lasts, firsts), axis=-1).reshape(-1, 2)
        return Grammar.of_pairs(np.concatenate((pairs, joins[joins[:, 0] != joins[:, 1]])))

    def successors(self) -> list[list[int]]:
        """The nodes after each node, and lastly those after EDGE."""
        following: list[list[int]] = [[] for _ in range(len(self.symbols) + 1)]
        for source, target in self.arcs.tolist():
            following[source].append(target)
        return following

    def accepts(self, strings: Iterable[Sequence[int]]) -> bool:
        """Whether every one of the strings is legal."""
        following, symbols = self.successors(), [*self.symbols.tolist(), EDGE]
        for string in strings:
            nodes = {EDGE}
            for symbol in (*string, EDGE):
                nodes = {n for node in nodes for n in following[node] if symbols[n] == symbol}
            if not nodes:
                return False
        return True

    def without_repeats(self) -> Grammar:
        """A minimal deterministic grammar of the same strings, each run of a symbol made one."""
        following, symbols = self.successors(), [*self.symbols.tolist(), EDGE]

        def with_repeats(nodes: set[int]) -> frozenset[int]:
            waiting = list(nodes)
            while waiting:
                node = waiting.pop()
                repeats = {n for n in following[node] if symbols[n] == symbols[node]} - nodes
                nodes |= repeats
                waiting += repeats
            return frozenset(nodes)

        subsets = [frozenset([EDGE])]
        numbers = {subsets[0]: 0}
        steps: list[list[int]] = []
        for subset in subsets:  # grows as it is read
            reached = defaultdict(set)
            for node in subset:
                for target in following[node]:
                    if symbols[target] != symbols[node]:
                        reached[symbols[target]].add(target)
            steps.append([])
            for symbol in sorted(reached):
                target_set = with_repeats(reached[symbol])
                if numbers.setdefault(target_set, len(subsets)) == len(subsets):
                    subsets.append(target_set)
                steps[-1].append(numbers[target_set])
        return _merged([symbols[min(subset)] for subset in subsets], steps)


def _merged(symbols: list[int], steps: list[list[int]]) -> Grammar:
    """Merge the nodes that have the same symbol and the same future. Node 0 is the edge."""
    classes, count = symbols, 0
    while count < (count := len(set(classes))):
        numbers: dict[tuple[int, ...], int] = {}
        classes = [
            numbers.setdefault((classes[node], *(classes[n] for n in targets)), len(numbers))
            for node, targets in enumerate(steps)
        ]
    arcs = {(classes[node] - 1, classes[n] - 1) for node, row in enumerate(steps) for n in row}
    return Grammar.of(list(dict(zip(classes, symbols, strict=True)).values())[1:], sorted(arcs))


class GrammarBuilder:
    """Grows a grammar string by string."""

    def __init__(self) -> None:
        self.symbols: list[int] = []
        self.arcs: list[tuple[int, int]] = []

    def add(self, strings: Iterable[Sequence[int]], after: Sequence[int]) -> list[int]:
        """Let any of the strings follow any of the nodes; return the nodes where they end."""
        ends: list[int] = []
        for string in strings:
            previous = after
            for symbol in string:
                self.arcs += [(node, len(self.symbols)) for node in previous]
                previous = [len(self.symbols)]
                self.symbols.append(symbol)
            ends += previous
        return ends

    def ending_at(self, nodes: Iterable[int]) -> Grammar:
        return Grammar.of(self.symbols, self.arcs + [(node, EDGE) for node in nodes])


def count_pairs(strings: Iterable[NDArray[np.integer]], n_symbols: int) -> NDArray[np.int64]:
    """How often each symbol follows each; the last row and column are for EDGE."""
    counts = np.zeros((n_symbols + 1, n_symbols + 1), np.int64)
    text = np.concatenate([[EDGE], *(part for string in strings for part in (string, [EDGE]))])
    np.add.at(counts, (text[:-1], text[1:]), 1)
    return counts
