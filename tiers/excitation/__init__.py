"""The excitation tier: what makes the sound."""

from tiers.paper.subphones import Label
from tiers.paper.tier import PaperTier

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
