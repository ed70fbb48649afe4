"""The paper's labels, tiers and grammars, with no sound."""

from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiers.paper import grammars
from tiers.paper.finite_state import EDGE, Grammar, count_pairs
from tiers.paper.inventory import LINEAR, SILENT, TIERS, LabelInventory
from tiers.paper.tier import Labelling
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import ARPABET, IPA, SAMPA
from tiers.phonetics.phones import describe
from tiers.search.bigram import log_bigram

VOWELS = (*grammars.SHORT_VOWELS, *grammars.LONG_VOWELS)
SYMBOLS = sorted({*VOWELS, *(s for cluster in grammars.ONSETS + grammars.FINALS for s in cluster)})
INVENTORY = LabelInventory(map(SAMPA.phone, SYMBOLS))
MONOS = grammars.monos_grammar(INVENTORY)
TIER_GRAMMARS = {
    name: (mapping.grammar(MONOS), mapping.grammar(MONOS.looped()))
    for name, mapping in INVENTORY.mappings.items()
}


def labels(sampa):
    return INVENTORY.after_pause(INVENTORY.string(sampa.split(), SAMPA))


def names(string, tier=LINEAR):
    return " ".join(INVENTORY.names[tier][symbol] for symbol in string)


def mapped_down(string, lengths):
    return INVENTORY.mapped_down(Labelling(np.array(string), np.append(0, np.cumsum(lengths))))


def strings(grammar, longest):
    following, paths = grammar.successors(), {(EDGE, ())}
    for _ in range(longest + 1):
        yield from (string for node, string in paths if EDGE in following[node])
        paths = {
            (n, (*string, int(grammar.symbols[n])))
            for node, string in paths
            for n in following[node]
            if n != EDGE
        }


def test_the_inventories_have_the_papers_sizes():
    assert [len(tier.elements) for tier in TIERS] == [3, 12, 11, 15]
    assert [len(set(each)) for each in (grammars.ONSETS, VOWELS, grammars.FINALS)] == [46, 15, 48]


@pytest.mark.parametrize(
    ("sampa", "expected"),
    [
        ("T r i: f", "θ- ɹ- iː -f"),
        ("t r aI", "t-:burst (t)ɹ- aɪ aɪ:glide"),
        ("s p { t s", "s- (s)p-:gap (s)p-:burst (s)p-:transition æ -t:gap -s"),
        ("k { tS", "k-:burst k-:aspiration æ -tʃ:gap -tʃ:frication"),
    ],
)
def test_labels_mark_parts_and_contexts(sampa, expected):
    assert names(labels(sampa)) == expected


def test_every_phone_set_gives_the_same_labels():
    expected = INVENTORY.string(["tS", "i:", "z"], SAMPA)
    assert INVENTORY.string(["CH", "IY1", "Z"], ARPABET) == expected
    assert INVENTORY.string(["tʃ", "iː", "z"], IPA) == expected


def test_taint_as_in_the_papers_figure():
    string = [SILENT, *labels("t eI n t"), SILENT]
    tiers = mapped_down(string, [10] * len(string))
    assert {name: names(tiers[name].symbols, name) for name in INVENTORY.mappings} == {
        "excitation": "NOE FRC VOI NOE FRC NOE",
        "non-obstruent": "NOE FRC VE VI VN NOE FRC NOE",
        "obstruent": "SIL FS FH VOC NN SIL FS SIL",
        "transition": "SIL BUR ALVT APP DIP TALV APP SIL BUR SIL",
    }
    assert tiers["transition"].edges.tolist() == [0, 10, 30, 34, 40, 48, 52, 60, 70, 80, 90]


def test_monos_has_exactly_the_syllables_of_its_design():
    spoken = {string for string in strings(MONOS, 12) if SILENT not in string}
    assert len(spoken) == 46 * (15 * 48 - 5)
    assert labels("S r I m p") in spoken
    assert labels("b i:") in spoken
    assert labels("b I") not in spoken


@given(
    st.sampled_from(list(product(grammars.ONSETS, VOWELS, grammars.FINALS[1:]))),
    st.lists(st.integers(3, 9), min_size=12, max_size=12),
    st.booleans(),
)
def test_tier_grammars_accept_what_any_syllable_maps_down_to(syllable, lengths, pauses):
    onset, vowel, final = syllable
    string = [SILENT] * pauses + [*labels(" ".join([*onset, vowel, *final]))] + [SILENT] * pauses
    tiers = mapped_down(string, lengths[: len(string)])
    for name, both in TIER_GRAMMARS.items():
        assert tiers[name].edges[-1] == sum(lengths[: len(string)])
        assert all(grammar.accepts([tiers[name].symbols.tolist()]) for grammar in both)


def test_the_excitation_grammar_allows_one_stretch_of_voicing():
    isolated, connected = TIER_GRAMMARS["excitation"]
    voicing = INVENTORY.names["excitation"].index("VOI")
    assert {string.count(voicing) for string in strings(isolated, 10)} == {1}
    assert connected.accepts([[voicing, SILENT, voicing]])


@given(
    st.lists(st.integers(0, 2), min_size=4, max_size=4),
    st.sets(st.tuples(st.integers(EDGE, 3), st.integers(0, 3))),
)
def test_removing_repeats_keeps_the_language(symbols, arcs):
    grammar = Grammar.of(symbols, [(EDGE, 0), (0, 3), (3, EDGE), *arcs])
    merged = {tuple(symbol for symbol, _ in groupby(string)) for string in strings(grammar, 7)}
    assert set(strings(grammar.without_repeats(), 2)) == {s for s in merged if len(s) <= 2}
    assert grammar.without_repeats().accepts(merged)


def test_a_transcript_may_pause_or_leave_a_stop_unreleased():
    words = [[INVENTORY.string(word.split(), SAMPA)] for word in ("I t", "d r u:")]
    found = map(names, strings(grammars.transcript_grammar(INVENTORY, words), 10))
    assert {string.removeprefix("sil ").removesuffix(" sil") for string in found} == {
        "ɪ -t:gap -t:burst d-:gap d-:burst ɹ- uː",
        "ɪ -t:gap d-:gap d-:burst ɹ- uː",
        "ɪ -t:gap -t:burst sil d-:burst ɹ- uː",
    }


def test_words_outside_monos_get_a_grammar_from_the_lexicon():
    nothing = count_pairs([], len(INVENTORY.labels))
    for word, fits in (("s I t", True), ("s I t i:", False)):
        lexicon = Lexicon.from_dict({"word": word}, phone_set="sampa")
        grammar = grammars.open_grammar(INVENTORY, lexicon, [], nothing)
        assert grammar.accepts([labels(word), [SILENT, *labels(word), SILENT]])
        assert grammar.accepts([labels("b { d")]) == fits


def test_phones_of_other_accents_have_elements_too():
    inventory = LabelInventory(map(describe, "ʔɾrxɲɴʋɬyɐʍħ"))
    obstruent = inventory.mappings["obstruent"]
    elements = dict(zip(inventory.names[LINEAR], obstruent.element, strict=True))
    found = [obstruent.elements[elements[name]] for name in ("x-", "ʔ-:burst", "-ɴ", "ɾ-")]
    assert found == ["FX", "FH", "NX", "VOC"]


def test_bigrams_follow_their_counts_and_forbid_nothing():
    counts = count_pairs([np.array([0, 1]), np.array([0, 1, 0])], 3)
    assert counts.tolist() == [[0, 2, 0, 1], [1, 0, 0, 1], [0, 0, 0, 0], [2, 0, 0, 0]]
    bigram = np.exp(log_bigram(counts))
    np.testing.assert_allclose(bigram.sum(1), 1, rtol=1e-6)
    assert bigram[0, 1] > bigram[0, EDGE] > bigram[0, 2] > 0
