"""The non-obstruent tier: the sounds that have steady formants."""

from tiers.paper.subphones import Label
from tiers.paper.tier import PaperTier
from tiers.phonetics.phones import Phone

ELEMENTS = {
    "NOE": "no excitation",
    "FRC": "mainly fricated excitation",
    "VI": "front close vowels and /j/",
    "VE": "front half-open vowels",
    "VH": "front open vowels",
    "VU": "back close vowels and /w/",
    "VO": "back half-open vowels",
    "VA": "back open vowels",
    "VR": "central vowels and /r/",
    "VL": "alveolar lateral",
    "VN": "nasals",
    "VC": "voiced obstruents",
}
_APPROXIMANTS = {"palatal": "VI", "labial-velar": "VU"}


def element_of(label: Label) -> str:
    match label.kind:
        case "silence" | "gap":
            return "NOE"
        case "burst" | "aspiration" | "frication":
            return "VC" if label.phone.voiced else "FRC"
        case "transition":
            return "VC"
        case "nasal":
            return "VN"
        case "lateral":
            return "VL"
        case "approximant":
            return _APPROXIMANTS.get(str(label.phone.place), "VR")
        case "glide":
            return _quality(label.phone.glide or label.phone)
    return _quality(label.phone)


def _quality(vowel: Phone) -> str:
    match vowel.backness, vowel.height:
        case ("central", _):
            return "VR"
        case ("front", "close" | "near-close"):
            return "VI"
        case ("front", "near-open" | "open"):
            return "VH"
        case ("front", _):
            return "VE"
        case (_, "close" | "near-close"):
            return "VU"
    return "VO" if vowel.rounded else "VA"


TIER = PaperTier("non-obstruent", ELEMENTS, element_of)
