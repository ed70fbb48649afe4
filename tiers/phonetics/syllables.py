"""Syllables, by the longest onset that the language allows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tiers.phonetics.phone_sets import ARPABET, BRENT, SAMPA, PhoneSet
from tiers.phonetics.phones import Phone, sonority

_ENGLISH_CLUSTERS = frozenset(
    """pl pɹ pj bl bɹ bj tɹ tw tj dɹ dw dj kl kɹ kw kj ɡl ɡɹ ɡw ɡj fl fɹ fj vj θɹ θw ʃɹ hj hw mj
    sp st sk sm sn sl sw sf spl spɹ spj stɹ stj skɹ skw skj skl""".split()  # noqa: SIM905
)


class Syllable(NamedTuple):
    """The symbols from `start` up to `stop`. Stress is None where the word's is not marked."""

    start: int
    stop: int
    stress: int | None


def syllabify(symbols: Sequence[str], phone_set: PhoneSet) -> list[Syllable]:
    """Cut one word's phones into syllables. A word with no vowel is one syllable."""
    phones = [phone_set.phone(symbol) for symbol in symbols]
    nuclei = [index for index, phone in enumerate(phones) if phone and phone.syllabic]
    if not nuclei:
        return [Syllable(0, len(symbols), None)] if symbols else []
    english = phone_set in (ARPABET, SAMPA, BRENT) or any(p and p.ipa == "ɹ" for p in phones)
    starts = [
        next(at for at in range(left + 1, right + 1) if _is_onset(phones[at:right], english))
        for left, right in pairwise(nuclei)
    ]
    stresses = [phone_set.stress(symbols[index]) for index in nuclei]
    if any(stresses):
        stresses = [stress or 0 for stress in stresses]
    spans = pairwise([0, *starts, len(symbols)])
    return [Syllable(*span, stress) for span, stress in zip(spans, stresses, strict=True)]


def _is_onset(consonants: Sequence[Phone | None], english: bool) -> bool:
    known = [phone for phone in consonants if phone]
    if len(consonants) < 2:
        return not any(phone.ipa == "ŋ" for phone in known)
    if len(known) < len(consonants):
        return False
    if english:
        return "".join(phone.ipa.rstrip("ʰʲʷ") for phone in known) in _ENGLISH_CLUSTERS
    # Elsewhere, the clusters that most languages have: sonority rises steeply, but not in tl or dl.
    if len(known) > 2 or (known[0].ipa[0] in "tds" and known[1].manner == "lateral"):
        return False
    return sonority(known[0]) <= 2 and sonority(known[1]) >= 4
