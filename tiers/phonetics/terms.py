"""What a network is told about a sound, so that it can score one that it has never heard.

A *term* names one element, or one pair of elements, such as `release velar` or `closure ejective`.
A network learns a vector for each, and scores a state by the sum of the vectors of its terms.
"""

from functools import lru_cache

from tiers.phonetics.default_tiers import FURTHER_TIERS, manners, place
from tiers.phonetics.phones import BACKNESSES, HEIGHTS, Phone, describe
from tiers.phonetics.tier_set import PAUSE, SILENCE

POSITIONS = ("centre", "tail", "head")

_REGIONS = {
    "labial": "bilabial labiodental labial-velar",
    "front": "dental alveolar",
    "hushing": "postalveolar retroflex alveolo-palatal",
    "high": "alveolo-palatal palatal",
    "curled": "retroflex rhotic",
    "dorsal": "velar uvular labial-velar",
    "guttural": "uvular pharyngeal glottal",
}
_FAMILIES = {"tap": "beat", "trill": "beat", "lateral": "liquid", "approximant": "liquid"}
_FAMILIES |= {"lateral-fricative": "fricative", "nasalised": "vowel"}
_UNMARKED = {"modal", "pulmonic", "plain", "short"}


@lru_cache(maxsize=8192)
def phone_terms(ipa: str, subphone: int, position: str) -> tuple[str, ...]:
    """The terms of one state of a phone."""
    if ipa == PAUSE:
        return _placed("phones", [SILENCE], position)
    phone = describe(ipa)
    manner = manners(phone)[subphone]
    family = _FAMILIES.get(manner, manner)
    marks = {element(phone) for name, element in FURTHER_TIERS.items() if name != "tone"}
    marks = marks - _UNMARKED | {"voiced" if phone.voiced or manner == "nasal" else "voiceless"}
    if phone.is_vowel:
        own = _quality(phone, position)
    else:
        places = _with_regions(place(phone))
        marks |= {"affricate"} if phone.manner == "affricate" else set()
        marks |= {"syllabic"} if phone.syllabic else set()
        own = [*places, *(f"{manner} {each}" for each in places)]
    paired = [f"{family} {mark}" for mark in marks]
    return _placed("phones", [manner, family, *own, *marks, *paired], position)


@lru_cache(maxsize=8192)
def element_terms(tier: str, element: str, position: str) -> tuple[str, ...]:
    """The terms of one state of an element of a default tier."""
    if tier in ("tone", "detail"):  # the networks are given no pitch, and no such detail
        return _placed(tier, [SILENCE if element == SILENCE else "sound"], position)
    if tier == "voicing":  # a measurement of the frame, wherever it lies
        return (f"{tier}: {element}",)
    if tier != "place" or element == SILENCE:
        return _placed(tier, [element, _FAMILIES.get(element, element)], position)
    if any(element in places.split() for places in _REGIONS.values()):
        return _placed(tier, _with_regions(element), position)
    return _placed(tier, ["vowel", *_quality(describe(element), position)], position)


def _with_regions(name: str) -> list[str]:
    return [name, *(f"{region} region" for region in _REGIONS if name in _REGIONS[region].split())]


def _quality(vowel: Phone, position: str) -> list[str]:
    """Height and backness count as steps, so that neighbouring vowels share most of their terms."""
    target = vowel.glide if vowel.glide and position == "tail" else vowel
    lips = "rounded" if target.rounded else "unrounded"
    terms = [f"{height} or lower" for height in HEIGHTS[1 : HEIGHTS.index(str(target.height)) + 1]]
    terms += [f"{b} or further" for b in BACKNESSES[1 : BACKNESSES.index(str(target.backness)) + 1]]
    terms += [f"{target.backness} {lips}", f"{target.height} {target.backness} {lips}"]
    terms += [f"gliding {vowel.glide.backness}"] if vowel.glide else []
    return terms + ["r-coloured"] * target.rhotic


def _placed(stream: str, terms: list[str], position: str) -> tuple[str, ...]:
    named = [f"{stream}: {term}" for term in sorted(set(terms))]
    return (*named, *(f"{term}, {position}" for term in named))
