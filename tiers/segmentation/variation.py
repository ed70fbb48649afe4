"""Variation below the phone: features that flip at random, and features that spread."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tiers.segmentation.features import FEATURES, bits, symbol_features, unpack
from tiers.segmentation.utterances import Utterances

PERIPHERAL_PER_PHONE = 2
# Features whose change leaves a sound recognisable, the most harmless first.
_LOOSE_IN_CONSONANTS = ("continuant", "tense", "round", "back", "high")
_LOOSE_IN_NUCLEI = ("tense", "nasal", "voiced", "rhotic", "labial")


def peripheral_features(corpus: Utterances) -> NDArray[np.int64]:
    """For each symbol, the bits of two features that cannot turn it into another phone."""
    table = symbol_features(corpus).tolist()
    peripheral = []
    for features in table:
        changes = [0]
        for name in _LOOSE_IN_NUCLEI if features & bits("syllabic") else _LOOSE_IN_CONSONANTS:
            further = [change | bits(name) for change in changes]
            has_room = len(changes) < 2**PERIPHERAL_PER_PHONE
            if has_room and not any(features ^ change in table for change in further):
                changes += further
        peripheral.append(changes[-1])
    return np.array(peripheral, dtype=np.int64)


def flip_features(corpus: Utterances, probability: float, *, seed: int = 0) -> Utterances:
    """The paper's Experiment 2: each peripheral feature of each phone flips independently."""
    loose = unpack(peripheral_features(corpus)[corpus.codes])
    flipped = loose * (np.random.default_rng(seed).random(loose.shape) < probability)
    return replace(corpus, flips=corpus.flips ^ (flipped @ (1 << np.arange(len(FEATURES)))))


def spread_features(corpus: Utterances, probability: float = 1.0, *, seed: int = 0) -> Utterances:
    """Anticipatory nasalisation and rounding, across word boundaries but not across pauses.

    A nasal consonant nasalises the vowels and glides before it, and a rounded sound rounds the
    consonants before it. Each source spreads with the given probability.
    """
    features = symbol_features(corpus)[corpus.codes] ^ corpus.flips
    random, flips = np.random.default_rng(seed), corpus.flips.copy()

    def has(name: str) -> NDArray[np.bool_]:
        return features & bits(name) != 0

    vocalic = has("sonorant") & ~has("consonantal")
    for name, sources, targets in (
        ("nasal", has("nasal") & has("consonantal"), vocalic),
        ("round", has("round"), ~has("syllabic")),
    ):
        reached = sources & (random.random(len(features)) < probability)
        open_to_it, inside = targets & ~has(name), ~corpus.initial
        while (reached := np.roll(reached & inside, -1) & open_to_it).any():
            flips[reached] ^= bits(name)
    return replace(corpus, flips=flips)


def share_of_words_changed(corpus: Utterances) -> float:
    """The percentage of words in which any feature has flipped or spread."""
    return 100 * float(
        np.mean(np.maximum.reduceat(corpus.flips, np.flatnonzero(corpus.starts)) > 0)
    )
