"""The obstruent tier: the places of fricatives, bursts and nasals."""

from tiers.paper.subphones import Label
from tiers.paper.tier import PaperTier

ELEMENTS = {
    "SIL": "silence",
    "VOC": "non-obstruent voicing",
    "FP": "bilabial frication",
    "FF": "labial frication",
    "FS": "alveolar frication",
    "FSH": "palatal frication",
    "FX": "velar frication",
    "FH": "glottal frication",
    "NM": "labial nasal",
    "NN": "alveolar nasal",
    "NX": "velar nasal",
}
_NASALS = {"labial": "NM", "alveolar": "NN", "velar": "NX"}
_FRICATION = {
    "FP": ("bilabial", "labial-velar"),
    "FF": ("labiodental", "dental"),
    "FS": ("alveolar",),
    "FSH": ("postalveolar", "retroflex", "palatal"),
    "FX": ("velar", "uvular"),
    "FH": ("pharyngeal", "glottal"),
}


def element_of(label: Label) -> str:
    match label.kind:
        case "silence" | "gap":
            return "SIL"
        case "burst" | "frication":
            return next(name for name, places in _FRICATION.items() if label.phone.place in places)
        case "aspiration":
            return "FH"
        case "nasal":
            return _NASALS[label.region]
    return "VOC"


TIER = PaperTier("obstruent", ELEMENTS, element_of)
