"""Phone lattices: what may have been said. Every task differs only in the lattice it searches."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.search.topology import FIRST_SPEECH_PHONE, GARBAGE_PHONE, PAUSE_PHONE

# A word's pronunciations, each with its log weight. A noise has none.
Pronunciations = Sequence[tuple[Sequence[int], float]]


class Lattice(NamedTuple):
    """Nodes are phones. A path starts and ends in a pause, which may take no time."""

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
        nodes = np.ascontiguousarray(phones, np.int32)
        ends = np.full((2, len(nodes)), -np.inf, np.float32)
        ends[0, np.asarray(initial, int)] = ends[1, np.asarray(final, int)] = 0
        arcs = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        return cls(nodes, *arcs, np.asarray(weights, np.float32), ends[0], ends[1])


class TranscriptCosts(NamedTuple):
    """What a transcript's lattice charges, in the units of the scores. None forbids the step."""

    pause: float
    garbage: float | None = None  # to leave the transcript
    skip: float | None = None  # for a leap over words, inside garbage


# Where a phone comes from. A pause or garbage has the pronunciation BETWEEN_WORDS, and the number
# of the word that follows.
ORIGIN = np.dtype([("word", "i4"), ("pronunciation", "i4"), ("position", "i4")])
BETWEEN_WORDS, NOISE = -1, -2
DELETED = -1
# Passing over words takes a frame a leap, so a missing page must not need a leap a word.
# A short one may be of any length, or it would rather take a word too many.
_LEAPS = [(1 + np.log2(n) / 2, n) for n in (*range(1, 9), 16, 64, 256, 1024)]


class Variant(NamedTuple):
    """The phone at `place` in a string may be said as `phone`, or DELETED, at a cost."""

    place: int
    phone: int
    cost: float


def confusion_network(
    string: NDArray[np.integer], variants: Sequence[Variant] = ()
) -> tuple[Lattice, NDArray[np.int32]]:
    """A phone string from pause to pause, with its variants; and the place of each node.

    Two phones in a row are never both deleted.
    """
    nodes = [(place, phone, 0.0) for place, phone in enumerate(string.tolist())]
    nodes += [variant for variant in variants if variant.phone != DELETED]
    at: list[list[int]] = [[] for _ in string]
    for node, (place, _, _) in enumerate(nodes):
        at[place].append(node)
    steps = [(place, place + 1, 0.0) for place in range(len(string) - 1)]
    steps += [(v.place - 1, v.place + 1, v.cost) for v in variants if v.phone == DELETED]
    arcs = [(a, b, -cost - nodes[b][2]) for i, j, cost in steps for a in at[i] for b in at[j]]
    places, phones, _ = np.array(nodes).T.astype(np.int32)
    sources, targets, weights = np.array(arcs).reshape(-1, 3).T
    return Lattice.of(phones, sources, targets, weights, [0], [len(string) - 1]), places


def phone_loop(bigram: NDArray[np.float32]) -> Lattice:
    """Any string of phones, weighted by a (phones, phones) matrix. Node p is phone p."""
    allowed = np.isfinite(bigram)
    allowed[GARBAGE_PHONE] = allowed[:, GARBAGE_PHONE] = allowed[PAUSE_PHONE, PAUSE_PHONE] = False
    sources, targets = np.nonzero(allowed)
    ends = [PAUSE_PHONE]
    return Lattice.of(np.arange(len(bigram)), sources, targets, bigram[allowed], ends, ends)


def word_tree(words: Iterable[Pronunciations]) -> tuple[Lattice, NDArray[np.int32]]:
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


def transcript(
    words: Sequence[Pronunciations], costs: TranscriptCosts
) -> tuple[Lattice, NDArray[np.void]]:
    """The words in order, with optional pauses; and each node's ORIGIN.

    Where the costs allow, a path may also leave the transcript between any two words, for sound
    that it lacks, and there pass over words that the sound lacks.
    """
    phones: list[int] = []
    origin: list[tuple[int, int, int]] = []
    arcs: list[tuple[int, int, float]] = []
    word_ends: list[int] = []
    garbage_nodes: list[int] = []

    def add(string: Sequence[int], word: int, pronunciation: int) -> int:
        phones.extend(string)
        origin.extend([(word, pronunciation, position) for position in range(len(string))])
        return len(phones) - len(string)

    for word in range(len(words) + 1):
        pause = add([PAUSE_PHONE], word, BETWEEN_WORDS)
        pause_cost = costs.pause if word < len(words) else 0.0
        arcs += [(end, pause, -pause_cost) for end in word_ends]
        entries = [*word_ends, pause]
        if costs.garbage is not None:
            garbage = add([GARBAGE_PHONE], word, BETWEEN_WORDS)
            arcs += [(entry, garbage, -costs.garbage) for entry in entries]
            # A pause inside garbage is left to it, as staying there costs nothing.
            arcs.append((garbage, pause, 0.0))
            if (skip := costs.skip) is not None:
                arcs += [(garbage_nodes[-n], garbage, -skip * k) for k, n in _LEAPS if n <= word]
            entries.append(garbage)
            garbage_nodes.append(garbage)
        if word == len(words):
            break
        word_ends = []
        for number, (string, weight) in enumerate(words[word] or [([GARBAGE_PHONE], 0.0)]):
            first = add(string, word, number if string[0] >= FIRST_SPEECH_PHONE else NOISE)
            arcs += [(entry, first, weight) for entry in entries]
            arcs += [(node, node + 1, 0.0) for node in range(first, len(phones) - 1)]
            word_ends.append(len(phones) - 1)
    sources, targets, weights = np.array(arcs, np.float64).reshape(-1, 3).T
    return Lattice.of(phones, sources, targets, weights, [0], [pause]), np.array(origin, ORIGIN)
