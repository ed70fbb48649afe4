"""The transition tier: how the spectrum moves, above all where two broad classes meet."""

from tiers.paper.subphones import Label
from tiers.paper.tier import PaperTier

ELEMENTS = {
    "SIL": "silence",
    "STOF": "silence to frication",
    "STOV": "silence to voicing",
    "FRC": "frication",
    "FTOS": "frication to silence",
    "FTOV": "frication to voicing",
    "LABT": "labial opening",
    "ALVT": "alveolar opening",
    "VELT": "velar opening",
    "TLAB": "labial closing",
    "TALV": "alveolar closing",
    "TVEL": "velar closing",
    "BUR": "stop burst",
    "APP": "approximant, or another steady voiced sound",
    "DIP": "diphthong",
}
_STEADY = {"silence": "SIL", "gap": "SIL", "frication": "FRC", "glide": "DIP"}
_STEADY |= {"burst": "BUR", "aspiration": "BUR"}
_OPENINGS = {"labial": "LABT", "alveolar": "ALVT", "velar": "VELT", "glottal": "FTOV"}
_CLOSINGS = {"labial": "TLAB", "alveolar": "TALV", "velar": "TVEL"}


def element_of(label: Label) -> str:
    return _STEADY.get(label.kind, "APP")


def broad_class(label: Label) -> str:
    match label.kind:
        case "silence":
            return "silence"
        case "gap" | "frication" | "nasal":
            return f"{label.region} {label.kind}"
        case "burst" | "aspiration":
            return f"{label.region} burst"
    return "voicing"


def _anywhere(kind: str) -> list[str]:
    return [f"{region} {kind}" for region in _OPENINGS]


_QUIET = ["silence", *_anywhere("gap")]
_FRICATED = _anywhere("frication")
_VOICED = ["voicing", *_anywhere("nasal")]
_RULES = [
    (_QUIET, _FRICATED, "STOF"),
    (_QUIET, _VOICED, "STOV"),
    (_FRICATED, _QUIET, "FTOS"),
    (_FRICATED, _VOICED, "FTOV"),
    *(([f"{at} burst", f"{at} nasal"], ["voicing"], name) for at, name in _OPENINGS.items()),
    *(
        (["voicing"], [f"{at} gap", f"{at} frication", f"{at} nasal"], name)
        for at, name in _CLOSINGS.items()
    ),
]
JUNCTIONS = {(a, b): name for lefts, rights, name in _RULES for a in lefts for b in rights}

TIER = PaperTier("transition", ELEMENTS, element_of, broad_class, JUNCTIONS, ("BUR",))
