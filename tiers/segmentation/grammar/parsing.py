"""Drawing one parse of a string from the grammar: sums forwards, then choices backwards.

No category contains itself and each has one parent, so the grammar is a finite-state machine in
which a stored string is an arc. Time is linear in the string's length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.segmentation.grammar.state import (
    CODA,
    FUNCTION,
    HEAD,
    MEDIAL,
    N_CATEGORIES,
    ONSET,
    PHRASE3,
    VOWEL,
    WORD,
    SamplerState,
)
from tiers.segmentation.grammar.text import Text
from tiers.util.jit import kernel

# Pseudo-counts behind the spelling of new words, by ONSET, VOWEL, MEDIAL and CODA.
SMOOTHING = (10.0, 25.0, 50.0, 10.0)

_BY_CATEGORY = np.float64, N_CATEGORIES
# At one position, the summed probability of the parses in which each category...
CELL = np.dtype(
    [
        ("reused", *_BY_CATEGORY),  # starts as a stored string, before that string's weight
        ("fresh", *_BY_CATEGORY),  # starts at a new table
        ("ended", *_BY_CATEGORY),  # ends
        ("first_vowel", *_BY_CATEGORY),  # is a new word whose first vowel is this phone
        ("later_vowel", np.float64),  # (Word alone) has this phone as a later vowel
        ("second_share", np.float64),  # the share of `later_vowel` in which it is the second
        ("onset", np.float64),  # the probability of the consonants from here on, as an onset
        ("scale", np.float64),  # multiplies everything after this phone, against underflow
    ]
)
# Per unit of a stored string's weight, for a new table, and off the weight for each table.
RATES = np.dtype([(name, *_BY_CATEGORY) for name in ("reuse", "new", "discount")])


class Chart(NamedTuple):
    """Room to parse in."""

    cells: NDArray
    rates: NDArray
    steps: NDArray[np.int64]  # the parse, as `state.add` takes it
    stops: NDArray[np.int64]  # where the latest of each category ends


def empty_chart(text: Text) -> Chart:
    """A chart that fits every utterance."""
    size = int(np.diff(text.utterances).max(initial=0)) + 1
    return Chart(
        np.zeros(size, CELL),
        np.zeros(1, RATES),
        np.zeros((4 * size, 4), dtype=np.int64),
        np.zeros(N_CATEGORIES, dtype=np.int64),
    )


@kernel
def _another_syllable(totals: NDArray) -> tuple[float, float]:
    """The chances that a new Word goes on after its first syllable, and after a later one."""
    seen = totals[0].syllables
    return seen[0, 1] / (seen[0, 0] + seen[0, 1]), seen[1, 1] / (seen[1, 0] + seen[1, 1])


@kernel
def sum_forwards(
    text: Text, state: SamplerState, chart: Chart, root: int, start: int, stop: int
) -> None:
    """Fill the chart for the phones from `start` to `stop` as the parts of one `root`."""
    positions, rows, strings = text.positions, text.rows, text.strings
    categories, counts, pieces, totals = state.categories, state.counts, state.pieces, state.totals
    cells, rates = chart.cells, chart.rates[0]
    for c in range(N_CATEGORIES):
        category = categories[c]
        rates.reuse[c] = 1 / (category.customers + category.concentration)
        new = category.concentration + category.discount * category.tables
        rates.new[c] = new * rates.reuse[c]
        rates.discount[c] = category.discount
    per_onset = 1 / (totals[0].pieces[ONSET] + SMOOTHING[ONSET])
    per_vowel = 1 / (totals[0].pieces[VOWEL] + SMOOTHING[VOWEL])
    per_medial = 1 / (totals[0].pieces[MEDIAL] + SMOOTHING[MEDIAL])
    per_coda = 1 / (totals[0].pieces[CODA] + SMOOTHING[CODA])
    second, further = _another_syllable(totals)

    last_vowel, vowel, nucleus = positions[stop].previous_vowel - start, -1, 0.0
    for j in range(stop - start + 1):
        here, cell = positions[start + j], cells[j]
        for c in range(N_CATEGORIES):
            cell.reused[c] = cell.fresh[c] = cell.ended[c] = 0.0
        cell.scale, cell.onset = 1.0, 0.0
        inside = vowel >= 0 and j <= last_vowel

        # What can end here, from words up to phrases?
        if inside or j == stop - start:
            row, scale = rows[start + j], 1.0
            for i in range(vowel, max(j - (rows[start + j + 1] - row), 0) - 1, -1):
                count = counts[strings[row + j - i - 1]]
                scale *= cells[i].scale
                for c in range(PHRASE3, N_CATEGORIES):
                    weight = count.customers[c] - rates.discount[c] * count.tables[c]
                    cell.ended[c] += cells[i].reused[c] * weight * scale
            ending = (pieces[here.coda, CODA] + SMOOTHING[CODA] * here.coda_prior) * per_coda
            ending *= nucleus
            for c in range(WORD + 1, N_CATEGORIES):
                cell.ended[c] += cells[vowel].first_vowel[c] * ending
            cell.ended[WORD] += cells[vowel].first_vowel[WORD] * (1 - second) * ending
            cell.ended[WORD] += cells[vowel].later_vowel * (1 - further) * ending
            for c in range(WORD - 1, 0, -1):
                cell.ended[c] += cell.ended[c + HEAD] * (1 - categories[c].more_heads)

        # What can start here, from phrases down to words?
        if inside or j == 0:
            wanted = 1.0 if j == 0 else 0.0
            for c in range(root, WORD):
                category = categories[c]
                fresh = wanted if c == root else wanted * rates.new[c]
                cell.fresh[c], cell.reused[c] = fresh, wanted * rates.reuse[c]
                after_function = cell.ended[c + FUNCTION] * here.start_weight if c else 0.0
                function = fresh * category.first_function
                function += after_function * category.more_functions
                cell.fresh[c + FUNCTION] = function * rates.new[c + FUNCTION]
                cell.reused[c + FUNCTION] = function * rates.reuse[c + FUNCTION]
                wanted = fresh * (1 - category.first_function)
                wanted += after_function * (1 - category.more_functions)
                wanted += cell.ended[c + HEAD] * here.start_weight * category.more_heads
            cell.fresh[WORD] = wanted * rates.new[WORD]
            cell.reused[WORD] = wanted * rates.reuse[WORD]
            onset = pieces[here.onset, ONSET] + SMOOTHING[ONSET] * here.onset_prior
            cell.onset = onset * per_onset

        # New words are spelt from vowel to vowel.
        if j <= last_vowel and here.is_vowel:
            for c in range(WORD, N_CATEGORIES):
                cell.first_vowel[c] = 0.0
            for i in range(vowel + 1, j + 1):
                for c in range(WORD, N_CATEGORIES):
                    cell.first_vowel[c] += cells[i].fresh[c] * cells[i].onset
            later = 0.0
            if vowel >= 0:
                gap = positions[start + vowel + 1]
                medial = pieces[gap.onset, MEDIAL] + SMOOTHING[MEDIAL] * gap.onset_prior
                from_first = cells[vowel].first_vowel[WORD] * second
                later = from_first + cells[vowel].later_vowel * further
                cell.second_share = from_first / later
                later *= nucleus * medial * per_medial
            cell.later_vowel = later
            cell.scale = 1 / (cell.first_vowel[WORD] + later)
            nucleus = (pieces[here.phone, VOWEL] + SMOOTHING[VOWEL] * text.vowel_prior) * per_vowel
            nucleus *= cell.scale
            vowel = j


@kernel
def _new_word_start(
    positions: NDArray, cells: NDArray, category: int, start: int, j: int, short_odds: float
) -> int:
    """Choose where the new word that ends at `j` began."""
    vowel = positions[start + j].previous_vowel - start
    if category == WORD:
        short = cells[vowel].first_vowel[WORD] * short_odds
        first = short / (short + cells[vowel].later_vowel)
        while cells[vowel].later_vowel > 0 and np.random.random() >= first:
            first = cells[vowel].second_share
            vowel = positions[start + vowel].previous_vowel - start
    left = np.random.random() * cells[vowel].first_vowel[category]
    chosen = earliest = max(positions[start + vowel].previous_vowel - start + 1, 0)
    for i in range(vowel, earliest - 1, -1):
        weight = cells[i].fresh[category] * cells[i].onset
        if weight > 0 and left >= 0:
            chosen, left = i, left - weight
    return chosen


@kernel
def choose_backwards(
    text: Text, state: SamplerState, chart: Chart, root: int, start: int, stop: int
) -> int:
    """Draw a parse from a filled chart into `chart.steps`, and return their number."""
    positions, rows, strings, counts = text.positions, text.rows, text.strings, state.counts
    cells, steps, stops = chart.cells, chart.steps, chart.stops
    j, c, n_steps = stop - start, root + HEAD, 0
    second, further = _another_syllable(state.totals)
    short_odds = (1 - second) / (1 - further)
    while True:
        # A `c` ends at `j`: is it a stored string?
        stops[c], is_new = j, True
        left, row, scale = np.random.random() * cells[j].ended[c], rows[start + j], 1.0
        vowel = positions[start + j].previous_vowel - start
        for i in range(vowel, max(j - (rows[start + j + 1] - row), 0) - 1, -1):
            string = strings[row + j - i - 1]
            scale *= cells[i].scale
            weight = (
                counts[string].customers[c] - chart.rates[0].discount[c] * counts[string].tables[c]
            )
            left -= cells[i].reused[c] * weight * scale
            if left < 0:
                j, is_new = i, False
                break
        if is_new and c < WORD:
            c += HEAD
            continue
        if is_new:
            j = _new_word_start(positions, cells, c, start, j, short_odds)
        # The `c` starts at `j`: what precedes it in its parent, if anything?
        while True:
            steps[n_steps, 0], steps[n_steps, 3] = c, is_new
            steps[n_steps, 1], steps[n_steps, 2] = start + j, start + stops[c]
            n_steps += 1
            is_head = c <= WORD
            c -= HEAD if is_head else FUNCTION
            parent, weight = state.categories[c], positions[start + j].start_weight
            head = cells[j].ended[c + HEAD] * weight * parent.more_heads if is_head else 0.0
            function = cells[j].ended[c + FUNCTION] * weight if c else 0.0
            function *= 1 - parent.more_functions if is_head else parent.more_functions
            nothing = 1 - parent.first_function if is_head else parent.first_function
            left = np.random.random() * (head + function + nothing * cells[j].fresh[c])
            if left < head + function:
                c += HEAD if left < head else FUNCTION
                break
            if c == root:
                return n_steps
            is_new = True
