"""Phones as bundles of articulatory features, read from their IPA symbols."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from tiers.errors import LexiconError

HEIGHTS = ("close", "near-close", "close-mid", "mid", "open-mid", "near-open", "open")
BACKNESSES = ("front", "central", "back")
PLACES = (
    "bilabial",
    "labial-velar",
    "labiodental",
    "dental",
    "alveolar",
    "postalveolar",
    "retroflex",
    "palatal",
    "velar",
    "uvular",
    "pharyngeal",
    "glottal",
)


@dataclass(frozen=True)
class Phone:
    """One speech sound. A diphthong has its first target's features, and the second as `glide`."""

    ipa: str
    manner: str  # stop, affricate, fricative, nasal, lateral, approximant, trill, tap or vowel
    place: str | None = None
    voiced: bool = True
    height: str | None = None
    backness: str | None = None
    rounded: bool = False
    long: bool = False
    nasalised: bool = False
    rhotic: bool = False
    aspirated: bool = False
    syllabic: bool = False
    glide: "Phone | None" = None

    @property
    def is_vowel(self) -> bool:
        return self.manner == "vowel"

    def __str__(self) -> str:
        return self.ipa


# The IPA chart, a column for each of PLACES: voiceless letters, a slash, voiced letters.
_CONSONANT_CHART = {
    "stop": "pʘ/bɓ / / ǀ/ tǁ/dɗ ǃ/ ʈ/ɖ cǂ/ɟʄ k/ɡɠ q/ɢʛ ʡ/ ʔ/",
    "fricative": "ɸ/β ʍ/ f/v θ/ð sɬ/zɮ ʃɧ/ʒ ʂ/ʐ çɕ/ʝʑ x/ɣ χ/ʁ ħʜ/ʕʢ h/ɦ",
    "nasal": "/m / /ɱ / /n / /ɳ /ɲ /ŋ /ɴ / /",
    "lateral": "/ / / / /lɫ / /ɭ /ʎ /ʟ / / /",
    "approximant": "/ /w /ʋ / /ɹ / /ɻ /jɥ /ɰ / / /",
    "trill": "/ʙ / / / /r / / / / /ʀ / /",
    "tap": "/ / /ⱱ / /ɾɺ / /ɽ / / / / /",
}
# A row for each of HEIGHTS, a column for each of BACKNESSES: unrounded, a slash, rounded.
_VOWEL_CHART = (
    "i/y ɨ/ʉ ɯ/u",
    "ɪ/ʏ ᵻ/ᵿ /ʊ",
    "e/ø ɘ/ɵ ɤ/o",
    "/ əɚ/ /",
    "ɛ/œ ɜɝ/ɞ ʌ/ɔ",
    "æ/ ɐ/ /",
    "a/ɶ / ɑ/ɒ",
)


def _letters() -> dict[str, Phone]:
    letters = {}
    for manner, row in _CONSONANT_CHART.items():
        for place, cell in zip(PLACES, row.split(), strict=True):
            for voiced, group in enumerate(cell.split("/")):
                for letter in group:
                    letters[letter] = Phone(letter, manner, place, voiced=bool(voiced))
    for height, row in zip(HEIGHTS, _VOWEL_CHART, strict=True):
        for backness, cell in zip(BACKNESSES, row.split(), strict=True):
            for rounded, group in enumerate(cell.split("/")):
                for letter in group:
                    vowel = Phone(letter, "vowel", height=height, backness=backness, syllabic=True)
                    letters[letter] = replace(vowel, rounded=bool(rounded), rhotic=letter in "ɚɝ")
    return letters


_LETTERS = _letters()
_DIACRITICS: dict[str, dict] = {
    "ː": {"long": True},
    "ʰ": {"aspirated": True},
    "ʱ": {"aspirated": True},
    "˞": {"rhotic": True},
    "\u0303": {"nasalised": True},
    "\u0325": {"voiced": False},
    "\u030a": {"voiced": False},
    "\u032c": {"voiced": True},
    "\u0329": {"syllabic": True},
    "\u030d": {"syllabic": True},
    "\u032f": {"syllabic": False},
    "\u032a": {"place": "dental"},
}
STRESS_MARKS = {"ˈ": 1, "ˌ": 2}
_TIES = "\u0361\u035c"
_SPELLINGS = str.maketrans(
    {"g": "ɡ", ":": "ː", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ"}
    | {"ε": "ɛ", "ǝ": "ə", "ɩ": "ɪ", "ɷ": "ʊ"}  # look-alikes and older letters
)
_SEMIVOWELS = {"j": "ɪ", "w": "ʊ", "ɥ": "ʏ", "ɹ": "ɚ"}
_MARK = r"[\u02b0-\u02c7\u02c9-\u02cb\u02cd-\u036f\u1d2c-\u1d6a\u1d9b-\u1dbfⁿ]"
_SEGMENT = re.compile(rf"[ʰⁿᵐᵑᶮˀ]?([{''.join(_LETTERS)}])({_MARK}*)")
# Written without spaces, these pairs are one phone.
_UNITS = "tʃ|dʒ|[aeɔ]ɪ|[aoə]ʊ|[ɪeɛʊ]ə"
_WRITTEN_PHONE = re.compile(rf"[ˈˌ]?(?:{_UNITS}|[^{_TIES}][{_TIES}].|.){_MARK}*")


def _respelt(ipa: str) -> str:
    # Decomposing frees the diacritics of letters such as ã, but ç is a letter of its own.
    return unicodedata.normalize("NFD", ipa).replace("c\u0327", "ç").translate(_SPELLINGS)


def split_ipa(text: str) -> list[str]:
    """The phones of a transcription that has no spaces: `ˈtʃaɪld` gives `ˈtʃ aɪ l d`."""
    return _WRITTEN_PHONE.findall(_respelt(text).replace(".", ""))


@lru_cache(maxsize=4096)
def describe(ipa: str) -> Phone:
    """The phone of an IPA symbol: a letter, affricate or diphthong, with any diacritics."""
    text = re.sub(f"[ˈˌ{_TIES}]", "", _respelt(ipa))
    matches = list(_SEGMENT.finditer(text))
    whole = bool(matches) and "".join(match[0] for match in matches) == text
    phone = _joined([_segment(match) for match in matches]) if whole else None
    if phone is None:
        raise LexiconError(f"{ipa!r} is not one IPA phone")
    return replace(phone, ipa=unicodedata.normalize("NFC", text))


def _segment(match: re.Match[str]) -> Phone:
    phone = replace(_LETTERS[match[1]], ipa=unicodedata.normalize("NFC", match[0]))
    for mark in match[2]:
        phone = replace(phone, **_DIACRITICS.get(mark, {}))
    return phone


def _letter(phone: Phone) -> str:
    return next(letter for letter in _respelt(phone.ipa) if letter in _LETTERS)


def _joined(segments: list[Phone]) -> Phone | None:
    """Several letters as one phone, or None if they can only be a sequence."""
    first, last = segments[0], segments[-1]
    if len(segments) == 1:
        return first
    if len(segments) == 2 and first.ipa == last.ipa:
        return replace(first, long=True)
    if first.is_vowel and len(segments) <= 3:
        if all(part.is_vowel or _letter(part) in _SEMIVOWELS for part in segments):
            glide = last if last.is_vowel else _LETTERS[_SEMIVOWELS[_letter(last)]]
            return replace(first, glide=glide, syllabic=True, rhotic=glide.rhotic)
        return None
    if len(segments) == 2 and first.manner == "stop":
        if last.manner == "fricative" and _place_distance(first, last) <= 3:
            return replace(last, manner="affricate", voiced=first.voiced)
        if (first.place, last.place, last.manner) == ("velar", "bilabial", "stop"):
            return replace(last, place="labial-velar")
    return None


# What transcribers of English mean by a symbol, where features alone would choose otherwise.
_EQUIVALENTS = dict(
    re.findall(
        r"(\S+)>(\S+)",
        """e>ɛ eː>eɪ o>oʊ oː>oʊ a>æ aː>ɑ ɒ>ɑ ɒː>ɔ ɐ>ʌ ɜ>ɝ ɜː>ɝ ɚ>ɝ ɨ>ɪ ᵻ>ɪ ʉ>u əʊ>oʊ ɝ>ɜː ɛ>e oʊ>əʊ
        ʔ>t ɾ>t r>ɹ c>k ɟ>ɡ ɲ>n ç>h x>k ʍ>w ʋ>v ʁ>ɹ ʀ>ɹ ɹ>r""",
    )
)
_SONORITY = {"stop": 0, "affricate": 1, "fricative": 2, "nasal": 3, "tap": 4, "trill": 4}
_SONORITY |= {"lateral": 4, "approximant": 5, "vowel": 6}


def sonority(phone: Phone) -> int:
    """From 0 for a stop to 6 for a vowel."""
    return _SONORITY[phone.manner]


def nearest(phone: Phone, inventory: Iterable[Phone]) -> tuple[Phone, ...]:
    """A phone said with those of another inventory: one, or several where no one will do."""
    known = {candidate.ipa: candidate for candidate in inventory}
    if not known:
        raise LexiconError(f"no phone can stand for {phone.ipa!r}: the inventory is empty")
    segments = [_segment(match) for match in _SEGMENT.finditer(_respelt(phone.ipa))]
    if phone.syllabic and not phone.is_vowel and phone.ipa not in known:
        return _each_nearest([_LETTERS["ə"], _LETTERS[_letter(phone)]], known)
    letters = "".join(map(_letter, segments))
    glided = letters[0] + "".join(_SEMIVOWELS.get(letter, letter) for letter in letters[1:])
    rhotic = ["ɝ"] if phone.rhotic and letters in ("ə", "ɜ") else []
    lengthened = letters + "ː" * phone.long
    for spelling in (phone.ipa, *rhotic, lengthened, letters, glided):
        for choice in (spelling, _EQUIVALENTS.get(spelling)):
            if choice and choice in known:
                return (known[choice],)
    closest = min(known.values(), key=lambda candidate: distance(phone, candidate))
    if len(segments) == 3:
        return _each_nearest([describe(segments[0].ipa + segments[1].ipa), segments[2]], known)
    centring = phone.glide and phone.glide.backness == "central"
    if len(set(letters)) > 1 and distance(phone, closest) > (1.5 if centring else 2):
        return _each_nearest(segments, known)
    return (closest,)


def _each_nearest(parts: list[Phone], known: dict[str, Phone]) -> tuple[Phone, ...]:
    return tuple(phone for part in parts for phone in nearest(part, known.values()))


def distance(one: Phone, other: Phone) -> float:
    """How unlike two phones are; 1 is about a step on the IPA chart."""
    detail = 0.3 * (one.long != other.long) + 0.3 * (one.aspirated != other.aspirated)
    detail += 0.6 * (one.nasalised != other.nasalised) + 0.1 * (one.ipa != other.ipa)
    if one.is_vowel != other.is_vowel:
        return 30.0 + abs(sonority(one) - sonority(other))
    if one.is_vowel:
        ends = _vowel_distance(one.glide or one, other.glide or other)
        gliding = 2.0 * ((one.glide is None) != (other.glide is None))
        return detail + gliding + (_vowel_distance(one, other) + ends) / 2
    manner = 3.0 * (one.manner != other.manner) + abs(sonority(one) - sonority(other))
    detail += one.syllabic != other.syllabic
    return detail + manner + 0.8 * _place_distance(one, other) + 2.0 * (one.voiced != other.voiced)


def _place_distance(one: Phone, other: Phone) -> int:
    return abs(PLACES.index(str(one.place)) - PLACES.index(str(other.place)))


def _vowel_distance(one: Phone, other: Phone) -> float:
    height = abs(HEIGHTS.index(str(one.height)) - HEIGHTS.index(str(other.height)))
    backness = abs(BACKNESSES.index(str(one.backness)) - BACKNESSES.index(str(other.backness)))
    return height + 1.5 * backness + (one.rounded != other.rounded) + (one.rhotic != other.rhotic)
