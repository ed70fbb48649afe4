"""Everything about the phone strings that sampling does not change, worked out once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.util.jit import kernel

# Strings are known by number. One that occurs only once can never be reused, so needs none.
UNIQUE, EMPTY = 0, 1
LONGEST_STRING = 40
# A string is a poor start for a word if it starts utterances at under this share of the usual rate.
RARELY_INITIAL = 0.375
INITIAL_PRIOR_COUNT = 1.0
INITIAL_WEIGHT = 1.5

# Position `p` is the point before phone `p`. Utterances are set apart by a gap of one phone.
POSITION = np.dtype(
    [
        ("is_vowel", np.int32),
        ("previous_vowel", np.int32),  # or the gap before, if there is none
        ("next_vowel", np.int32),  # or the gap after
        ("phone", np.int32),  # this phone, as a string
        ("onset", np.int32),  # the string of consonants from here on
        ("coda", np.int32),  # the string of consonants up to here
        ("onset_prior", np.float64),
        ("coda_prior", np.float64),
        ("start_weight", np.float64),
    ],
    align=True,
)


class Text(NamedTuple):
    """`strings[rows[p] + n - 1]` is the string of `n` phones before `p`, as far as they recur."""

    positions: NDArray
    rows: NDArray[np.int64]
    strings: NDArray[np.int32]
    utterances: NDArray[np.int64]  # the start and stop of each that has a vowel
    n_strings: int
    vowel_prior: float


def index_text(phones: NDArray[np.int64], vowels: NDArray[np.bool_]) -> Text:
    """Index a stream of phones in which -1 stands before, between and after the utterances."""
    rows, strings, n_strings = _recurring_strings(phones)
    here, gap = np.arange(len(phones)), phones < 0
    stops = vowels | gap
    previous = np.append(0, np.maximum.accumulate(np.where(stops, here, 0))[:-1])
    following = np.minimum.accumulate(np.where(stops, here, here[-1])[::-1])[::-1]

    def numbered(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.int32]:
        return _strings_at(rows, strings, starts, np.minimum(ends, here[-1]))

    positions = np.zeros(len(phones), POSITION)
    positions["is_vowel"] = vowels
    positions["previous_vowel"], positions["next_vowel"] = previous, following
    positions["phone"] = numbered(here, here + 1)
    positions["onset"] = numbered(here, following)
    positions["coda"] = numbered(previous + 1, here)
    costs = np.append(0, np.cumsum(_consonant_costs(phones, ~stops)))
    positions["onset_prior"] = _cluster_prior(costs[following] - costs[here])
    positions["coda_prior"] = _cluster_prior(costs[here] - costs[previous + 1])
    has_more = ~np.append(gap[1:], True)[following]
    positions["start_weight"] = _start_weights(numbered(here, following + 1 + has_more), gap)

    edges = np.flatnonzero(gap)
    utterances = np.column_stack([edges[:-1] + 1, edges[1:]])
    utterances = utterances[vowels[following[utterances[:, 0]]]]
    vowel_prior = 1 / max(len(np.unique(phones[vowels])), 1)
    return Text(positions, rows, strings, utterances, n_strings, vowel_prior)


@kernel
def string_at(rows: NDArray, strings: NDArray, start: int, stop: int) -> int:
    """The number of the string between two positions."""
    if stop <= start:
        return EMPTY
    index = rows[stop] + stop - start - 1
    return strings[index] if index < rows[stop + 1] else UNIQUE


@kernel
def _strings_at(rows: NDArray, strings: NDArray, starts: NDArray, stops: NDArray) -> NDArray:
    found = np.empty(len(starts), np.int32)
    for i in range(len(starts)):
        found[i] = string_at(rows, strings, starts[i], stops[i])
    return found


def _recurring_strings(phones: NDArray[np.int64]) -> tuple[NDArray, NDArray, int]:
    """Number the strings that recur, growing them leftwards a phone at a time."""
    ends = np.arange(1, len(phones))
    numbers = np.zeros(len(ends), dtype=np.int64)
    depths = np.zeros(len(phones), dtype=np.int64)
    found, n_strings, n_phones = [], EMPTY + 1, phones.max() + 1
    for length in range(1, LONGEST_STRING + 1):
        inside = phones[ends - length] >= 0
        ends = ends[inside]
        keys = numbers[inside] * n_phones + phones[ends - length]
        _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
        recurs = counts > 1
        numbers = (n_strings + np.cumsum(recurs) - 1)[kinds][recurs[kinds]]
        ends = ends[recurs[kinds]]
        n_strings += int(recurs.sum())
        depths[ends] = length
        found.append((ends.astype(np.int32), numbers.astype(np.int32)))
    rows = np.append(0, np.cumsum(depths))
    strings = np.empty(rows[-1], dtype=np.int32)
    for column, (stops, numbered) in enumerate(found):
        strings[rows[stops] + column] = numbered
    return rows, strings, n_strings


def _consonant_costs(phones: NDArray[np.int64], consonants: NDArray[np.bool_]) -> NDArray:
    """-log of the chance that a cluster goes on (a half), and with this consonant."""
    spoken = phones[consonants]
    costs = np.zeros(len(phones))
    costs[consonants] = -np.log(0.5 * np.bincount(spoken)[spoken] / len(spoken))
    return costs


def _cluster_prior(costs: NDArray[np.float64]) -> NDArray[np.float64]:
    # The cap keeps a freak run of consonants from underflowing to an impossible utterance.
    return 0.5 * np.exp(-np.minimum(costs, 60))


def _start_weights(openings: NDArray[np.int32], gap: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Below 1 where what follows, up to one phone past its vowel, hardly ever starts an utterance.

    The grammar alone takes a suffix such as "-ing" for a word: it recurs after many stems.
    """
    seen = np.bincount(openings, weights=~gap)
    initial = np.bincount(openings, weights=np.roll(gap, 1) & ~gap)
    enough = RARELY_INITIAL * seen * initial.sum() / seen.sum()
    share = (initial + INITIAL_PRIOR_COUNT) / (enough + INITIAL_PRIOR_COUNT)
    weights = np.minimum(share, 1) ** INITIAL_WEIGHT
    weights[UNIQUE] = 1
    return weights[openings]
