"""The default segmenter: an adaptor grammar of syllables, words, function words and phrases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from os import cpu_count
from typing import Self

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from tiers.segmentation.grammar.sampler import run_chain
from tiers.segmentation.grammar.text import index_text
from tiers.segmentation.utterances import Utterances
from tiers.segmentation.vowels import find_vowels

# A boundary with fewer votes than this is dropped if a piece beside it is bound to its neighbour.
DOUBTFUL = 0.85
BOUND = 0.9


@dataclass(kw_only=True)
class CollocationSegmenter:
    """Learns the words of a corpus while segmenting it, by the vote of several short chains.

    The result depends on `seed`, but not on `jobs`, the number of threads.
    """

    chains: int = 10
    sweeps: int = 8
    seed: int = 0
    jobs: int | None = None
    _training: tuple[Utterances, ...] = field(default=(), init=False, repr=False)

    def fit(self, corpus: Utterances) -> Self:
        """Keep a corpus to learn from, together with each one that is segmented."""
        self._training = (corpus,)
        return self

    def segment(self, corpus: Utterances) -> Utterances:
        """The corpus with the words that were found."""
        phones, vowels, places = _distinct_utterances([corpus, *self._training])
        votes = _pooled(self._votes(phones, vowels), vowels | (phones < 0))
        return corpus.with_starts(_word_starts(phones, votes)[places])

    def boundary_probabilities(self, corpus: Utterances) -> NDArray[np.float64]:
        """For each phone, the share of samples in which it starts a word."""
        phones, vowels, places = _distinct_utterances([corpus, *self._training])
        return np.maximum(self._votes(phones, vowels)[places], corpus.initial)

    def _votes(self, phones: NDArray[np.int64], vowels: NDArray[np.bool_]) -> NDArray[np.float64]:
        if min(self.chains, self.sweeps) < 1:
            raise ValueError(
                f"chains and sweeps must be at least 1, not {self.chains, self.sweeps}"
            )
        votes = np.zeros(len(phones))
        if not vowels.any():
            return votes
        chain = partial(run_chain, index_text(phones, vowels), self.sweeps)
        seeds = np.random.SeedSequence(self.seed).spawn(self.chains)
        with ThreadPoolExecutor(self.jobs or cpu_count()) as pool:
            results = pool.map(chain, seeds)
            for shares in tqdm(results, "chains", self.chains, leave=False, delay=1, disable=None):
                votes += shares
        return votes / self.chains


def _distinct_utterances(corpora: list[Utterances]) -> tuple[NDArray, NDArray, NDArray]:
    """One stream with each utterance once, its vowels, and where the first corpus's phones are.

    A repeat says nothing new about where its words end. A phone with changed features counts as
    a phone of its own.
    """
    numbers: dict[tuple[str, int], int] = {}
    is_vowel: dict[int, bool] = {}
    starts: dict[tuple[int, ...], int] = {}
    stream, places = [-1], []
    # The larger corpus goes first, as it tells the vowels better.
    for corpus in {id(c): c for c in sorted(corpora, key=len, reverse=True)}.values():
        kinds, tokens = np.unique(corpus.codes << 32 | corpus.flips, return_inverse=True)
        vowels, renumbered = find_vowels(corpus), []
        for code, flips in (divmod(kind, 2**32) for kind in kinds.tolist()):
            renumbered.append(numbers.setdefault((corpus.symbols[code], flips), len(numbers)))
            is_vowel.setdefault(renumbered[-1], bool(vowels[code]))
        phones = np.array(renumbered, dtype=np.int64)[tokens]
        for start, stop in pairwise(corpus.offsets.tolist()):
            utterance = tuple(phones[start:stop].tolist())
            if utterance not in starts:
                starts[utterance] = len(stream)
                stream += (*utterance, -1)
            if corpus is corpora[0]:
                places.append(starts[utterance] - start)
    shifts = np.repeat(np.array(places, dtype=np.int64), np.diff(corpora[0].offsets))
    vowel_table = np.array([*is_vowel.values(), False])
    return np.array(stream), vowel_table[stream], shifts + np.arange(len(shifts))


def _pooled(votes: NDArray[np.float64], stops: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Give all the votes between two vowels to the likeliest place, so that they are not split."""
    runs = np.cumsum(np.roll(stops, 1))
    best = np.lexsort((-votes, runs))[np.flatnonzero(np.diff(runs, prepend=0))]
    pooled = np.zeros_like(votes)
    pooled[best] = np.bincount(runs, weights=votes)[runs[best]]
    return pooled


def _word_starts(phones: NDArray[np.int64], votes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The majority's boundaries, less doubtful ones beside a piece that is found nowhere else.

    To the grammar, a word that always stands in one phrase and a syllable of that phrase are
    much alike, so the chains divide over "a|lice" and "ba|lloon".
    """
    gap = phones < 0
    starts = (votes > 0.5) | gap | np.roll(gap, 1)
    edges = np.flatnonzero(starts)
    numbers: dict[bytes, int] = {}
    spans = pairwise([*edges.tolist(), len(phones)])
    words = np.array([numbers.setdefault(phones[a:b].tobytes(), len(numbers)) for a, b in spans])
    inner = ~gap[edges[:-1]] & ~gap[edges[1:]]
    left, right, joints = words[:-1][inner], words[1:][inner], edges[1:][inner]
    _, pairs, together = np.unique(
        left * len(numbers) + right, return_inverse=True, return_counts=True
    )
    counts = np.bincount(words)
    bound = together[pairs] >= BOUND * np.minimum(counts[left], counts[right])
    doubtful = (np.bincount(pairs, weights=votes[joints]) < DOUBTFUL * together)[pairs]
    starts[joints[bound & doubtful]] = False
    return starts
