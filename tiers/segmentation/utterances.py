"""A corpus of phone strings, held as flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.phonetics import phone_sets
from tiers.phonetics.phone_sets import PhoneSet

Word = Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class Utterances:
    """Phone strings with their division into words, which no segmenter looks at.

    Utterance `i` is `codes[offsets[i] : offsets[i + 1]]`, and may be empty. The arrays after
    `offsets` have one entry for each entry of `codes`.
    """

    symbols: tuple[str, ...]
    codes: NDArray[np.int64]  # indices into `symbols`
    offsets: NDArray[np.int64]
    starts: NDArray[np.bool_]  # whether a word starts here
    stressed: NDArray[np.bool_]
    flips: NDArray[np.int64]  # a bit for each feature that departs from the phone's own
    phone_set: PhoneSet
    vowels: frozenset[str] | None = None  # the syllable nuclei, if the user names them
    name: str = "the input"

    @classmethod
    def from_words(
        cls, utterances: Iterable[Iterable[Word]], phone_set: str | PhoneSet
    ) -> Utterances:
        """From a list of words for each utterance; one not yet segmented is a single word."""
        phones = phone_sets.phone_set(phone_set)
        flat: list[str] = []
        word_starts, offsets = [], [0]
        for words in utterances:
            for word in filter(None, words):
                word_starts.append(len(flat))
                flat += word
            offsets.append(len(flat))
        index = {symbol: code for code, symbol in enumerate(dict.fromkeys(flat))}
        codes = np.array([index[symbol] for symbol in flat], dtype=np.int64)
        starts = np.zeros(len(flat), dtype=bool)
        starts[word_starts] = True
        stressed = _stressed(list(index), phones)[codes]
        flips = np.zeros_like(codes)
        return cls(tuple(index), codes, np.array(offsets), starts, stressed, flips, phones)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{len(self)} utterances, {len(self.codes)} phones in {self.phone_set.name}>"

    def __getitem__(self, lines: slice | ArrayLike) -> Utterances:
        """The utterances picked by a slice, a mask or an array of indices."""
        picked = np.atleast_1d(np.arange(len(self))[lines])  # type: ignore[index]
        lengths = np.diff(self.offsets)[picked]
        offsets = np.append(0, np.cumsum(lengths))
        phones = np.arange(offsets[-1]) + np.repeat(self.offsets[picked] - offsets[:-1], lengths)
        columns = ("codes", "starts", "stressed", "flips")
        return replace(self, offsets=offsets, **{c: getattr(self, c)[phones] for c in columns})

    @property
    def initial(self) -> NDArray[np.bool_]:
        """For each phone, whether it is the first of its utterance."""
        initial = np.zeros(len(self.codes) + 1, dtype=bool)
        initial[self.offsets] = True
        return initial[:-1]

    @property
    def is_segmented(self) -> bool:
        """Whether any utterance has more than one word."""
        return bool(np.any(self.starts & ~self.initial))

    def with_starts(self, starts: NDArray[np.bool_]) -> Utterances:
        """The same phones in other words. An utterance always starts a word."""
        return replace(self, starts=starts | self.initial)

    def words(self) -> list[list[tuple[str, ...]]]:
        """For each utterance, its words as tuples of symbols."""
        flat = [self.symbols[code] for code in self.codes.tolist()]
        edges = np.append(np.flatnonzero(self.starts), len(flat))
        words = [tuple(flat[start:stop]) for start, stop in pairwise(edges.tolist())]
        firsts = np.searchsorted(edges, self.offsets).tolist()
        return [words[start:stop] for start, stop in pairwise(firsts)]

    def lines(self, *, separator: str = "") -> list[str]:
        """Each utterance with spaces between its words, and `separator` between phones."""
        return [" ".join(map(separator.join, words)) for words in self.words()]

    def unknown_symbols(self) -> str:
        """The symbols that the phone set lacks, each with its first line, or "" if none."""
        codes, firsts = np.unique(self.codes, return_index=True)
        lines = np.searchsorted(self.offsets, firsts, side="right")
        unknown = [
            f"line {line}: unknown symbol {self.symbols[code]!r}"
            for line, code in sorted(zip(lines.tolist(), codes.tolist(), strict=True))
            if self.phone_set.phone(self.symbols[code]) is None
        ]
        return "; ".join(unknown[:10] + [f"and {len(unknown) - 10} more"] * (len(unknown) > 10))


def _stressed(symbols: list[str], phone_set: PhoneSet) -> NDArray[np.bool_]:
    """Stress as the symbols mark it; if none does, on every vowel but schwa, as in the paper."""
    levels = [phone_set.stress(symbol) for symbol in symbols]
    if any(level is not None for level in levels):
        return np.array([level == 1 for level in levels], dtype=bool)
    phones = map(phone_set.phone, symbols)
    return np.array([bool(p and p.is_vowel and p.ipa[0] not in "əɚɨᵻ") for p in phones], dtype=bool)
