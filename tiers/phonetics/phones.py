"""Phones as bundles of articulatory features, read from their IPA symbols."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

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
    glide: Phone | None = None
    airstream: str = "pulmonic"  # or ejective, implosive, click
    phonation: str = "modal"  # or breathy, creaky
    secondary: str | None = None  # palatalised, labialised, velarised or pharyngealised
    prenasalised: bool = False
    lateral: bool = False  # of any manner: l, ɬ, tɬ, ǁ, ɺ
    tone: str = ""  # in tone letters, however it was written: á has ˦

    @property
    def toneless(self) -> Phone:
        return describe(_TONE.sub("", _respelt(self.ipa))) if self.tone else self

    @property
    def is_vowel(self) -> bool:
        return self.manner == "vowel"

    def __str__(self) -> str:
        return self.ipa


# The IPA chart, a column for each of PLACES: voiceless letters, a slash, voiced letters.
_CONSONANT_CHART = {
    "stop": "pʘƥ/bɓ / / ǀ/ tǁƭ/dɗ ǃ/ ʈ‼𝼊/ɖᶑ cǂƈȶ/ɟʄȡ kƙ/ɡɠ qʠ/ɢʛ ʡ/ ʔ/",
    "fricative": "ɸ/β ʍ/ f/v θ/ð sɬ/zɮ ʃɧ/ʒ ʂꞎ/ʐ çɕ/ʝʑ x/ɣ χ/ʁ ħʜ/ʕʢ h/ɦ",
    "nasal": "/m / /ɱ / /n / /ɳ /ɲȵ /ŋ /ɴ / /",
    "lateral": "/ / / / /lɫ / /ɭ /ʎȴ /ʟ / / /",
    "approximant": "/ /w /ʋ / /ɹ / /ɻ /jɥ /ɰ / / /",
    "trill": "/ʙ / / / /rɼ / / / / /ʀ / /",
    "tap": "/ / /ⱱ / /ɾɺ / /ɽ / / / / /",
}
# What the chart's rows and columns do not say about a letter.
_LETTER_FEATURES: dict[str, dict] = {
    "ʘǀǁǃǂ‼𝼊": {"airstream": "click"},
    "ɓɗᶑʄɠʛƥƭƈƙʠ": {"airstream": "implosive"},
    "lɫɭʎȴʟɬɮꞎǁɺ": {"lateral": True},
    "ɫ": {"secondary": "velarised"},
    "ɥ": {"secondary": "labialised"},
    "ɦ": {"phonation": "breathy"},
    "ɚɝ": {"rhotic": True},
}
# A row for each of HEIGHTS, a column for each of BACKNESSES: unrounded, a slash, rounded.
_VOWEL_CHART = (
    "i/y ɨɿʅ/ʉʮʯ ɯ/u",
    "ɪ/ʏ ᵻ/ᵿ /ʊ",
    "e/ø ɘ/ɵ ɤ/o",
    "ᴇ/ əɚ/ /",
    "ɛ/œ ɜɝ/ɞ ʌ/ɔ",
    "æ/ ɐ/ /",
    "a/ɶ ᴀ/ ɑ/ɒ",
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
                    letters[letter] = replace(vowel, rounded=bool(rounded))
    for group, features in _LETTER_FEATURES.items():
        letters |= {letter: replace(letters[letter], **features) for letter in group}
    return letters


_LETTERS = _letters()
_DIACRITICS: dict[str, dict] = {
    "ː": {"long": True},
    "ʰ": {"aspirated": True},
    "ʱ": {"aspirated": True, "phonation": "breathy"},
    "\u0324": {"phonation": "breathy"},
    "\u0330": {"phonation": "creaky"},
    "ʼ": {"airstream": "ejective"},
    "ˡ": {"lateral": True},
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
_SECONDARY = {"ʲ": "palatalised", "ʷ": "labialised", "ᶣ": "labialised", "ˠ": "velarised"}
_SECONDARY |= {"\u0334": "velarised", "ˤ": "pharyngealised", "ˁ": "pharyngealised"}
_NASAL_ONSETS = "ⁿᵐᶬᶯᶮᵑᶰ"
_TONE_LETTERS = (
    {"\u030b": "˥", "\u0301": "˦", "\u0304": "˧", "\u0300": "˨", "\u030f": "˩"}
    | {"\u030c": "˩˥", "\u0302": "˥˩", "\u1dc4": "˦˥", "\u1dc5": "˩˨", "\u1dc6": "˨˩"}
    | {"\u1dc7": "˥˦", "\u1dc8": "˧˦˧", "\u1dc9": "˧˨˧"}
    | dict(zip("¹²³⁴⁵", "˩˨˧˦˥", strict=True))
)
_TONE_SIGNS = f"{''.join(_TONE_LETTERS)}˥˦˧˨˩꜒-꜖ꜛꜜ⁰⁶-⁹⁻↗↘"
# Beside tone letters, ˀ is part of a glottalised tone.
_TONE = re.compile(f"(?:ˀ(?=[˥-˩]))?[{_TONE_SIGNS}]+(?:(?<=[˥-˩])ˀ[˥-˩]*)?")
STRESS_MARKS = {"ˈ": 1, "ˌ": 2}
_TIES = "\u0361\u035c"
_SPELLINGS = str.maketrans(
    {"g": "ɡ", ":": "ː", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ"}
    | {"ε": "ɛ", "ǝ": "ə", "ɩ": "ɪ", "ɷ": "ʊ"}  # look-alikes and older letters
    | {"α": "ɑ", "γ": "ɣ", "φ": "ɸ", "ә": "ə", "∫": "ʃ", "ł": "ɫ", "ı": "ɪ", "ɂ": "ʔ", "ꞵ": "β"}
    | {"ʇ": "ǀ", "ʖ": "ǁ", "ʗ": "ǃ", "ʆ": "ɕ", "ʓ": "ʑ", "ꭧ": "ʈʂ", "ꭦ": "ɖʐ", "꞉": "ː", "’": "ʼ"}
    | dict.fromkeys("⁽⁾◌", "")
)
_SEMIVOWELS = {"j": "ɪ", "w": "ʊ", "ɥ": "ʏ", "ɹ": "ɚ"}
_MARK = (
    r"[\u02b0-\u02c7\u02c9-\u02cb\u02cd-\u036f\u1d2c-\u1d6a\u1d9b-\u1dff\u1ab0-\u1ace"
    rf"ⁿⁱᵸ{_TONE_SIGNS}]"
)
_ONSET = f"[{_NASAL_ONSETS}ʰʱˀᵏᶢᵍᵇᵈᵗᵖʼ]"
_SEGMENT = re.compile(rf"({_ONSET}*)([{''.join(_LETTERS)}])({_MARK}*)")
# Written without spaces, these pairs are one phone.
_UNITS = "tʃ|dʒ|[aeɔ]ɪ|[aoə]ʊ|[ɪeɛʊ]ə"
_UNTIED_MARK = f"(?![{_TIES}]){_MARK}"
# After a letter, ⁿ belongs to a stop or fricative that follows, if there is one.
_OWN_MARK = f"(?![{_NASAL_ONSETS}][pbtdʈɖcɟkɡqɢfvszʃʒʘǀǁǃǂ]){_UNTIED_MARK}"
_WRITTEN_PHONE = rf"[ˈˌ]?{_ONSET}*(?:{_UNITS}|.)(?:{_OWN_MARK}|[{_TIES}]{_UNTIED_MARK}*.?)*"


def _respelt(ipa: str) -> str:
    # Decomposing frees the diacritics of letters such as ã, but ç is a letter of its own.
    text = unicodedata.normalize("NFD", ipa).translate(_SPELLINGS)
    return re.sub("(?<=[ptʈckqsʃɬɕʂxχʷʲ])'$", "ʼ", text.replace("c\u0327", "ç"))


def split_ipa(text: str) -> list[str]:
    """The phones of a transcription that has no spaces: `ˈtʃaɪld` gives `ˈtʃ aɪ l d`."""
    return re.findall(_WRITTEN_PHONE, re.sub("[.‿]", "", _respelt(text)))


def untied(symbol: str) -> str:
    return re.sub(f"[{_TIES}]", "", symbol)


def is_tone(symbol: str) -> bool:
    """Whether a symbol is a tone and nothing else."""
    return bool(_TONE.fullmatch(symbol))


def is_diacritic(symbol: str) -> bool:
    """Whether a symbol is only marks, such as a tone or length, and so needs a letter."""
    return bool(re.fullmatch(f"{_MARK}+", symbol))


@lru_cache(maxsize=4096)
def describe(ipa: str) -> Phone:
    """The phone of an IPA segment: one letter or several that make one sound, with diacritics.

    `Phone.ipa` keeps a tie bar only where the letters would be a sequence without it, as in p͡t.
    """
    written = re.sub("[ˈˌ]", "", _respelt(ipa))
    text = untied(written)
    segments = _segments(text)
    phone = _joined(segments) if segments else None
    if not phone and segments and len(split_ipa(written)) == 1:
        phone, text = _tied(segments), written
    if not phone:
        raise LexiconError(f"{ipa!r} is not one IPA phone")
    # A macron on an obstruent is the Caucasianists' mark for a strong consonant.
    tones = _TONE.findall(text) if sonority(phone) > 2 or "\u0304" not in text else []
    return replace(
        phone,
        ipa=unicodedata.normalize("NFC", text),
        airstream=phone.airstream if phone.airstream == "click" else _marked("airstream", segments),
        phonation=_marked("phonation", segments),
        secondary=_marked("secondary", segments),
        prenasalised=phone.prenasalised or segments[0].prenasalised,
        tone="".join(_TONE_LETTERS.get(sign, sign) for sign in "".join(tones)),
    )


def _marked(feature: str, segments: list[Phone]) -> Any:
    """A feature of one letter is the whole phone's."""
    plain = getattr(Phone, feature)
    return next((value for s in segments if (value := getattr(s, feature)) != plain), plain)


def _segments(text: str) -> list[Phone]:
    """Each letter with its diacritics; none if there is anything else."""
    if text[:1] in ("ʲ", "ʷ", "ˠ", "ˤ") and is_diacritic(text):  # a weak sound of its own
        text = unicodedata.normalize("NFKD", text[0]) + text[1:]
    matches = list(_SEGMENT.finditer(text))
    whole = "".join(match[0] for match in matches) == text
    return [_segment(match) for match in matches] if whole else []


def _segment(match: re.Match[str]) -> Phone:
    onset, letter, marks = match.groups()
    phone = replace(_LETTERS[letter], ipa=unicodedata.normalize("NFC", match[0]))
    for mark in marks:
        phone = replace(phone, **_DIACRITICS.get(mark, {}))
    secondary = next((_SECONDARY[mark] for mark in marks if mark in _SECONDARY), phone.secondary)
    if _LETTERS[letter].airstream == "click":  # even with an ejective release
        phone = replace(phone, airstream="click")
    if phone.voiced and phone.aspirated:
        phone = replace(phone, phonation="breathy")
    if phone.voiced and not {"ˀ", "ʼ"}.isdisjoint(onset + _TONE.sub("", marks)):  # glottalised
        phone = replace(phone, phonation="creaky", airstream=_LETTERS[letter].airstream)
    prenasalised = not set(onset).isdisjoint(_NASAL_ONSETS)
    return replace(phone, secondary=secondary, prenasalised=prenasalised)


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
    return _complex_consonant(segments)


def _complex_consonant(segments: list[Phone]) -> Phone | None:
    """A click with its accompaniment, a prenasalised consonant, or ŋm."""
    first, last = segments[0], segments[-1]
    clicks = [part for part in segments if part.airstream == "click"]
    others = [part for part in segments if part.airstream != "click"]
    if len(clicks) == 1 and len(others) <= 3:
        back = ("velar", "uvular", "glottal")
        if all(part.place in back or part.manner == "nasal" for part in others):
            return replace(
                clicks[0],
                voiced=any(part.voiced for part in segments),
                nasalised=any(part.manner == "nasal" or part.nasalised for part in segments),
                aspirated=last.aspirated or last.ipa == "h",
            )
    if first.manner != "nasal" or first.syllabic:
        return None
    rest = _joined(segments[1:])
    if rest is None or rest.is_vowel:
        return None
    if (first.place, rest.place, rest.manner) == ("velar", "bilabial", "nasal"):
        return replace(rest, place="labial-velar")
    homorganic = _place_distance(first, segments[1]) <= 2 or rest.place == "labial-velar"
    oral = sonority(rest) <= 2 and rest.place != "glottal"
    return replace(rest, prenasalised=True) if homorganic and oral else None


def _tied(segments: list[Phone]) -> Phone | None:
    """What only a tie bar makes one phone: a rising diphthong, a double articulation, a release."""
    first, last = segments[0], segments[-1]
    if last.is_vowel and _letter(first) in _SEMIVOWELS:
        return replace(_LETTERS[_SEMIVOWELS[_letter(first)]], glide=last, long=last.long)
    if first.manner == "stop" and not last.is_vowel:
        manner = "affricate" if last.manner == "fricative" else "stop"
        return replace(first, manner=manner, aspirated=last.aspirated, lateral=last.lateral)
    if first.manner == "nasal" and sonority(last) < sonority(first):
        return replace(last, prenasalised=True)
    if first.manner == "fricative" and first.place != "glottal" and sonority(last) > 4:
        return None  # a cluster
    return replace(max(segments, key=sonority), syllabic=any(part.syllabic for part in segments))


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
    segments = _segments(untied(_respelt(phone.ipa)))
    if phone.ipa not in known and len(segments) > 1:
        if not _joined(segments):
            return _each_nearest(segments, known)
        if _complex_consonant(segments) and segments[0].manner == "nasal":
            rest = describe("".join(part.ipa for part in segments[1:]))
            return _each_nearest([segments[0], rest], known)
    if phone.syllabic and not phone.is_vowel and phone.ipa not in known:
        return _each_nearest([_LETTERS["ə"], _LETTERS[_letter(segments[0])]], known)
    letters = "".join(map(_letter, segments))
    glided = letters[0] + "".join(_SEMIVOWELS.get(letter, letter) for letter in letters[1:])
    rhotic = ["ɝ"] if phone.rhotic and letters in ("ə", "ɜ") else []
    lengthened = letters + "ː" * phone.long
    for spelling in (phone.ipa, *rhotic, lengthened, letters, glided):
        for choice in (spelling, _EQUIVALENTS.get(spelling)):
            if choice and choice in known:
                return (known[choice],)
    closest = min(known.values(), key=lambda candidate: distance(phone, candidate))
    if len(segments) == 3 and phone.is_vowel:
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
