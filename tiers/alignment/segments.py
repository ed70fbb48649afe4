"""The dictionary's phones with their times, and the tiers that spell them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.describing import grouped
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.annotation import Tier
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.syllables import syllabify
from tiers.phonetics.transcript import Token
from tiers.search.joint import run_edges
from tiers.search.lattice import BETWEEN_WORDS, NOISE, ORIGIN

NOISE_PHONE, PAUSE_SYMBOL = "spn", "sil"  # as Kaldi and MFA write them
UNSAID = -1
_SLIVER = 0.005  # seconds for a phone that was not said
_PHRASE = 16  # phones: so few may have been swallowed, or cut off with an edge of the sound
_ROOMIER = 16
_MOST_LENT = 0.4  # of a neighbour's time, at each of its ends


@dataclass(frozen=True, eq=False)
class Segments:
    """A row for each phone, pause or stretch of garbage. A phone that was not said has a sliver."""

    tokens: Sequence[Token]
    phone_map: PhoneMap
    origin: NDArray[np.void]  # see `lattice.ORIGIN`
    heard: NDArray[np.int64]  # the hypothesis's phone, or UNSAID
    times: NDArray[np.float64]  # (rows + 1,)
    confidences: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        found: TieredHypothesis,
        frame_times: NDArray[np.float64],
        tokens: Sequence[Token],
        phone_map: PhoneMap,
        *,
        keep_all: bool,
    ) -> Segments:
        """A short phrase that the search passed over gets slivers too; with `keep_all`, any."""
        visits = found.origin.tolist()
        chosen = {word: number for word, number, _ in visits if number != BETWEEN_WORDS}
        missing = []
        for heard_words, run in groupby(range(len(tokens)), chosen.__contains__):
            phones = []
            for word in run:
                number = chosen.get(word, NOISE if tokens[word].noise else 0)
                string = (
                    phone_map.string(tokens[word].pronunciations[number]) if number >= 0 else [0]
                )
                phones += [(word, number, position) for position in range(len(string))]
            missing += phones if heard_words or keep_all or len(phones) <= _PHRASE else []
        origin = np.array(visits + sorted(set(missing).difference(visits)), ORIGIN)
        # Words in order, each after the pauses before it; the sort keeps those as they came.
        in_word = origin["pronunciation"] != BETWEEN_WORDS
        order = np.lexsort((origin["position"], in_word, origin["word"]))
        origin, heard = origin[order], np.where(order < len(visits), order, UNSAID)
        times = frame_times[found.edges][np.append(0, np.cumsum(heard != UNSAID))]
        _lend_slivers(times, heard == UNSAID, np.where(in_word[order], origin["word"], -1))
        sure = np.append(found.sums(found.posteriors[:, 0]) / found.lengths, 0)[heard]
        sure[origin["pronunciation"] == NOISE] = np.nan
        return cls(tokens, phone_map, origin, heard, times, sure)

    @cached_property
    def words(self) -> NDArray[np.int32]:
        """Each row's token, or -1."""
        return np.where(self.origin["pronunciation"] == BETWEEN_WORDS, -1, self.origin["word"])

    @cached_property
    def symbols(self) -> tuple[list[str], NDArray[np.int64]]:
        """The lexicon's symbols in order, and for each row its symbol, or -1."""
        symbols: list[str] = []
        keys: list[int] = []
        for word, pronunciation, position in self.origin.tolist():
            if pronunciation in (BETWEEN_WORDS, NOISE):
                keys.append(len(symbols) if pronunciation == NOISE else -1)
                if pronunciation == NOISE:
                    symbols.append(PAUSE_SYMBOL if self.tokens[word].pause else NOISE_PHONE)
            elif position == 0:
                for symbol in self.tokens[word].pronunciations[pronunciation]:
                    keys += [len(symbols)] * len(self.phone_map[symbol])
                    symbols.append(symbol)
        return symbols, np.array(keys)

    def words_tier(self, confidences: NDArray[np.float64]) -> Tier:
        noises = [token.noise for token in self.tokens]
        sure = np.append(np.where(noises, np.nan, np.nan_to_num(confidences)), np.nan)[self.words]
        return grouped("words", self.words, [t.text for t in self.tokens], self.times, sure)

    def phones_tier(self, *, ipa: bool) -> Tier:
        symbols, keys = self.symbols
        labels = list(map(self.phone_map.written.ipa, symbols)) if ipa else symbols
        return grouped("phones", keys, labels, self.times, self.confidences)

    def syllables_tier(self, *, ipa: bool) -> Tier:
        written, (symbols, keys) = self.phone_map.written, self.symbols
        labels: list[str] = []
        syllable_of = np.full(len(symbols) + 1, -1)
        for row in np.flatnonzero(
            (self.origin["pronunciation"] >= 0) & (self.origin["position"] == 0)
        ):
            word, pronunciation, _ = self.origin[row].tolist()
            phones = self.tokens[word].pronunciations[pronunciation]
            for start, stop, stress in syllabify(phones, written):
                syllable_of[keys[row] + start : keys[row] + stop] = len(labels)
                mark, said = {1: "ˈ", 2: "ˌ"}.get(stress or 0, ""), phones[start:stop]
                labels.append(mark + "".join(map(written.ipa, said)) if ipa else " ".join(said))
        return grouped("syllables", syllable_of[keys], labels, self.times, self.confidences)


def _lend_slivers(
    times: NDArray[np.float64], unsaid: NDArray[np.bool_], words: NDArray[np.int32]
) -> None:
    """Give time to each run of unsaid rows: a neighbour's in their word, or else in a pause."""
    runs, lengths = run_edges(unsaid), np.diff(times)
    for first, stop in pairwise(runs.tolist()):
        if not unsaid[first]:
            continue
        beside = [row for row in (first - 1, stop) if 0 <= row < len(words)]
        own = [row for row in beside if words[row] >= 0 and words[row] in words[first:stop]]
        # Whole words were said, for all that we know, so they take more where a pause can spare it.
        wanted = {
            row: _SLIVER * (stop - first) * (_ROOMIER if words[row] < 0 else 1)
            for row in own or beside
        }
        lent, lender = max(
            (min(time, _MOST_LENT * lengths[row]), row) for row, time in wanted.items()
        )
        start = times[first] - lent * (lender < first)
        slivers = np.linspace(start, start + lent, stop - first + 1)
        times[first : stop + 1] = slivers.round(5 if lent > 1e-4 * len(slivers) else 12)
