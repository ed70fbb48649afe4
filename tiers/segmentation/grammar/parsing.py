"""Drawing one parse of a string from the grammar: sums forwards, then choices backwards.

No category contains itself and each has one parent, so the grammar is a finite-state machine in
which a stored string is an arc. Time is linear in the string's length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.jit import kernel
from tiers.segmentation.grammar.state import (
    CODA,
    FUNCTION,
    HEAD,
    MEDIAL,
    N_CATEGORIES,
    ONSET,
    VOWEL,
    WORD,
    State,
)
from tiers.segmentation.grammar.text import Text

# Pseudo-counts behind the spelling of new words, by ONSET, VOWEL, MEDIAL and CODA.
SMOOTHING = (10.0, 25.0, 50.0, 10.0)

# At each position, for each category, the summed probability of the parses in which it...
REUSED = 0  # starts here as a stored string, divided by that string's weight
FRESH = 1  # starts here at a new table
ENDED = 2  # ends here
SPELT = 3  # is a new word whose first vowel is this phone
# ...and, in the slots of SPELT that the phrases leave free, single numbers:
LATER_VOWEL = 0  # a new Word has this phone as a later vowel
SCALE = 1  # what everything after this phone was multiplied by, against underflow
NEW_ONSET = 2  # the probability of the consonants from here on, as an onset
FROM_FIRST = 3  # the share of LATER_VOWEL in which this is the second vowel


class Chart(NamedTuple):
    """Room to parse in."""

    sums: NDArray[np.float64]  # [position, REUSED..., category]
    rates: NDArray[np.float64]  # [1 / total weight, chance of a new table, discount][category]
    steps: NDArray[np.int64]
    stops: NDArray[np.int64]


def empty_chart(text: Text) -> Chart:
    """A chart that fits every utterance."""
    size = int(np.diff(text.utterances).max(initial=0)) + 1
    return Chart(
        np.zeros((size, 4, N_CATEGORIES)),
        np.zeros((3, N_CATEGORIES)),
        np.zeros((4 * size, 4), dtype=np.int64),
        np.zeros(N_CATEGORIES, dtype=np.int64),
    )


@kernel
def _another_syllable(totals: NDArray) -> tuple[float, float]:
    """The chances that a new Word goes on after its first syllable, and after a later one."""
    seen = totals[0].syllables
    second = (seen[0, 1] + 1) / (seen[0, 0] + seen[0, 1] + 2)
    return second, (seen[1, 1] + 1) / (seen[1, 0] + seen[1, 1] + 2)


@kernel
def sum_forwards(text: Text, state: State, chart: Chart, root: int, start: int, stop: int) -> None:
    """Fill the chart for the phones from `start` to `stop` as the parts of one `root`."""
    positions, rows, strings = text.positions, text.rows, text.strings
    categories, counts, pieces, totals = state.categories, state.counts, state.pieces, state.totals
    sums, rates = chart.sums, chart.rates
    for c in range(N_CATEGORIES):
        category = categories[c]
        rates[0, c] = 1 / (category.customers + category.concentration)
        rates[1, c] = (category.concentration + category.discount * category.tables) * rates[0, c]
        rates[2, c] = category.discount
    per_onset = 1 / (totals[0].pieces[ONSET] + SMOOTHING[ONSET])
    per_vowel = 1 / (totals[0].pieces[VOWEL] + SMOOTHING[VOWEL])
    per_medial = 1 / (totals[0].pieces[MEDIAL] + SMOOTHING[MEDIAL])
    per_coda = 1 / (totals[0].pieces[CODA] + SMOOTHING[CODA])
    second, further = _another_syllable(totals)

    last_vowel, vowel, nucleus = positions[stop].previous_vowel - start, -1, 0.0
    for j in range(stop - start + 1):
        here = positions[start + j]
        for c in range(N_CATEGORIES):
            sums[j, REUSED, c] = sums[j, FRESH, c] = sums[j, ENDED, c] = 0.0
        sums[j, SPELT, SCALE], sums[j, SPELT, NEW_ONSET] = 1.0, 0.0
        inside = vowel >= 0 and j <= last_vowel

        if inside or j == stop - start:
            row, scale = rows[start + j], 1.0
            for i in range(vowel, max(j - (rows[start + j + 1] - row), 0) - 1, -1):
                string = strings[row + j - i - 1]
                scale *= sums[i, SPELT, SCALE]
                for c in range(N_CATEGORIES):
                    weight = counts[string, 0, c] - rates[2, c] * counts[string, 1, c]
                    sums[j, ENDED, c] += sums[i, REUSED, c] * weight * scale
            ending = (pieces[here.coda, CODA] + SMOOTHING[CODA] * here.coda_prior) * per_coda
            ending *= nucleus
            for c in range(WORD + 1, N_CATEGORIES):
                sums[j, ENDED, c] += sums[vowel, SPELT, c] * ending
            short = sums[vowel, SPELT, WORD] * (1 - second)
            sums[j, ENDED, WORD] += (
                short + sums[vowel, SPELT, LATER_VOWEL] * (1 - further)
            ) * ending
            for c in range(WORD - 1, 0, -1):
                sums[j, ENDED, c] += sums[j, ENDED, c + HEAD] * (1 - categories[c].more_heads)

        if inside or j == 0:
            wanted = 1.0 if j == 0 else 0.0
            for c in range(root, WORD):
                category = categories[c]
                fresh = wanted if c == root else wanted * rates[1, c]
                sums[j, FRESH, c], sums[j, REUSED, c] = fresh, wanted * rates[0, c]
                after_function = sums[j, ENDED, c + FUNCTION] * here.start_weight if c else 0.0
                function = fresh * category.first_function
                function += after_function * category.more_functions
                sums[j, FRESH, c + FUNCTION] = function * rates[1, c + FUNCTION]
                sums[j, REUSED, c + FUNCTION] = function * rates[0, c + FUNCTION]
                wanted = fresh * (1 - category.first_function)
                wanted += after_function * (1 - category.more_functions)
                wanted += sums[j, ENDED, c + HEAD] * here.start_weight * category.more_heads
            sums[j, FRESH, WORD] = wanted * rates[1, WORD]
            sums[j, REUSED, WORD] = wanted * rates[0, WORD]
            onset = pieces[here.onset, ONSET] + SMOOTHING[ONSET] * here.onset_prior
            sums[j, SPELT, NEW_ONSET] = onset * per_onset

        if j <= last_vowel and here.is_vowel:
            for c in range(WORD, N_CATEGORIES):
                spelt = 0.0
                for i in range(vowel + 1, j + 1):
                    spelt += sums[i, FRESH, c] * sums[i, SPELT, NEW_ONSET]
                sums[j, SPELT, c] = spelt
            later = 0.0
            if vowel >= 0:
                gap = positions[start + vowel + 1]
                medial = pieces[gap.onset, MEDIAL] + SMOOTHING[MEDIAL] * gap.onset_prior
                from_first = sums[vowel, SPELT, WORD] * second
                later = from_first + sums[vowel, SPELT, LATER_VOWEL] * further
                sums[j, SPELT, FROM_FIRST] = from_first / later
                later *= nucleus * medial * per_medial
            sums[j, SPELT, LATER_VOWEL] = later
            sums[j, SPELT, SCALE] = 1 / (sums[j, SPELT, WORD] + later)
            nucleus = (pieces[here.phone, VOWEL] + SMOOTHING[VOWEL] * text.vowel_prior) * per_vowel
            nucleus *= sums[j, SPELT, SCALE]
            vowel = j


@kernel
def _new_word_start(
    positions: NDArray, sums: NDArray, category: int, start: int, j: int, short_odds: float
) -> int:
    """Choose where the new word that ends at `j` began."""
    vowel = positions[start + j].previous_vowel - start
    if category == WORD:
        short = sums[vowel, SPELT, WORD] * short_odds
        first = short / (short + sums[vowel, SPELT, LATER_VOWEL])
        while sums[vowel, SPELT, LATER_VOWEL] > 0 and np.random.random() >= first:
            first = sums[vowel, SPELT, FROM_FIRST]
            vowel = positions[start + vowel].previous_vowel - start
    left = np.random.random() * sums[vowel, SPELT, category]
    chosen = earliest = max(positions[start + vowel].previous_vowel - start + 1, 0)
    for i in range(vowel, earliest - 1, -1):
        weight = sums[i, FRESH, category] * sums[i, SPELT, NEW_ONSET]
        if weight > 0 and left >= 0:
            chosen, left = i, left - weight
    return chosen


@kernel
def choose_backwards(
    text: Text, state: State, chart: Chart, root: int, start: int, stop: int
) -> int:
    """Draw a parse from a filled chart into `chart.steps`, and return their number."""
    positions, rows, strings, counts = text.positions, text.rows, text.strings, state.counts
    sums, steps, stops = chart.sums, chart.steps, chart.stops
    j, c, n_steps = stop - start, root + HEAD, 0
    second, further = _another_syllable(state.totals)
    short_odds = (1 - second) / (1 - further)
    while True:
        # A `c` ends at `j`: is it a stored string?
        stops[c], is_new = j, True
        left, row, scale = np.random.random() * sums[j, ENDED, c], rows[start + j], 1.0
        vowel = positions[start + j].previous_vowel - start
        for i in range(vowel, max(j - (rows[start + j + 1] - row), 0) - 1, -1):
            string = strings[row + j - i - 1]
            scale *= sums[i, SPELT, SCALE]
            weight = counts[string, 0, c] - chart.rates[2, c] * counts[string, 1, c]
            left -= sums[i, REUSED, c] * weight * scale
            if left < 0:
                j, is_new = i, False
                break
        if is_new and c < WORD:
            c += HEAD
            continue
        if is_new:
            j = _new_word_start(positions, sums, c, start, j, short_odds)
        # The `c` starts at `j`: what precedes it in its parent, if anything?
        while True:
            steps[n_steps, 0], steps[n_steps, 3] = c, is_new
            steps[n_steps, 1], steps[n_steps, 2] = start + j, start + stops[c]
            n_steps += 1
            is_head = c <= WORD
            c -= HEAD if is_head else FUNCTION
            parent, weight = state.categories[c], positions[start + j].start_weight
            head = sums[j, ENDED, c + HEAD] * weight * parent.more_heads if is_head else 0.0
            function = sums[j, ENDED, c + FUNCTION] * weight if c else 0.0
            function *= 1 - parent.more_functions if is_head else parent.more_functions
            nothing = 1 - parent.first_function if is_head else parent.first_function
            left = np.random.random() * (head + function + nothing * sums[j, FRESH, c])
            if left < head + function:
                c += HEAD if left < head else FUNCTION
                break
            if c == root:
                return n_steps
            is_new = True
