"""How well words were found. Every figure is a percentage."""

from dataclasses import dataclass
from math import erfc, sqrt
from typing import NamedTuple, Self, SupportsInt

import numpy as np
from numpy.typing import NDArray

from tiers.errors import MismatchError
from tiers.segmentation.utterances import Utterances


@dataclass(frozen=True)
class Tally:
    """The paper's accuracy and completeness are the precision and recall of word tokens."""

    hits: int
    false_alarms: int
    misses: int

    @classmethod
    def of(cls, hits: SupportsInt, *, found: SupportsInt, true: SupportsInt) -> Self:
        right = int(hits)
        return cls(right, int(found) - right, int(true) - right)

    @property
    def precision(self) -> float:
        return 100 * self.hits / max(self.hits + self.false_alarms, 1)

    @property
    def recall(self) -> float:
        return 100 * self.hits / max(self.hits + self.misses, 1)

    @property
    def f(self) -> float:
        return 200 * self.hits / max(2 * self.hits + self.false_alarms + self.misses, 1)

    accuracy, completeness = precision, recall


class SegmentationScores(NamedTuple):
    """Boundaries are those inside utterances, since the edges are given."""

    tokens: Tally
    types: Tally
    boundaries: Tally

    def __str__(self) -> str:
        rows = (
            f"{name}\t{tally.precision:.1f}\t{tally.recall:.1f}\t{tally.f:.1f}"
            for name, tally in self._asdict().items()
        )
        return "\n".join(["measure\tprecision\trecall\tF", *rows])


def score_words(reference: Utterances, hypothesis: Utterances) -> SegmentationScores:
    """Compare two segmentations of the same phones."""
    _check_same_phones(reference, hypothesis)
    true, found = reference.starts, hypothesis.starts
    shared = np.append(true & found, True)
    # A word is right if it is between two shared boundaries, with no other in between.
    agreed = shared[np.append(true | found, True)]
    tokens = Tally.of(np.sum(agreed[:-1] & agreed[1:]), found=found.sum(), true=true.sum())
    true_types, found_types = _types(reference), _types(hypothesis)
    types = Tally.of(len(true_types & found_types), found=len(found_types), true=len(true_types))
    inner = ~reference.initial
    boundaries = Tally.of(
        shared[:-1][inner].sum(), found=found[inner].sum(), true=true[inner].sum()
    )
    return SegmentationScores(tokens, types, boundaries)


def _types(corpus: Utterances) -> set[tuple[str, ...]]:
    return {word for words in corpus.words() for word in words}


def _spelt(corpus: Utterances) -> NDArray[np.str_]:
    return np.array(corpus.symbols, dtype=str)[corpus.codes]


def _check_same_phones(reference: Utterances, hypothesis: Utterances) -> None:
    same_lengths = np.array_equal(reference.offsets, hypothesis.offsets)
    if same_lengths and np.array_equal(_spelt(reference), _spelt(hypothesis)):
        return
    pairs = enumerate(zip(reference.words(), hypothesis.words(), strict=False), 1)
    different = (number for number, (one, other) in pairs if sum(one, ()) != sum(other, ()))
    line = next(different, min(len(reference), len(hypothesis)) + 1)
    raise MismatchError(
        f"{hypothesis.name}: line {line}: the phones are not those of {reference.name}; "
        "score two segmentations of one corpus"
    )


def chi_squared(one: Tally, other: Tally, *, measure: str) -> tuple[float, float]:
    """Pearson's statistic and its p-value, for a difference in `accuracy` or `completeness`.

    The table is hits against false alarms or misses, with no continuity correction.
    """
    errors = {"accuracy": "false_alarms", "completeness": "misses"}[measure]
    a, b, c, d = one.hits, getattr(one, errors), other.hits, getattr(other, errors)
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    statistic = (a + b + c + d) * (a * d - b * c) ** 2 / max(margins, 1)
    return statistic, erfc(sqrt(statistic / 2))
