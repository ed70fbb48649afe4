"""What one of the paper's tiers is, and how linear labels and their grammar map down to it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.paper.finite_state import EDGE, Grammar
from tiers.paper.subphones import Label
from tiers.util.clock import FRAMES

JUNCTION_FRAMES = int(FRAMES.frames(0.04))
NO_JUNCTION = -1


class Labelling(NamedTuple):
    """Numbered symbols that cover some frames."""

    symbols: NDArray[np.int32]  # (n,)
    edges: NDArray[np.int64]  # (n + 1,)

    def merged(self) -> Labelling:
        """Without empty segments, and with each run of a symbol made one."""
        kept = np.flatnonzero(np.diff(self.edges) > 0)
        kept = kept[np.diff(self.symbols[kept], prepend=-1) != 0]
        return Labelling(self.symbols[kept], np.append(self.edges[kept], self.edges[-1]))

    def per_frame(self) -> NDArray[np.int32]:
        return np.repeat(self.symbols, np.diff(self.edges))


@dataclass(frozen=True)
class PaperTier:
    """An inventory, with silence first, and the rules that lead to it from linear labels."""

    name: str
    elements: Mapping[str, str]  # each with its meaning
    element_of: Callable[[Label], str]
    # The element of the 40 ms where two labels meet, by their broad classes.
    broad_class: Callable[[Label], str] = str
    junctions: Mapping[tuple[str, str], str] = field(default_factory=dict)
    too_short_to_share: tuple[str, ...] = ()  # a junction lies wholly after these elements


class TierMapping:
    """A tier's rules as tables over an inventory of labels."""

    def __init__(self, tier: PaperTier, labels: Sequence[Label]) -> None:
        self.name = tier.name
        self.elements = list(tier.elements)
        names = [tier.element_of(label) for label in labels]
        self.element = np.array([self.elements.index(name) for name in names], np.int32)
        self.junction = np.full((len(labels), len(labels)), NO_JUNCTION, np.int32)
        classes = np.array([tier.broad_class(label) for label in labels if tier.junctions])
        for (left, right), name in tier.junctions.items():
            self.junction[np.ix_(classes == left, classes == right)] = self.elements.index(name)
        self.lends = ~np.isin(names, tier.too_short_to_share)

    def segments(self, linear: Labelling) -> Labelling:
        """The tier's elements for a linear labelling.

        A label too short for the junctions at both its ends is divided between them; beside a
        single junction it keeps at least a frame.
        """
        labels, edges = linear
        junctions = self.junction[labels[:-1], labels[1:]]
        back = (junctions != NO_JUNCTION) * self.lends[labels[:-1]] * (JUNCTION_FRAMES // 2)
        forth = (junctions != NO_JUNCTION) * (JUNCTION_FRAMES - back)
        head, tail = np.append(0, forth), np.append(back, 0)
        lengths, wanted = np.diff(edges), np.maximum(head + tail, 1)
        room = lengths - ((head == 0) | (tail == 0))
        head = np.minimum(head, room * head // wanted)
        tail = np.minimum(tail, room - head)
        symbols = np.empty(2 * len(labels) - 1, np.int32)
        symbols[::2], symbols[1::2] = self.element[labels], junctions
        inner = np.stack((edges[:-1] + head, edges[1:] - tail), axis=1)
        return Labelling(symbols, inner.ravel()).merged()

    def grammar(self, linear: Grammar) -> Grammar:
        """The grammar of the element strings that a grammar of labels maps down to."""
        symbols = self.element[linear.symbols].tolist()
        arcs = set()
        junction_nodes: dict[tuple[int, int], int] = {}
        entering, leaving = defaultdict(set), defaultdict(set)
        for (source, target), (left, right) in zip(
            linear.arcs.tolist(), linear.pairs.tolist(), strict=True
        ):
            junction = NO_JUNCTION if EDGE in (left, right) else int(self.junction[left, right])
            if junction == NO_JUNCTION:
                arcs.add((source, target))
                continue
            node = junction_nodes.setdefault((junction, target), len(symbols))
            symbols += [junction] * (node == len(symbols))
            arcs |= {(source, node), (node, target)}
            entering[target].add(node)
            if self.lends[left]:
                leaving[source].add(node)
        # Two junctions can take all of the label between them.
        for node, junctions in entering.items():
            arcs.update(product(junctions, leaving[node]))
        mapped = Grammar.of(symbols, sorted(arcs))
        if linear.is_pairwise:
            pairs = mapped.pairs
            return Grammar.of_pairs(pairs[pairs[:, 0] != pairs[:, 1]])
        return mapped.without_repeats()
