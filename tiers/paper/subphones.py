"""Sub-phonemic labels, by the three criteria of Huckvale's section 4.1.

They mark acoustic changes (a stop is a gap, a burst and a transition), keep every phonological
distinction, and separate contextual variants (onsets, codas, and two kinds of cluster).
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from tiers.phonetics.phones import Phone, describe

# The order in which the kinds of label can follow one another inside one phone.
KINDS = (
    "silence",
    "gap",
    "burst",
    "frication",
    "aspiration",
    "transition",
    "nasal",
    "lateral",
    "approximant",
    "vowel",
    "glide",
)
_KIND_OF_MANNER = {"fricative": "frication", "trill": "approximant", "tap": "approximant"}
_OBSTRUENTS = ("stop", "affricate", "fricative")
_LIQUIDS_AND_GLIDES = ("lateral", "approximant", "trill")
_NOTATION = {"": "{}", "onset": "{}-", "coda": "-{}", "after s": "(s){}-", "devoiced": "(t){}-"}


class Label(NamedTuple):
    """One part of one variant of a phone."""

    phone: Phone
    kind: str
    variant: str = ""

    @property
    def name(self) -> str:
        """`θ-` is an onset, `-t:gap` the gap of a coda, `(s)p-:burst` a burst after /s/."""
        if self.kind == "silence":
            return "sil"
        divided = self.phone.manner in ("stop", "affricate") or self.kind == "glide"
        return _NOTATION[self.variant].format(self.phone.ipa) + f":{self.kind}" * divided

    @property
    def region(self) -> str:
        """The place of a consonant, as coarsely as the paper's elements name it."""
        match self.phone.place:
            case "bilabial" | "labiodental" | "labial-velar":
                return "labial"
            case "velar" | "uvular":
                return "velar"
            case "glottal" | "pharyngeal":
                return "glottal"
        return "alveolar"


SILENCE = Label(Phone("", "pause", voiced=False), "silence")


def parts_of(phones: Sequence[Phone]) -> list[list[Label]]:
    """The labels of each phone of a word, or of a stretch between pauses."""
    parts = []
    after_vowel = False
    for index, phone in enumerate(phones):
        ahead = phones[index + 1 : index + 3]
        if phone.is_vowel:
            parts.append([Label(phone, "vowel"), *[Label(phone, "glide")] * bool(phone.glide)])
            after_vowel = True
            continue
        previous = phones[index - 1] if index else None
        variant = "coda" if after_vowel and not _opens_syllable(phone, ahead) else "onset"
        if variant == "onset" and previous and not previous.voiced:
            if previous.ipa == "s" and phone.manner == "stop" and not phone.voiced:
                variant = "after s"
            elif previous.manner == "stop" and phone.manner in _LIQUIDS_AND_GLIDES:
                variant = "devoiced"
        kinds = _kinds(phone, variant, ahead[0] if ahead else None)
        parts.append([Label(phone, kind, variant) for kind in kinds])
    return parts


def inventory_of(phones: Iterable[Phone]) -> list[Label]:
    """Every label that the phones can have in any context; silence comes first."""
    vowel, s, t = map(describe, "ast")
    labels = {SILENCE: None}
    for phone, before, after in product(phones, (vowel, s, t), ([vowel], [])):
        labels |= dict.fromkeys(parts_of([before, phone, *after])[1])
    return list(labels)


def _opens_syllable(phone: Phone, ahead: Sequence[Phone]) -> bool:
    if ahead and phone.manner in _OBSTRUENTS and ahead[0].manner in _LIQUIDS_AND_GLIDES:
        ahead = ahead[1:]
    return bool(ahead) and ahead[0].is_vowel


def _kinds(phone: Phone, variant: str, following: Phone | None) -> tuple[str, ...]:
    if phone.manner == "affricate":
        return "gap", "frication"
    if phone.manner != "stop":
        return (_KIND_OF_MANNER.get(phone.manner, phone.manner),)
    # A schwa is too short to give up 30 ms to a transition.
    if following and following.is_vowel and following.ipa != "ə":
        return (
            "gap",
            "burst",
            "transition" if phone.voiced or variant == "after s" else "aspiration",
        )
    if variant == "coda" and following and following.manner in (*_OBSTRUENTS, "nasal"):
        return ("gap",)
    return "gap", "burst"
