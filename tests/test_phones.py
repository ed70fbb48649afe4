import re

import pytest

from tiers.annotation import Tier
from tiers.errors import LexiconError
from tiers.phonetics.phone_sets import (
    ARPABET,
    BRENT,
    CMU_SYMBOLS,
    IPA,
    SAMPA,
    X_SAMPA,
    detect_phone_set,
    fold_timit,
    is_timit,
    phone_set,
)
from tiers.phonetics.phones import describe, nearest, split_ipa
from tiers.phonetics.syllables import syllabify

AMERICAN = {ARPABET.phone(symbol) for symbol in CMU_SYMBOLS}


@pytest.mark.parametrize(
    ("ipa", "manner", "place", "voiced"),
    [
        ("pʰ", "stop", "bilabial", False),
        ("g", "stop", "velar", True),
        ("d͡ʒ", "affricate", "postalveolar", True),
        ("ʦ", "affricate", "alveolar", False),
        ("ç", "fricative", "palatal", False),
        ("ʁ", "fricative", "uvular", True),
        ("n̥", "nasal", "alveolar", False),
        ("t̪", "stop", "dental", False),
        ("ɭ", "lateral", "retroflex", True),
        ("w", "approximant", "labial-velar", True),
        ("ɾ", "tap", "alveolar", True),
    ],
)
def test_consonants_are_as_on_the_ipa_chart(ipa, manner, place, voiced):
    phone = describe(ipa)
    assert (phone.manner, phone.place, phone.voiced) == (manner, place, voiced)


def test_vowels_are_as_on_the_ipa_chart():
    vowel = describe("ø:")
    assert (vowel.height, vowel.backness, vowel.rounded) == ("close-mid", "front", True)
    assert vowel.long and vowel.ipa == "øː"
    assert describe("ã").nasalised and describe("ã") == describe("a\u0303")
    assert describe("aj").glide == describe("aɪ").glide == describe("ɪ")


@pytest.mark.parametrize("symbol", ["", "st", "ka", "Q", "ː"])
def test_what_is_not_one_phone_is_refused(symbol):
    with pytest.raises(LexiconError):
        describe(symbol)


@pytest.mark.parametrize(
    "case",
    re.findall(
        r"\S+",
        "iː>i ɜː>ɝ əʊ>oʊ ɒ>ɑ e>ɛ ɪə>ɪ+ə eə>ɛ+ə tʰ>t aj>aɪ ej>eɪ cʰ>k ɫ̩>ə+l ɚ>ɝ r>ɹ y>i aɪə>aɪ+ə",
    ),
)
def test_foreign_phones_become_american_ones(case):
    foreign, expected = case.split(">")
    assert "+".join(map(str, nearest(describe(foreign), AMERICAN))) == expected


@pytest.mark.parametrize("name", ["arpabet", "sampa", "x-sampa", "ipa"])
def test_every_american_phone_survives_being_written_and_read(name):
    symbols = phone_set(name)
    assert all(symbols.phone(symbols.symbol(phone)) == phone for phone in AMERICAN)


def test_the_same_word_in_every_set():
    spellings = {ARPABET: "JH AH1 NG K", SAMPA: 'dZ "V N k', IPA: "ʤ ˈʌ ŋ k", BRENT: "G A N k"}
    for symbols, written in spellings.items():
        assert [symbols.ipa(each) for each in written.split()] == ["dʒ", "ʌ", "ŋ", "k"]
    assert [ARPABET.ipa(each, stress=True) for each in ("AH0", "ER0", "ey2")] == ["ə", "ɚ", "ˌeɪ"]
    assert (SAMPA.ipa("r"), X_SAMPA.ipa("r"), X_SAMPA.ipa("t`_h")) == ("ɹ", "r", "ʈʰ")
    assert split_ipa("ˈtʃaɪl.dɪʃ") == ["ˈtʃ", "aɪ", "l", "d", "ɪ", "ʃ"]


@pytest.mark.parametrize(
    ("symbols", "name"),
    [
        ("K AE1 T sil spn", "arpabet"),
        ("h# dcl d ix ax-h", "arpabet"),
        ("K AE1 TT", "arpabet"),
        ("k { t tS i: @U", "sampa"),
        ("a x t 9 Y 2:", "x-sampa"),
        ("k æ t", "ipa"),
        ("k a s o r", "ipa"),
        ("y u w a n t & 6", "brent"),
        ("p1 p2 v1 v2", "custom"),
        ("a e i o u k t sh ng", "custom"),
    ],
)
def test_symbols_tell_their_set(symbols, name):
    assert detect_phone_set(symbols.split()).name == name


def test_doubt_is_settled_by_a_preference_or_else_named():
    assert detect_phone_set(["b", "i"], prefer=IPA) == IPA
    assert detect_phone_set(["b", "iy"], prefer=IPA) == ARPABET
    with pytest.raises(LexiconError, match="--phone-set"):
        detect_phone_set(["D", "6", "d", "O", "g"])


def test_timit_folds_closures_and_glottal_stops():
    labels = ["h#", "q", "ix", "tcl", "ch", "kcl", "t", "epi", "pau", "dx", "q"]
    folded = fold_timit(Tier.from_edges("phones", range(12), labels))
    assert folded.labels == ["", "IH", "CH", "K", "T", "", "T", ""]
    assert folded.starts.tolist() == [0, 1, 3, 5, 6, 7, 9, 10]


@pytest.mark.parametrize(
    ("symbols", "word", "stresses"),
    [
        (ARPABET, "EH1 K . S T R AH0", [1, 0]),
        (ARPABET, "S IH1 NG . ER0", [1, 0]),
        (ARPABET, "AE1 TH . L IY2 T", [1, 2]),
        (ARPABET, "K EY1 . AA0 S", [1, 0]),
        (ARPABET, "HH M", [None]),
        (SAMPA, 'b "V . t n=', [1, 0]),
        (IPA, "e s . t r e . ʎ a", [None] * 3),
    ],
)
def test_syllables(symbols, word, stresses):
    phones = word.replace(".", "").split()
    syllables = syllabify(phones, symbols)
    assert " . ".join(" ".join(phones[start:stop]) for start, stop, _ in syllables) == word
    assert [syllable.stress for syllable in syllables] == stresses


@pytest.mark.parametrize(
    ("symbol", "features"),
    [
        ("kʷʼ", {"place": "velar", "airstream": "ejective", "secondary": "labialised"}),
        ("k'", {"ipa": "kʼ", "airstream": "ejective"}),
        ("t͡ɬʼ", {"manner": "affricate", "lateral": True, "airstream": "ejective"}),
        ("ɓ", {"airstream": "implosive", "voiced": True}),
        ("ŋǃ", {"airstream": "click", "nasalised": True, "voiced": True}),
        ("k͡ǁʰ", {"airstream": "click", "lateral": True, "aspirated": True, "voiced": False}),
        ("tʲ", {"place": "alveolar", "secondary": "palatalised"}),
        ("d̠ˤ", {"secondary": "pharyngealised"}),
        ("ɫ", {"secondary": "velarised"}),
        ("ᵐb", {"manner": "stop", "prenasalised": True}),
        ("ndʒ", {"manner": "affricate", "prenasalised": True}),
        ("ŋ͡m", {"manner": "nasal", "place": "labial-velar"}),
        ("p͡t", {"manner": "stop", "ipa": "p͡t"}),
        ("bʱ", {"phonation": "breathy"}),
        ("a̰ː", {"phonation": "creaky", "long": True}),
        ("j͡a", {"manner": "vowel", "glide": describe("a")}),
        ("ɛ̃́", {"nasalised": True, "tone": "˦", "toneless": describe("ɛ̃")}),
        ("aw˨˩˦", {"tone": "˨˩˦", "toneless": describe("aw")}),
        ("a³⁵", {"tone": "˧˥", "toneless": describe("a")}),
        ("iə˨˩ˀ", {"phonation": "modal", "toneless": describe("iə")}),
        ("s̄", {"tone": ""}),
    ],
)
def test_features_of_the_worlds_sounds(symbol, features):
    phone = describe(symbol)
    assert {name: getattr(phone, name) for name in features} == features
    assert describe(phone.ipa) == phone


def test_timit_is_told_from_other_labels():
    assert is_timit(["h#", "sh", "iy"]) and is_timit(["KCL", "K", "AE"])
    assert not is_timit(["K", "AE1", "T"]) and not is_timit(["q", "a", "ʃ"])
