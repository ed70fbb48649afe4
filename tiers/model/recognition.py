"""Picking one word from a list, with the joint search."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.alignment.aligner import Setup
from tiers.annotation import Annotation
from tiers.errors import LexiconError
from tiers.frontend.log_mel import HOP
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.transcript import Token, tokenize
from tiers.search.joint import Product, StatePath, timed_path
from tiers.search.lattice import Pronunciations, word_tree
from tiers.search.topology import PAUSE_PHONE
from tiers.util.jit import kernel

# Put around a recording: a word trimmed to its first sound needs the frames that overlap it.
SILENCE = np.zeros(3 * HOP, np.float32)

_BEAM = 48.0
_TOKENS = 40  # live paths, for a list of one word; more words need more, but far fewer each
_ENDINGS = 10  # final states to look at; a word has several
_MARGIN, _LAG_GAIN = 30.0, 3.0  # more than weighing, and than lags, are likely to make up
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
    shortfall: float  # of its mean subphone
    path: StatePath


class Vocabulary:
    """A word list, compiled for one model. An entry may be a phrase or a numeral."""

    def __init__(
        self, words: Iterable[str], lexicon: Lexicon, setup_for: Callable[[Iterable[Token]], Setup]
    ) -> None:
        self.words = list(dict.fromkeys(filter(None, map(str.strip, words))))
        if not self.words:
            raise LexiconError("the vocabulary has no words")
        limits.enforce("the vocabulary", len(self.words), limits.VOCABULARY, "words", "shorten it")
        self.guesses: dict[str, tuple[str, ...]] = {}
        self.setup_for = setup_for
        # Twice through the words, as the tokens of a whole dictionary would fill the memory.
        setup = setup_for(token for word in self.words for token in self._tokens(word, lexicon))
        # A word said alone is not hurried, and a longer one must not squeeze in.
        topology = setup.decoder.topology._replace(hurry=-np.inf)
        self.decoder = decoder = replace(setup.decoder, topology=topology)
        self._ranking = decoder.calibration.ranking
        self._choices = [
            _joined(setup.phone_map.words(self._tokens(w, lexicon))) for w in self.words
        ]
        self._lattice, self._endings = word_tree(self._choices)
        self._most_tokens = round(_TOKENS * len(self.words) ** 0.36)
        self._tree = Product(self._lattice, decoder.topology, lags=False)

    def __len__(self) -> int:
        return len(self.words)

    def _tokens(self, entry: str, lexicon: Lexicon) -> list[Token]:
        if listed := list(lexicon.entries(entry)):
            return [Token(entry, tuple(e.phones for e in listed), tuple(e.weight for e in listed))]
        tokens = [token for token in tokenize(entry, lexicon) if not token.noise]
        if not tokens:
            raise LexiconError(f"the vocabulary's entry {entry!r} has nothing to pronounce")
        for token in tokens:
            self.guesses |= token.guesses
        return tokens

    def recognize(self, scores: NDArray[np.float32], n_best: int = 1) -> Recognition:
        """Search with the tiers in step; then let them lag, where that could change the winner."""
        wanted, ceiling = min(n_best, len(self)), self.decoder.acoustics.ceiling(scores)
        search = partial(self._tree.paths, scores, _ENDINGS * wanted)
        # A long n-best list may need a wider search, and in a short vocabulary a complete one.
        for wider in (1, 8, np.inf):
            tokens = self._most_tokens if wider == 1 else 8 * self._most_tokens + 50 * wanted
            paths = search(beam=wider * _BEAM, most_tokens=tokens, margin=wider**2 * _MARGIN)
            if len(found := self._weigh(paths, scores, ceiling)) >= wanted:
                break
        close = [each for each in found if each.total > found[0].total - _LAG_GAIN]
        if len(close) > 1 and self.decoder.lags:
            lagged = [self._with_lags(each.path, scores) for each in close]
            found = self._weigh(lagged, scores, ceiling) + found[len(close) :]
        return self._ranked(found, n_best)

    def recognize_exactly(self, scores: NDArray[np.float32]) -> Recognition:
        """The same with lags throughout and no pruning: slow, and the measure of search errors."""
        ceiling = self.decoder.acoustics.ceiling(scores)
        return self._ranked(
            self._weigh(self._whole.paths(scores, 5 * _ENDINGS), scores, ceiling), 1
        )

    @cached_property
    def _whole(self) -> Product:
        return Product(self._lattice, self.decoder.topology, lags=self.decoder.lags)

    def _with_lags(self, path: StatePath, scores: NDArray[np.float32]) -> StatePath:
        nodes, edges = path.visits()
        word, pronunciation = self._endings[path.last_node]
        phones = self._lattice.phones[nodes]
        joint, _ = timed_path(phones, edges, self.decoder.topology, scores, lags=True)
        score = joint.score + self._choices[word][pronunciation][1]
        return joint._replace(score=score, last_node=path.last_node)

    def _weigh(
        self, paths: list[StatePath], scores: NDArray[np.float32], ceiling: NDArray[np.float32]
    ) -> list[_Candidate]:
        """Each word's first path, best first; of homophones, the list's first.

        The search counts frames, so a long vowel outvotes a short burst. A candidate's total also
        counts each subphone once, how likely its duration is, and the sound left to its pauses.
        """
        topology, durations, ranking = self.decoder.topology, self.decoder.durations, self._ranking
        found: dict[int, _Candidate] = {}
        for path in paths:
            if (word := int(self._endings[path.last_node, 0])) in found:
                continue
            subphones, lengths, merit, shortfall, pause_loss = _by_subphone(
                path.steps, topology.pdfs, topology.element, scores, ceiling, ranking.allowance
            )
            total = path.score + ranking.subphone_weight * merit - ranking.pause_weight * pause_loss
            if durations:
                total += ranking.duration_weight * durations.log_score(subphones, lengths)
            found[word] = _Candidate(word, total, shortfall, path)
        return sorted(found.values(), key=lambda each: (-each.total, each.word))

    def _ranked(self, found: list[_Candidate], n_best: int) -> Recognition:
        found, ranking = sorted(found, key=lambda each: -each.total), self._ranking
        # The worse even the best word fits, the less its lead over the others means.
        temperature = ranking.temperature * max(1, found[0].shortfall / ranking.usual_shortfall)
        shares = [math.exp((each.total - found[0].total) / temperature) for each in found]
        outside = math.exp(min(ranking.doubt_slope * (found[0].shortfall / ranking.doubt - 1), 50))
        whole = sum(shares) + outside
        ranked = [(self.words[each.word], p / whole) for each, p in zip(found, shares, strict=True)]
        return Recognition(*ranked[0], ranked[:n_best])


def _joined(words: Sequence[Pronunciations]) -> Pronunciations:
    if len(words) == 1:
        return words[0]
    return [
        ([phone for string, _ in phrase for phone in string], sum(w for _, w in phrase))
        for phrase in islice(product(*words), _MOST_VARIANTS)
    ]


@kernel
def _by_subphone(
    steps: Any,
    table: NDArray[np.int32],
    element: NDArray[np.int32],
    scores: NDArray[np.float32],
    ceiling: NDArray[np.float32],
    allowed_share: float,
) -> tuple[NDArray[np.int32], NDArray[np.int64], float, float, float]:
    """A path's subphones and their lengths, its merit, its mean shortfall and its pauses' loss.

    A subphone's shortfall is how far its frames score, on average, below their best labels. Its
    merit is what that leaves of an allowance, so that a word gains nothing by being short.
    """
    subphones, lengths = np.empty(len(steps), np.int32), np.zeros(len(steps), np.int64)
    losses, bests = np.zeros(len(steps)), np.zeros(len(steps))
    last = -1
    for t in range(len(steps)):
        a, b, crossed = steps[t].left, steps[t].right, steps[t].crossed
        subphone = element[table[a, b, crossed & 1, 0]]
        if last < 0 or subphones[last] != subphone:
            last += 1
            subphones[last] = subphone
        lengths[last] += 1
        bests[last] += ceiling[t]
        losses[last] += ceiling[t]
        for k in range(table.shape[3]):
            losses[last] -= scores[t, table[a, b, crossed >> k & 1, k]]
    allowance, shortfall, pause_loss, spoken = 0.0, 0.0, 0.0, 0
    for i in range(last + 1):
        if subphones[i] == PAUSE_PHONE:
            pause_loss += losses[i]
        else:
            allowance += allowed_share * bests[i] / lengths[i]
            shortfall += losses[i] / lengths[i]
            spoken += 1
    merit = allowance - shortfall
    return subphones[: last + 1], lengths[: last + 1], merit, shortfall / spoken, pause_loss
