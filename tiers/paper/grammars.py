"""Grammars of linear labels: MONOS, a lexicon's, a transcript's and a vocabulary's.

A tier's grammar is one of these mapped down: see `TierMapping.grammar`.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tiers.paper.finite_state import EDGE, Grammar, GrammarBuilder, count_pairs
from tiers.paper.inventory import SILENT, LabelInventory
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import SAMPA

String = Sequence[int]


def _clusters(table: str) -> list[tuple[str, ...]]:
    return [(), *(tuple(cluster.split("-")) for cluster in table.split())]


# The design of the MONOS database, in SAMPA.
ONSETS = _clusters(
    """b d g p t k m n l r w j dZ tS f s S T v z D h b-l b-r d-r g-l g-r p-l p-r t-r t-w k-l k-r
    k-w f-r f-l s-p s-t s-k s-l s-m s-n s-w S-r T-r"""
)
SHORT_VOWELS = ("I", "e", "{", "V", "Q")
LONG_VOWELS = ("i:", "A:", "O:", "u:", "3:", "aI", "eI", "OI", "@U", "aU")
FINALS = _clusters(
    """b d g p t k m n N l tS dZ f s S T v z b-z d-z g-z p-s t-s k-s m-z m-p n-z n-s n-t n-T n-tS
    n-dZ N-z N-k l-f l-z l-p l-t l-k f-s s-p s-t s-k v-z f-t l-d n-d"""
)
_LEXICON_SAMPLE = 5000  # words; more add few pairs of labels


def monos_grammar(inventory: LabelInventory) -> Grammar:
    """Any onset, any vowel and any final, but no short vowel in an open syllable."""

    def beside_vowel(before: Sequence[str], after: Sequence[str]) -> String:
        parts = inventory.parts([*before, "A:", *after], SAMPA)
        del parts[len(before)]
        return [label for part in parts for label in part]

    builder = GrammarBuilder()
    start = [EDGE, *builder.add([[SILENT]], [EDGE])]
    onsets = builder.add((inventory.after_pause(beside_vowel(c, ())) for c in ONSETS), start)
    short = builder.add((inventory.string([vowel], SAMPA) for vowel in SHORT_VOWELS), onsets)
    long = builder.add((inventory.string([vowel], SAMPA) for vowel in LONG_VOWELS), onsets)
    ends = long + builder.add((beside_vowel((), c) for c in FINALS if c), short + long)
    return builder.ending_at(ends + builder.add([[SILENT]], ends)).without_repeats()


def open_grammar(
    inventory: LabelInventory,
    lexicon: Lexicon,
    spoken: Iterable[NDArray[np.int32]],
    seen_pairs: NDArray[np.int64],
) -> Grammar:
    """MONOS if all that was spoken, and the lexicon, fit it; else the label pairs of both."""
    sample = islice(lexicon, 0, None, 1 + len(lexicon) // _LEXICON_SAMPLE)
    words = [
        inventory.string(symbols, lexicon.phone_set)
        for word in sample
        for symbols in lexicon.pronunciations(word)
    ]
    isolated = [inventory.after_pause(word) for word in words]
    monos = monos_grammar(inventory)
    if monos.accepts(isolated) and monos.accepts(string.tolist() for string in spoken):
        return monos
    n_labels = len(inventory.labels)
    counts = seen_pairs + count_pairs(map(np.array, isolated), n_labels)
    counts[SILENT] += counts[EDGE]
    counts[EDGE] += counts[SILENT]
    counts[:, SILENT] += counts[:, EDGE]
    counts[:, EDGE] += counts[:, SILENT]
    counts[EDGE, SILENT] = counts[SILENT, EDGE] = 1
    counts[EDGE, EDGE] = counts[SILENT, SILENT] = 0
    pairs = np.argwhere(counts)
    return Grammar.of_pairs(np.where(pairs == n_labels, EDGE, pairs))


def transcript_grammar(inventory: LabelInventory, words: Sequence[Sequence[String]]) -> Grammar:
    """The words in order, each in any of its pronunciations, with optional pauses."""
    builder = GrammarBuilder()
    paused, joined, released = [EDGE, *builder.add([[SILENT]], [EDGE])], list[int](), list[int]()
    for choices in words:
        before, joined, released = joined, [], []
        for string in dict.fromkeys(map(tuple, choices)):
            body = inventory.after_pause(string)
            entries = paused + (builder.add([string[: -len(body)]], before) if before else [])
            stem = inventory.unreleased(body)
            stem_end = builder.add([stem], entries)
            released += builder.add([body[len(stem) :]], stem_end)
            joined += dict.fromkeys([*stem_end, released[-1]])
        paused = builder.add([[SILENT]], released)
    return builder.ending_at(paused + released)


def vocabulary_grammar(
    inventory: LabelInventory, strings: Sequence[String]
) -> tuple[Grammar, NDArray[np.int64]]:
    """Any one of the strings between optional pauses, and the string of each node (-1: a pause)."""
    builder = GrammarBuilder()
    start = [EDGE, *builder.add([[SILENT]], [EDGE])]
    words = [inventory.after_pause(string) for string in strings]
    ends = builder.add(words, start)
    owners = np.repeat(np.arange(len(words)), [len(word) for word in words])
    grammar = builder.ending_at(ends + builder.add([[SILENT]], ends))
    return grammar, np.pad(owners, 1, constant_values=-1)
