"""Which symbols are syllable nuclei: from the phone set, or else from their neighbours."""

import numpy as np
from numpy.typing import NDArray

from tiers.segmentation.utterances import Utterances


def find_vowels(corpus: Utterances) -> NDArray[np.bool_]:
    """For each of the corpus's symbols, whether it is a vowel or a syllabic consonant."""
    if corpus.vowels is not None:
        return np.array([symbol in corpus.vowels for symbol in corpus.symbols], dtype=bool)
    phones = [corpus.phone_set.phone(symbol) for symbol in corpus.symbols]
    known = np.array([phone is not None for phone in phones], dtype=bool)
    vowels = np.array([bool(phone and phone.syllabic) for phone in phones], dtype=bool)
    if known.all():
        return vowels
    if known.any():
        return _improved(_neighbours(corpus), vowels, np.flatnonzero(~known))
    return infer_vowels(corpus)


def infer_vowels(corpus: Utterances) -> NDArray[np.bool_]:
    """Split the symbols into the two classes that alternate best, and pick the vowels'."""
    pairs = _neighbours(corpus)
    adjacent = (pairs + pairs.T)[:-1, :-1]
    scale = 1 / np.sqrt(adjacent.sum(axis=1) + 1)
    # The most negative eigenvalue belongs to the split that the most neighbours straddle.
    split = np.linalg.eigh(adjacent * scale * scale[:, None])[1][:, 0] > 0
    # Languages prefer syllables with onsets, so most utterances start with a consonant.
    if pairs[-1, :-1] @ split > pairs[-1, :-1] @ ~split:
        split = ~split
    return _improved(pairs, split, np.arange(len(split)))


def _neighbours(corpus: Utterances) -> NDArray[np.float64]:
    """How often each symbol precedes each; the last row and column are the utterance's edge."""
    edge = len(corpus.symbols)
    stream = np.insert(corpus.codes, np.unique(corpus.offsets), edge)
    counts = np.bincount(stream[:-1] * (edge + 1) + stream[1:], minlength=(edge + 1) ** 2)
    # Damped, so that a few frequent words do not decide a symbol's class.
    return np.sqrt(counts.reshape(edge + 1, edge + 1))


def _improved(
    pairs: NDArray[np.float64], vowels: NDArray[np.bool_], free: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Move the `free` symbols between classes while that makes a class bigram model likelier."""
    classes = np.append(vowels.astype(int), 2)

    def information() -> float:
        members = np.eye(3)[classes]
        joint = members.T @ pairs @ members + 1e-9
        return float(np.sum(joint * np.log(joint / joint.sum(0) / joint.sum(1)[:, None])))

    best, moved = information(), True
    while moved:
        moved = False
        for symbol in free:
            classes[symbol] ^= 1
            if (score := information()) > best + 1e-9:
                best, moved = score, True
            else:
                classes[symbol] ^= 1
    return classes[:-1] == 1
