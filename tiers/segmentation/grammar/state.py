"""The grammar, and one chain's analysis of the corpus under it.

    Utterance -> Phrase3+
    Phrase3   -> Function3* Phrase2+
    Phrase2   -> Function2* Phrase1+
    Phrase1   -> Function1* Word+
    Word      -> onset vowel (consonants vowel)* coda
    FunctionN -> onset vowel coda

Every category under Utterance is a Pitman-Yor process, held as a Chinese restaurant: a table is
one string with one analysis, and its customers are the places that use it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.segmentation.grammar.text import UNIQUE, Text, string_at
from tiers.util.jit import kernel

# The categories, parents first. `c` is made of its function words, then of its heads.
UTTERANCE, PHRASE3, PHRASE2, PHRASE1, WORD, FUNCTION3, FUNCTION2, FUNCTION1 = range(8)
N_CATEGORIES = 8
HEAD = 1  # c + HEAD
FUNCTION = 4  # c + FUNCTION

ONSET, VOWEL, MEDIAL, CODA = range(4)
NONE = -1
# Imagined words that end after a syllable, and that go on. They are even, since a chain
# that starts with short words is slow to find long ones.
SYLLABLE_PRIOR = (5, 5)

CATEGORY = np.dtype(
    [
        ("customers", np.float64),
        ("tables", np.float64),
        ("discount", np.float64),
        ("concentration", np.float64),
        ("first_function", np.float64),  # the chance of starting with a function word
        ("more_functions", np.float64),
        ("more_heads", np.float64),
    ]
)
# `start` and `stop` are any one place in the text that has the table's string.
TABLE = np.dtype(
    [(name, np.int32) for name in ("category", "string", "start", "stop", "size", "parts", "next")]
)
COUNTS = np.dtype([(name, np.float32, N_CATEGORIES) for name in ("customers", "tables")])
LINK = np.dtype([("table", np.int32), ("next", np.int32)])
TOTALS = np.dtype(
    [
        ("free_table", np.int64),
        ("free_link", np.int64),
        ("tables_used", np.int64),
        ("pieces", np.float64, 4),  # by ONSET, VOWEL, MEDIAL and CODA
        ("syllables", np.float64, (2, 2)),  # [first or later, last or not]
    ]
)


class SamplerState(NamedTuple):
    """Lists are linked by index and end in NONE; unused tables and links form lists too."""

    categories: NDArray
    tables: NDArray
    links: NDArray  # an analysis is a list of links to tables, from left to right
    counts: NDArray  # of each string
    first_tables: NDArray[np.int32]  # [string, category]
    pieces: NDArray[np.float32]  # [string, ONSET...]: its uses in the words' spellings
    totals: NDArray
    analyses: NDArray[np.int32]  # of each utterance


def empty_state(text: Text) -> SamplerState:
    """A chain that has seen nothing."""
    categories = np.zeros(N_CATEGORIES, CATEGORY)
    categories["discount"] = 0.1
    categories["concentration"] = [1] + [10_000] * 3 + [1000] + [100] * 3
    categories["first_function"][PHRASE3:WORD] = 0.5
    categories["more_functions"][PHRASE3:WORD] = 0.2
    categories["more_heads"][:WORD] = 0.5
    # A vowel is in at most one table at each of four levels.
    capacity = 4 * int(text.positions["is_vowel"].sum()) + 1
    tables, links = np.zeros(capacity, TABLE), np.zeros(capacity, LINK)
    tables["next"] = links["next"] = np.arange(1, capacity + 1)
    totals = np.zeros(1, TOTALS)
    totals["syllables"] = SYLLABLE_PRIOR
    return SamplerState(
        categories,
        tables,
        links,
        np.zeros(text.n_strings, COUNTS),
        np.full((text.n_strings, N_CATEGORIES), NONE, dtype=np.int32),
        np.zeros((text.n_strings, 4), dtype=np.float32),
        totals,
        np.full(len(text.utterances), NONE, dtype=np.int32),
    )


@kernel
def _count_spelling(text: Text, state: SamplerState, table: np.record, change: float) -> None:
    positions, pieces, totals = text.positions, state.pieces, state.totals[0]
    vowel, last = positions[table.start].next_vowel, positions[table.stop].previous_vowel
    pieces[positions[table.start].onset, ONSET] += change
    pieces[positions[table.stop].coda, CODA] += change
    totals.pieces[ONSET] += change
    totals.pieces[CODA] += change
    later = 0
    while True:
        pieces[positions[vowel].phone, VOWEL] += change
        totals.pieces[VOWEL] += change
        if table.category == WORD:
            totals.syllables[later, int(vowel != last)] += change
        if vowel == last:
            break
        pieces[positions[vowel + 1].onset, MEDIAL] += change
        totals.pieces[MEDIAL] += change
        vowel, later = positions[vowel + 1].next_vowel, 1
    for kind in range(4):
        pieces[UNIQUE, kind] = 0


@kernel
def remove(text: Text, state: SamplerState, analysis: int) -> None:
    """Take an analysis's customers away, and those of every table that this empties."""
    tables, links, totals = state.tables, state.links, state.totals[0]
    while analysis != NONE:
        link, freed = links[analysis], analysis
        analysis, link.next, totals.free_link = link.next, totals.free_link, freed
        table = tables[link.table]
        category, string = table.category, table.string
        table.size -= 1
        state.categories[category].customers -= 1
        state.counts[string].customers[category] -= 1
        if table.size > 0:
            continue
        state.categories[category].tables -= 1
        state.counts[string].tables[category] -= 1
        if string != UNIQUE:
            other = state.first_tables[string, category]
            if other == link.table:
                state.first_tables[string, category] = table.next
            else:
                while tables[other].next != link.table:
                    other = tables[other].next
                tables[other].next = table.next
        table.next, totals.free_table = totals.free_table, link.table
        if category >= WORD:
            _count_spelling(text, state, table, -1.0)
        else:
            last = table.parts
            while links[last].next != NONE:
                last = links[last].next
            links[last].next, analysis = analysis, table.parts


@kernel
def add(text: Text, state: SamplerState, steps: NDArray, n_steps: int, pending: NDArray) -> int:
    """Seat the customers of a parse, and return it as an analysis.

    A step is (category, start, stop, is new); they run from right to left, parts before wholes.
    `pending` is room for one unfinished list of parts for each category.
    """
    tables, links, totals = state.tables, state.links, state.totals[0]
    for category in range(N_CATEGORIES):
        pending[category] = NONE
    parent = UTTERANCE
    for step in range(n_steps):
        category, start, stop = steps[step, 0], steps[step, 1], steps[step, 2]
        string = string_at(text.rows, text.strings, start, stop)
        index = state.first_tables[string, category]
        if steps[step, 3]:
            table = tables[totals.free_table]
            index, totals.free_table, table.next = totals.free_table, table.next, index
            totals.tables_used = max(totals.tables_used, index + 1)
            table.category, table.string, table.start, table.stop = category, string, start, stop
            table.parts, pending[category] = pending[category], NONE
            state.first_tables[string, category] = index
            state.categories[category].tables += 1
            state.counts[string].tables[category] += 1
            if category >= WORD:
                _count_spelling(text, state, table, 1.0)
        elif tables[index].next != NONE:
            discount = state.categories[category].discount
            weight = state.counts[string].customers[category]
            weight -= discount * state.counts[string].tables[category]
            left = np.random.random() * weight - (tables[index].size - discount)
            while left > 0 and tables[index].next != NONE:
                index = tables[index].next
                left -= tables[index].size - discount
        tables[index].size += 1
        state.categories[category].customers += 1
        state.counts[string].customers[category] += 1
        parent = category - (FUNCTION if category > WORD else HEAD)
        link, taken = links[totals.free_link], totals.free_link
        totals.free_link, link.table, link.next = link.next, index, pending[parent]
        pending[parent] = taken
    return pending[parent]


@kernel
def count_word_starts(text: Text, state: SamplerState, votes: NDArray) -> None:
    """Add 1 to `votes` wherever the chain now starts a word."""
    resume = np.empty(N_CATEGORIES, np.int32)
    for utterance in range(len(state.analyses)):
        position, link, depth = text.utterances[utterance, 0], state.analyses[utterance], 0
        while link != NONE or depth > 0:
            if link == NONE:
                depth -= 1
                link = resume[depth]
                continue
            table, link = state.tables[state.links[link].table], state.links[link].next
            if table.category >= WORD:
                votes[position] += 1
                position += table.stop - table.start
            else:
                resume[depth], link = link, table.parts
                depth += 1
