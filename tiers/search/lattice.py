"""Phone lattices: what may have been said. Every task differs only in the lattice it searches."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.search.topology import FIRST_SPEECH_PHONE, GAP_PHONE, PAUSE_PHONE

# A word's pronunciations, each with its log weight. A noise has none.
Choices = Sequence[tuple[Sequence[int], float]]


class Lattice(NamedTuple):
    """Nodes are phones. A path starts and ends in a pause or gap, which may take no time."""

    phones: NDArray[np.int32]  # (nodes,)
    sources: NDArray[np.int32]  # (arcs,)
    targets: NDArray[np.int32]
    weights: NDArray[np.float32]
    initial: NDArray[np.float32]  # (nodes,), -inf where no path starts
    final: NDArray[np.float32]

    @classmethod
    def of(
        cls,
        phones: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike,
        initial: ArrayLike,
        final: ArrayLike,
    ) -> Lattice:
        """`initial` and `final` list the nodes at which a path may start and end."""
        nodes = np.asarray(phones, np.int32)
        ends = np.full((2, len(nodes)), -np.inf, np.float32)
        ends[0, np.asarray(initial, int)] = ends[1, np.asarray(final, int)] = 0
        arcs = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        return cls(nodes, *arcs, np.asarray(weights, np.float32), ends[0], ends[1])


class Costs(NamedTuple):
    """What a transcript's lattice charges, in the units of the acoustic log scores."""

    pause: float = 2.0
    gap: float = 36.0  # to leave the transcript
    skip: float = 5.0  # for a leap over words inside a gap


class WordLattice(NamedTuple):
    """A transcript's lattice, and where each node comes from."""

    lattice: Lattice
    # (nodes, 3): word, pronunciation, position in it. A pause or gap has pronunciation -1 and
    # the number of the word that follows; a noise has -2.
    origin: NDArray[np.int32]


BETWEEN_WORDS, NOISE = -1, -2
# Passing over words takes a frame a leap, so a missing page must not need a leap a word.
_LEAPS = [(k + 1, 4**k) for k in range(6)]


def chains(strings: Iterable[Sequence[int] | NDArray[np.integer]]) -> Lattice:
    """Parallel phone strings, each of which starts and ends with its pause."""
    rows = list(strings)
    stops = np.cumsum([len(row) for row in rows])
    inner = np.ones(stops[-1], bool)
    inner[stops - 1] = False
    sources = np.flatnonzero(inner)
    starts = np.append(0, stops[:-1])
    return Lattice.of(
        np.concatenate(rows), sources, sources + 1, np.zeros(len(sources)), starts, stops - 1
    )


def phone_loop(bigram: NDArray[np.float32]) -> Lattice:
    """Any string of phones, weighted by a (phones, phones) matrix. Node p is phone p."""
    allowed = np.isfinite(bigram)
    allowed[GAP_PHONE] = allowed[:, GAP_PHONE] = allowed[PAUSE_PHONE, PAUSE_PHONE] = False
    sources, targets = np.nonzero(allowed)
    ends = [PAUSE_PHONE]
    return Lattice.of(np.arange(len(bigram)), sources, targets, bigram[allowed], ends, ends)


def word_tree(words: Iterable[Choices]) -> tuple[Lattice, NDArray[np.int32]]:
    """Any one word. Words share their beginnings, and each ends in a pause of its own.

    Also returns the (word, pronunciation) that each node ends, -1 for other nodes.
    """
    phones, parents, weights, ends = [PAUSE_PHONE], [], [], []
    children: dict[int, int] = {}
    for word, choices in enumerate(words):
        for number, (string, weight) in enumerate(choices):
            node = 0
            for phone in string:
                child = children.setdefault(node << 16 | phone, len(phones))
                if child == len(phones):
                    phones.append(phone)
                    parents.append(node)
                    weights.append(0.0)
                node = child
            ends.append((len(phones), word, number))
            phones.append(PAUSE_PHONE)
            parents.append(node)
            weights.append(weight)
    table = np.array(ends, np.int32)
    origin = np.full((len(phones), 2), -1, np.int32)
    origin[table[:, 0]] = table[:, 1:]
    targets = np.arange(1, len(phones))
    return Lattice.of(phones, parents, targets, weights, [0], table[:, 0]), origin


def transcript(words: Sequence[Choices], costs: Costs, *, gaps: bool) -> WordLattice:
    """The words in order, with optional pauses.

    With `gaps`, a path may also leave the transcript between any two words, for sound that it
    lacks, and pass over words that the sound lacks.
    """
    nodes: list[tuple[int, int, int, int]] = []
    arcs: list[tuple[int, int, float]] = []
    word_ends: list[int] = []
    initial: list[int] = []
    gap_nodes: list[int] = []
    for word in range(len(words) + 1):
        pause = len(nodes)
        nodes.append((PAUSE_PHONE, word, BETWEEN_WORDS, 0))
        pause_cost = costs.pause if word < len(words) else 0.0
        arcs += [(end, pause, -pause_cost) for end in word_ends]
        entries = [*word_ends, pause]
        if gaps:
            gap = len(nodes)
            nodes.append((GAP_PHONE, word, BETWEEN_WORDS, 0))
            arcs += [(entry, gap, -costs.gap) for entry in entries]
            # A pause inside a gap is left to the gap, which costs nothing to stay in.
            arcs.append((gap, pause, 0.0))
            arcs += [(gap_nodes[-n], gap, -costs.skip * k) for k, n in _LEAPS if n <= word]
            entries.append(gap)
            gap_nodes.append(gap)
        initial = initial or [pause]
        if word == len(words):
            break
        word_ends = []
        for number, (string, weight) in enumerate(words[word] or [([GAP_PHONE], 0.0)]):
            first = len(nodes)
            kind = number if string[0] >= FIRST_SPEECH_PHONE else NOISE
            nodes += [(phone, word, kind, place) for place, phone in enumerate(string)]
            arcs += [(entry, first, weight) for entry in entries]
            arcs += [(node, node + 1, 0.0) for node in range(first, len(nodes) - 1)]
            word_ends.append(len(nodes) - 1)
    table = np.array(nodes, np.int32)
    sources, targets, weights = np.array(arcs, np.float64).reshape(-1, 3).T
    lattice = Lattice.of(table[:, 0], sources, targets, weights, initial, [pause])
    return WordLattice(lattice, table[:, 1:])
