"""The 18 binary features that the recurrent network reads and predicts."""

import numpy as np
from numpy.typing import NDArray

from tiers.errors import LexiconError
from tiers.phonetics.phones import HEIGHTS, Phone, sonority
from tiers.segmentation.utterances import Utterances

FEATURES = (
    "syllabic", "consonantal", "sonorant", "voiced", "continuant", "nasal", "lateral", "strident",
    "labial", "coronal", "anterior", "high", "low", "back", "round", "tense", "diphthong", "rhotic",
)  # fmt: skip

_PLACE_FEATURES = {
    "bilabial": "labial anterior",
    "labial-velar": "labial round high back",
    "labiodental": "labial anterior",
    "dental": "coronal anterior",
    "alveolar": "coronal anterior",
    "postalveolar": "coronal high",
    "retroflex": "coronal",
    "palatal": "high",
    "velar": "high back",
    "uvular": "back",
    "pharyngeal": "low back",
    "glottal": "",
}
_STRIDENT_PLACES = ("labiodental", "alveolar", "postalveolar", "retroflex", "uvular")
_TENSE_VOWELS = "iyuɯʉeøoɤɜɝɑa"


def bits(*names: str) -> int:
    """Features as a set of bits, in the order of FEATURES."""
    return sum(1 << FEATURES.index(name) for name in set(names))


def phone_features(phone: Phone) -> int:
    """A phone's features, as bits. Front vowels are coronal, and tense covers length."""
    glide = phone.glide or phone
    values = {
        "syllabic": phone.syllabic,
        "sonorant": sonority(phone) > 2,
        "voiced": phone.voiced,
        "continuant": phone.manner not in ("stop", "affricate", "nasal", "tap"),
        "nasal": phone.manner == "nasal" or phone.nasalised,
        "lateral": phone.manner == "lateral",
        "tense": phone.long or phone.aspirated,
        "rhotic": phone.rhotic or phone.ipa[0] in "ɹɻrʀ",
    }
    place = _PLACE_FEATURES[phone.place].split() if phone.place else []
    if phone.is_vowel:
        height = HEIGHTS.index(str(phone.height))
        values |= {
            "high": height <= HEIGHTS.index("near-close"),
            "low": height >= HEIGHTS.index("near-open"),
            "coronal": phone.backness == "front",
            "back": phone.backness == "back",
            "round": phone.rounded or glide.rounded,
            "labial": glide.rounded,
            "tense": phone.long or phone.ipa[0] in _TENSE_VOWELS,
            "diphthong": phone.glide is not None,
        }
    else:
        hisses = phone.manner in ("fricative", "affricate") and phone.place in _STRIDENT_PLACES
        values["strident"] = hisses
        values["consonantal"] = phone.manner != "approximant" and phone.place != "glottal"
    return bits(*place, *(name for name, value in values.items() if value))


def symbol_features(corpus: Utterances) -> NDArray[np.int64]:
    """The features of each of the corpus's symbols."""
    if unknown := corpus.unknown_symbols():
        raise LexiconError(
            f"{corpus.name}: {unknown}: phonetic features need phones of {corpus.phone_set.name}; "
            "correct the file, or name its symbols with --phone-set"
        )
    phones = map(corpus.phone_set.phone, corpus.symbols)
    return np.array([phone_features(phone) if phone else 0 for phone in phones], dtype=np.int64)


def unpack(features: NDArray[np.int64]) -> NDArray[np.int64]:
    """Bits as rows of 18 zeros and ones."""
    return features[:, None] >> np.arange(len(FEATURES)) & 1
