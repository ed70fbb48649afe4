"""Cutting pronunciations into graphones: each letter with the none, one or two phones it spells."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tiers.util.jit import kernel

Pair = tuple[Sequence[str], Sequence[str]]
Graphone = tuple[str, tuple[str, ...]]

_PASSES = 6
# Rarer letters than these, as in a logographic script, would teach nothing but fill memory.
_MOST_LETTERS = 160
_LONGEST_WORD = 60
# Left to itself, EM likes a silent letter beside one that spells two phones.
_TWO_PHONE_WEIGHT = 0.1


def align_graphones(pairs: Sequence[Pair]) -> tuple[list[Graphone], NDArray[np.int64]]:
    """Align letters with phones by expectation maximisation.

    Returns the graphones in sorted order, and the pairs as one stream of their numbers, counted
    from 1, with 0 before each word and at the end. Pairs that cannot be aligned are left out.
    """
    frequent = Counter(chain.from_iterable(word for word, _ in pairs)).most_common(_MOST_LETTERS)
    letters = sorted(letter for letter, _ in frequent)
    known = set(letters)
    pairs = [
        (word, phones)
        for word, phones in pairs
        if 0 < len(phones) <= 2 * len(word) <= 2 * _LONGEST_WORD and known.issuperset(word)
    ]
    symbols = ["", *sorted(set(chain.from_iterable(phones for _, phones in pairs)))]
    spelt, word_edges = _numbered([word for word, _ in pairs], letters)
    said, phone_edges = _numbered([phones for _, phones in pairs], symbols)
    chances = np.ones((len(letters), len(symbols), len(symbols)), np.float32)
    chosen = np.zeros(len(spelt), np.int64)
    for _ in range(_PASSES):
        chances[:, :, 1:] *= _TWO_PHONE_WEIGHT
        counts = np.full_like(chances, 1e-9)
        _expect(spelt, word_edges, said, phone_edges, chances, counts, chosen)
        chances = counts / counts.sum(axis=(1, 2), keepdims=True)
    used, numbers = np.unique(chosen, return_inverse=True)
    graphones = [
        (letters[letter], tuple(symbols[phone] for phone in phones if phone))
        for letter, *phones in zip(*np.unravel_index(used, chances.shape), strict=True)
    ]
    return graphones, np.insert(numbers + 1, word_edges, 0)


def _numbered(
    sequences: list[Sequence[str]], inventory: list[str]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    numbers = {item: number for number, item in enumerate(inventory)}
    items = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sequences)), np.int64)
    return items, np.cumsum([0, *map(len, sequences)])


@kernel
def _expect(
    spelt: NDArray,
    word_edges: NDArray,
    said: NDArray,
    phone_edges: NDArray,
    chances: NDArray,
    counts: NDArray,
    chosen: NDArray,
) -> None:
    """Add each graphone's expected count, and note a likeliest path's graphones in `chosen`."""
    size = chances.shape[1]
    after = np.zeros((_LONGEST_WORD + 1, 2 * _LONGEST_WORD + 3))
    before = np.zeros((_LONGEST_WORD + 1, 2 * _LONGEST_WORD + 3))
    for word in range(len(word_edges) - 1):
        letters = spelt[word_edges[word] : word_edges[word + 1]]
        phones = said[phone_edges[word] : phone_edges[word + 1]]
        for i in range(len(letters), -1, -1):
            for j in range(len(phones) + 1):
                total = 1.0 if i == len(letters) and j == len(phones) else 0.0
                for step in range(min(3, len(phones) - j + 1) if i < len(letters) else 0):
                    first, second = phones[j] if step else 0, phones[j + 1] if step == 2 else 0
                    total += chances[letters[i], first, second] * after[i + 1, j + step]
                after[i, j], before[i, j] = total, 0.0
        before[0, 0] = 1 / max(after[0, 0], 1e-300)
        position = 0
        for i in range(len(letters)):
            best, best_step = -1.0, 0
            for j in range(len(phones) + 1):
                for step in range(min(3, len(phones) - j + 1)):
                    first, second = phones[j] if step else 0, phones[j + 1] if step == 2 else 0
                    chance = chances[letters[i], first, second]
                    onward = chance * after[i + 1, j + step]
                    before[i + 1, j + step] += before[i, j] * chance
                    counts[letters[i], first, second] += before[i, j] * onward
                    # Near-ties, as between a doubled letter's halves, always go one way.
                    if j == position and onward > best * 1.001:
                        best, best_step = onward, step
                        chosen[word_edges[word] + i] = (letters[i] * size + first) * size + second
            position += best_step
