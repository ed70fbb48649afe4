"""Segmenters that learn nothing, to measure the others against."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tiers.segmentation.utterances import Utterances


@dataclass(kw_only=True)
class RandomSegmenter:
    """Puts a boundary between any two phones with the same probability."""

    probability: float = 0.3
    seed: int = 0

    def fit(self, corpus: Utterances) -> Self:
        return self

    def segment(self, corpus: Utterances) -> Utterances:
        draws = np.random.default_rng(self.seed).random(len(corpus.codes))
        return corpus.with_starts(draws < self.probability)


@dataclass(kw_only=True)
class UtteranceSegmenter(RandomSegmenter):
    """Takes each utterance for one word."""

    probability: float = 0.0
