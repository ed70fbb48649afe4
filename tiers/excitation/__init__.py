"""The excitation tier: what makes the sound."""

from tiers.phonetics.paper_tier import PaperTier
from tiers.phonetics.subphones import Label

ELEMENTS = {
    "NOE": "no excitation",
    "FRC": "mainly fricated (aperiodic) excitation",
    "VOI": "mainly voiced (periodic) excitation",
}


def element_of(label: Label) -> str:
    match label.kind:
        case "silence" | "gap":
            return "NOE"
        case "burst" | "aspiration" | "frication":
            return "FRC"
    return "VOI"


TIER = PaperTier("excitation", ELEMENTS, element_of)
