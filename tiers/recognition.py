"""Picking one word from a list, with the joint search."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.engine import Engine
from tiers.errors import LexiconError
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.spelling import Spelling
from tiers.phonetics.transcript import tokenize
from tiers.search.joint import Product
from tiers.search.lattice import Choices, word_tree

_BEAM = 45.0
_MOST_VARIANTS = 24  # of a phrase, whose words' variants multiply


class Recognition(NamedTuple):
    """The best word, and the n best with their confidences, best first."""

    word: str
    confidence: float
    alternatives: list[tuple[str, float]]


class Vocabulary:
    """A word list, compiled for one model. An entry may be a phrase or a numeral."""

    def __init__(
        self, words: Iterable[str], engine: Engine, lexicon: Lexicon, spelling: Spelling
    ) -> None:
        self.words = list(dict.fromkeys(filter(None, map(str.strip, words))))
        if not self.words:
            raise LexiconError("the vocabulary has no words")
        limits.enforce("the vocabulary", len(self.words), limits.VOCABULARY, "words", "shorten it")
        self.engine = engine
        self.guesses: dict[str, tuple[str, ...]] = {}
        self._choices = [self._read(word, lexicon, spelling) for word in self.words]
        lattice, self._endings = word_tree(self._choices)
        self._tree = Product(lattice, engine.topology, lags=False)

    def __len__(self) -> int:
        return len(self.words)

    def _read(self, entry: str, lexicon: Lexicon, spelling: Spelling) -> Choices:
        if listed := list(lexicon.entries(entry)):
            return spelling.choices([e.phones for e in listed], [e.weight for e in listed])
        tokens = [token for token in tokenize(entry, lexicon) if not token.noise]
        if not tokens:
            raise LexiconError(f"the vocabulary's entry {entry!r} has nothing to pronounce")
        for token in tokens:
            self.guesses |= token.guesses
        words = [spelling.choices(token.pronunciations, token.weights) for token in tokens]
        return [
            ([phone for string, _ in phrase for phone in string], sum(w for _, w in phrase))
            for phrase in islice(product(*words), _MOST_VARIANTS)
        ]

    def recognize(self, scores: NDArray[np.float32], n_best: int = 1) -> Recognition:
        routes = self._tree.routes(scores, 4 * n_best + 12, beam=_BEAM)
        best: dict[int, float] = {}
        for route in routes:
            best.setdefault(int(self._endings[route.last_node, 0]), route.score)
        totals = np.array(list(best.values()))
        shares = np.exp((totals - totals[0]) / 5)
        shares /= shares.sum()
        ranked = [(self.words[w], float(p)) for w, p in zip(best, shares, strict=True)]
        return Recognition(*ranked[0], ranked[:n_best])
