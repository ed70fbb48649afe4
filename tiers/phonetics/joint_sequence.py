"""A joint-sequence model: an n-gram over graphones, which turns one kind of string into another.

It reads from right to left, because English endings decide the stress and vowels before them.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tiers.files import atomic_write
from tiers.phonetics.graphones import Graphone, Pair, align_graphones
from tiers.phonetics.phone_sets import PhoneSet
from tiers.util.jit import kernel

_ORDER = 8
_BEAM = 24
# Probabilities are stored in a byte each, on this logarithmic scale.
_LEVELS = np.exp(-np.arange(256) / 16)


@dataclass(frozen=True)
class JointSequenceModel:
    """An interpolated Kneser-Ney n-gram, as a tree whose nodes are listed level by level.

    After a context, P(token) = share of its child with that token + rest * P(token) after the
    next shorter context. Token 0 is the edge of a word, and token n is `graphones[n - 1]`.
    """

    graphones: list[Graphone]
    tokens: NDArray[np.uint16]
    children: NDArray[np.uint16]
    shares: NDArray[np.uint8]
    rests: NDArray[np.uint8]
    stresses: NDArray[np.int64]  # the number of primary stresses in each token
    stress_odds: NDArray[np.float64]  # how often a word has none, one or more

    @classmethod
    def learn(
        cls, pairs: Sequence[Pair], phone_set: PhoneSet, *, pruning: float = 0.0
    ) -> JointSequenceModel:
        """Learn from spellings and their phones; drop n-grams that gain under `pruning` nats."""
        backwards, stream = align_graphones([(word[::-1], said[::-1]) for word, said in pairs])
        graphones = [(letter, phones[::-1]) for letter, phones in backwards]
        primaries = [sum(phone_set.stress(s) == 1 for s in phones) for _, phones in graphones]
        stresses = np.array([0, *primaries])
        per_word = np.diff(np.cumsum(stresses[stream])[stream == 0])
        odds = np.bincount(np.minimum(per_word, 2), minlength=3) + 0.01
        tree = _pruned(_kneser_ney(stream, len(graphones) + 1), pruning)
        return cls(graphones, *tree, stresses, odds / odds.sum())

    @classmethod
    def load(cls, path: Path) -> JointSequenceModel:
        with np.load(path) as stored:
            arrays = dict(stored)
        listed = json.loads(arrays.pop("graphones").tobytes())
        return cls([(letter, tuple(phones)) for letter, phones in listed], **arrays)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in self.__dataclass_fields__}
        arrays["graphones"] = np.frombuffer(json.dumps(self.graphones).encode(), np.uint8)
        with atomic_write(path) as temporary, temporary.open("wb") as stream:
            np.savez_compressed(stream, **arrays)

    @cached_property
    def letters(self) -> dict[str, tuple[int, int]]:
        """The letters that the model knows, each with the range of its tokens."""
        ranges: dict[str, tuple[int, int]] = {}
        for token, (letter, _) in enumerate(self.graphones, 1):
            ranges[letter] = (ranges.get(letter, (token,))[0], token + 1)
        return ranges

    @cached_property
    def _first_children(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(self.children, dtype=np.int64)]) + 1

    def __call__(self, word: Sequence[str]) -> tuple[str, ...]:
        """The likeliest phones for a spelling; none if it has a letter that the model lacks."""
        if not word or not all(letter in self.letters for letter in word):
            return ()
        ranges = np.array([*(self.letters[letter] for letter in reversed(word)), (0, 1)])
        tree = self.tokens, self._first_children, self.shares, self.rests
        paths = _search(ranges, *tree, _LEVELS, self.stresses, np.log(self.stress_odds))
        for path in paths:
            said = [self.graphones[token - 1][1] for token in path[-2::-1].tolist()]
            if any(said):
                return tuple(phone for phones in said for phone in phones)
        return ()


@dataclass
class _Level:
    """All n-grams of one length. Parents and suffixes are places in the level above."""

    tokens: NDArray
    parents: NDArray
    suffixes: NDArray
    counts: NDArray
    shares: NDArray
    gains: NDArray


def _kneser_ney(stream: NDArray[np.int64], size: int) -> list[_Level]:
    levels: list[_Level] = []
    initial = []
    ends = np.arange(len(stream))
    nodes = np.zeros(len(stream), np.int64)  # the n-gram that ends at each position
    for length in range(1, _ORDER + 1):
        keys, first, numbers, counts = np.unique(
            nodes[ends - 1] * size + stream[ends], True, True, True
        )
        unset = np.zeros(len(keys))
        levels.append(_Level(keys % size, keys // size, nodes[ends[first]], counts, unset, unset))
        initial.append((stream[ends[first] - length + 1] == 0) & (length > 1))
        nodes[ends] = numbers
        ends = ends[(ends < len(stream) - 1) & ((stream[ends] != 0) | (length == 1))] + 1
    lower = np.array([1 / size])
    for index, level in enumerate(levels):
        counts = level.counts
        if index + 1 < _ORDER:
            contexts = np.bincount(levels[index + 1].suffixes, minlength=len(counts))
            counts = np.where(initial[index], counts, np.maximum(contexts, 1))
        totals = np.bincount(level.parents, counts)[level.parents]
        level.shares = (counts - _discounts(counts)) / totals
        rests = 1 - np.bincount(level.parents, level.shares)[level.parents]
        shorter = lower[level.suffixes]
        lower = level.shares + rests * shorter
        level.gains = level.counts * np.log(lower / ((rests + level.shares) * shorter))
    return levels


def _discounts(counts: NDArray) -> NDArray:
    """Chen and Goodman's three discounts, a little larger, which suits unseen words."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5] + 1.0
    times = np.arange(1, 4)
    usual = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return np.clip(1.1 * usual, 0.3, times - 0.05)[np.minimum(counts, 3) - 1]


def _pruned(levels: list[_Level], least_gain: float) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """The tree's tokens, children, shares and rests. A dropped n-gram's share goes to the rest."""
    kept = [(level.gains >= least_gain) | (least_gain == 0) for level in levels]
    kept[0][:] = True
    for index in range(len(levels) - 1, 0, -1):
        kept[index - 1][levels[index].parents[kept[index]]] = True
    tokens, shares, children, rests = [np.zeros(1)], [np.ones(1)], [], []
    for level, keep, above in zip(levels, kept, [np.ones(1, bool), *kept], strict=False):
        tokens.append(level.tokens[keep])
        shares.append(level.shares[keep])
        children.append(np.bincount(level.parents[keep], minlength=len(above))[above])
        rests.append(1 - np.bincount(level.parents[keep], shares[-1], len(above))[above])
    children.append(np.zeros(len(tokens[-1]), np.int64))
    rests.append(np.ones(len(tokens[-1])))
    return (
        np.concatenate(tokens).astype(np.uint16),
        np.concatenate(children).astype(np.uint16),
        _quantised(np.concatenate(shares)),
        _quantised(np.concatenate(rests)),
    )


def _quantised(probabilities: NDArray) -> NDArray[np.uint8]:
    return np.clip(np.rint(np.log(probabilities) / np.log(_LEVELS[1])), 0, 255).astype(np.uint8)


@kernel
def _first_from(tokens: NDArray, low: int, high: int, token: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if tokens[middle] < token:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _search(
    ranges: NDArray,
    tokens: NDArray,
    first_children: NDArray,
    shares: NDArray,
    rests: NDArray,
    levels: NDArray,
    stresses: NDArray,
    stress_odds: NDArray,
) -> NDArray:
    """Beam search with one token from each range; the paths, best first."""
    steps = len(ranges)
    # For each hypothesis, the node of its last 0, 1, 2... tokens, or -1.
    contexts = np.full((steps + 1, _BEAM, _ORDER), -1)
    scores = np.zeros((steps + 1, _BEAM))
    sources = np.zeros((steps + 1, _BEAM), np.int64)
    taken = np.zeros((steps + 1, _BEAM), np.int64)
    stressed = np.zeros((steps + 1, _BEAM), np.int64)
    chances = np.zeros(len(stresses))
    contexts[0, 0, 0], contexts[0, 0, 1] = 0, 1
    alive = 1
    for step in range(1, steps + 1):
        low, high = ranges[step - 1, 0], ranges[step - 1, 1]
        found = 0
        for source in range(alive):
            for token in range(low, high):
                chances[token] = 1 / len(stresses)
            for node in contexts[step - 1, source]:
                if node >= 0:
                    for token in range(low, high):
                        chances[token] *= levels[rests[node]]
                    end = first_children[node + 1]
                    child = _first_from(tokens, first_children[node], end, low)
                    while child < end and tokens[child] < high:
                        chances[tokens[child]] += levels[shares[child]]
                        child += 1
            so_far = stressed[step - 1, source]
            for token in range(low, high):
                score = scores[step - 1, source] + np.log(chances[token])
                if (so_far > 0 and stresses[token] > 0) or stresses[token] > 1:
                    score += stress_odds[2]
                if step == steps and so_far < 2:
                    score += stress_odds[so_far]
                place = found
                found = min(found + 1, _BEAM)
                while place > 0 and scores[step, place - 1] < score:
                    place -= 1
                    if place + 1 < _BEAM:
                        scores[step, place + 1] = scores[step, place]
                        sources[step, place + 1] = sources[step, place]
                        taken[step, place + 1] = taken[step, place]
                if place < _BEAM:
                    scores[step, place], sources[step, place] = score, source
                    taken[step, place] = token
        alive = found
        for place in range(alive):
            source, token = sources[step, place], taken[step, place]
            stressed[step, place] = stressed[step - 1, source] + stresses[token]
            contexts[step, place, 0] = 0
            for length in range(1, _ORDER):
                node = contexts[step - 1, source, length - 1]
                if node >= 0:
                    end = first_children[node + 1]
                    child = _first_from(tokens, first_children[node], end, token)
                    if child < end and tokens[child] == token:
                        contexts[step, place, length] = child
    paths = np.zeros((alive, steps), np.int64)
    for rank in range(alive):
        place = rank
        for step in range(steps, 0, -1):
            paths[rank, step - 1], place = taken[step, place], sources[step, place]
    return paths
