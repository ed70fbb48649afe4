"""Picking one word from a list, with the joint search."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.acoustic.network import Network
from tiers.alignment.decoder import Engine
from tiers.annotation import Annotation
from tiers.errors import LexiconError
from tiers.frontend.log_mel import HOP
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.transcript import tokenize
from tiers.search.joint import Product, Route, timed_route
from tiers.search.lattice import Choices, word_tree
from tiers.search.topology import PAUSE_PHONE
from tiers.util.jit import kernel

# Put around a recording: a word trimmed to its first sound needs the frames that overlap it.
SILENCE = np.zeros(3 * HOP, np.float32)

_BEAM = 48.0
_TOKENS = 40  # live paths, for a list of one word; more words need more, but far fewer each
_ENDINGS = 10  # final states to look at; a word has several
_MARGIN, _LAG_GAIN = 30.0, 3.0  # more than weighing, and than lags, are likely to make up
# Fitted to held-out words of the monosyllables' training and dev lists.
_DURATION_WEIGHT, _PAUSE_WEIGHT = 8.0, 1.2
_ALLOWANCE = 0.4  # of the best labels' score, by which a right phone part may fall short
_USUAL_SHORTFALL, _DOUBT_SLOPE = 0.3, 4.5
# The weight of a part's merit, and confidence's temperature. Gaussians judge short parts poorly.
_FOR_NETWORKS, _FOR_GAUSSIANS = (28.0, 18.0), (2.0, 5.0)
_MOST_VARIANTS = 24  # of a phrase, whose words' variants multiply


class Recognition(NamedTuple):
    """The best word, and the n best with their confidences, best first."""

    word: str
    confidence: float
    alternatives: list[tuple[str, float]]
    annotation: Annotation | None = None  # the word on every tier, if that was asked for


class _Candidate(NamedTuple):
    word: int
    total: float
    shortfall: float  # of its mean phone part
    route: Route


class Vocabulary:
    """A word list, compiled for one model. An entry may be a phrase or a numeral."""

    def __init__(
        self, words: Iterable[str], engine: Engine, lexicon: Lexicon, spelling: PhoneMap
    ) -> None:
        self.words = list(dict.fromkeys(filter(None, map(str.strip, words))))
        if not self.words:
            raise LexiconError("the vocabulary has no words")
        limits.enforce("the vocabulary", len(self.words), limits.VOCABULARY, "words", "shorten it")
        self.engine = engine
        network = isinstance(engine.acoustics.classifier, Network)
        self._part_weight, self._temperature = _FOR_NETWORKS if network else _FOR_GAUSSIANS
        self.guesses: dict[str, tuple[str, ...]] = {}
        self._choices = [self._read(word, lexicon, spelling) for word in self.words]
        self._lattice, self._endings = word_tree(self._choices)
        self._most_tokens = round(_TOKENS * len(self.words) ** 0.36)
        self._tree = Product(self._lattice, engine.topology, lags=False)

    def __len__(self) -> int:
        return len(self.words)

    def _read(self, entry: str, lexicon: Lexicon, spelling: PhoneMap) -> Choices:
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
        """Search with the tiers in step; then let them lag, where that could change the winner."""
        wanted, ceiling = min(n_best, len(self)), self.engine.acoustics.ceiling(scores)
        search = partial(self._tree.routes, scores, _ENDINGS * wanted)
        # A long n-best list may need a wider search, and in a short vocabulary a complete one.
        for wider in (1, 8, np.inf):
            tokens = self._most_tokens if wider == 1 else 8 * self._most_tokens + 50 * wanted
            routes = search(beam=wider * _BEAM, most_tokens=tokens, margin=wider**2 * _MARGIN)
            if len(found := self._weigh(routes, scores, ceiling)) >= wanted:
                break
        close = [each for each in found if each.total > found[0].total - _LAG_GAIN]
        if len(close) > 1 and self.engine.lags:
            lagged = [self._with_lags(each.route, scores) for each in close]
            found = self._weigh(lagged, scores, ceiling) + found[len(close) :]
        return self._ranked(found, n_best)

    def recognize_exactly(self, scores: NDArray[np.float32]) -> Recognition:
        """The same with lags throughout and no pruning: slow, and the measure of search errors."""
        ceiling = self.engine.acoustics.ceiling(scores)
        return self._ranked(
            self._weigh(self._whole.routes(scores, 5 * _ENDINGS), scores, ceiling), 1
        )

    @cached_property
    def _whole(self) -> Product:
        return Product(self._lattice, self.engine.topology, lags=self.engine.lags)

    def _with_lags(self, route: Route, scores: NDArray[np.float32]) -> Route:
        nodes, edges = route.visits()
        word, pronunciation = self._endings[route.last_node]
        phones = self._lattice.phones[nodes]
        joint = timed_route(phones, edges, self.engine.topology, scores, lags=True)
        score = joint.score + self._choices[word][pronunciation][1]
        return joint._replace(score=score, last_node=route.last_node)

    def _weigh(
        self, routes: list[Route], scores: NDArray[np.float32], ceiling: NDArray[np.float32]
    ) -> list[_Candidate]:
        """Each word's first route, best first; of homophones, the list's first.

        The search counts frames, so a long vowel outvotes a short burst. A candidate's total also
        counts each phone part once, how likely its duration is, and the sound left to its pauses.
        """
        topology, durations = self.engine.topology, self.engine.durations
        found: dict[int, _Candidate] = {}
        for route in routes:
            if (word := int(self._endings[route.last_node, 0])) in found:
                continue
            parts, lengths, merit, shortfall, pause_loss = _by_part(
                route.steps, topology.columns, topology.element, scores, ceiling
            )
            total = route.score + self._part_weight * merit - _PAUSE_WEIGHT * pause_loss
            if durations:
                total += _DURATION_WEIGHT * durations.log_score(parts, lengths)
            found[word] = _Candidate(word, total, shortfall, route)
        return sorted(found.values(), key=lambda each: (-each.total, each.word))

    def _ranked(self, found: list[_Candidate], n_best: int) -> Recognition:
        found = sorted(found, key=lambda each: -each.total)
        # The worse even the best word fits, the less its lead over the others means.
        temperature = self._temperature * max(1, found[0].shortfall / _USUAL_SHORTFALL)
        shares = [math.exp((each.total - found[0].total) / temperature) for each in found]
        outside = math.exp(min(_DOUBT_SLOPE * (found[0].shortfall / self.engine.doubt - 1), 50))
        whole = sum(shares) + outside
        ranked = [(self.words[each.word], p / whole) for each, p in zip(found, shares, strict=True)]
        return Recognition(*ranked[0], ranked[:n_best])


@kernel
def _by_part(
    steps: NDArray[np.int16],
    table: NDArray[np.int32],
    element: NDArray[np.int32],
    scores: NDArray[np.float32],
    ceiling: NDArray[np.float32],
) -> tuple[NDArray[np.int32], NDArray[np.int64], float, float, float]:
    """A route's parts and their lengths, then its merit, its mean shortfall and its pauses' loss.

    A part's shortfall is how far its frames score, on average, below their best labels. Its merit
    is what that leaves of an allowance, so that a word gains nothing by having fewer parts.
    """
    parts, lengths = np.empty(len(steps), np.int32), np.zeros(len(steps), np.int64)
    losses, bests = np.zeros(len(steps)), np.zeros(len(steps))
    last = -1
    for t in range(len(steps)):
        a, b, crossed = steps[t, 0], steps[t, 1], steps[t, 2]
        part = element[table[a, b, crossed & 1, 0]]
        if last < 0 or parts[last] != part:
            last += 1
            parts[last] = part
        lengths[last] += 1
        bests[last] += ceiling[t]
        losses[last] += ceiling[t]
        for k in range(table.shape[3]):
            losses[last] -= scores[t, table[a, b, crossed >> k & 1, k]]
    allowance, shortfall, pause_loss, spoken = 0.0, 0.0, 0.0, 0
    for i in range(last + 1):
        if parts[i] == PAUSE_PHONE:
            pause_loss += losses[i]
        else:
            allowance += _ALLOWANCE * bests[i] / lengths[i]
            shortfall += losses[i] / lengths[i]
            spoken += 1
    merit = allowance - shortfall
    return parts[: last + 1], lengths[: last + 1], merit, shortfall / spoken, pause_loss
