"""The kinds of junction between subphones, and the landmark that is sought at each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.frontend.landmarks import BURST, CHANGE, NONE, SOUND, VOICE
from tiers.phonetics.phone_sets import PhoneSet
from tiers.phonetics.phones import Phone
from tiers.search.topology import Inventory, Topology

# A model file numbers these, so new ones go last.
KINDS = {
    "other": NONE,
    "burst": BURST,
    "release to voice": VOICE,
    "obstruent to voice": VOICE,
    "into closure": CHANGE,
    "into fricative": CHANGE,
    "between obstruents": CHANGE,
    "into nasal": CHANGE,
    "out of nasal": CHANGE,
    "pause to consonant": CHANGE,
    "pause to vowel": SOUND,
    "into pause": CHANGE,
    "between closures": NONE,
    "glide to vowel": NONE,
    "vowel to liquid": NONE,
    "between vowels": NONE,
    "pause to burst": BURST,
    "vowel to pause": CHANGE,
}
_OBSTRUENTS = ("closure", "release", "sibilant", "fricative", "aspirate")
_MANNERS = ("closure", "release", "sibilant", "fricative", "nasal", "approximant", "vowel", "pause")


def junction_kinds(classes: Sequence[str | None]) -> NDArray[np.int64]:
    """(subphones, subphones) indices into KINDS, from each subphone's broad class."""
    distinct, names = list(dict.fromkeys(classes)), list(KINDS)
    table = np.array([[names.index(_kind(left, right)) for right in distinct] for left in distinct])
    numbers = [distinct.index(name) for name in classes]
    return table[np.ix_(numbers, numbers)]


def _kind(left: str | None, right: str | None) -> str:
    left, right = (name and name.removeprefix("voiced ") for name in (left, right))
    if left == "pause":
        kinds = {"release": "pause to burst", "vowel": "pause to vowel"}
        return kinds.get(right or "", "pause to consonant")
    if right == "release":
        return "burst"
    if right == "pause":
        return "vowel to pause" if left == "vowel" else "into pause"
    if left is None or right is None:
        return "other"
    if left in _OBSTRUENTS:
        if right in _OBSTRUENTS:
            return "between closures" if left == right == "closure" else "between obstruents"
        return "release to voice" if left == "release" else "obstruent to voice"
    if right in _OBSTRUENTS:
        return "into closure" if right == "closure" else "into fricative"
    if "nasal" in (left, right):
        return "into nasal" if right == "nasal" else "out of nasal"
    if left == "approximant" and right == "vowel":
        return "glide to vowel"
    return "vowel to liquid" if left == "vowel" and right == "approximant" else "between vowels"


def broad_classes(topology: Topology, inventory: Inventory, native: PhoneSet) -> list[str | None]:
    """The class of each subphone, from the phone's features or else its tiers' elements."""
    classes: list[str | None] = ["pause"]
    owners, elements = topology.unit_phone, topology.unit_elements
    for unit in topology.dictionary_units[2:]:
        if phone := native.phone(inventory.phones[owners[unit]]):
            classes.append(_class_of(phone, topology.has_head[unit], topology.has_tail[unit]))
            continue
        said = [inventory.elements[element] for element in elements[unit, 1:]]
        name = next((name for name in said if name in _MANNERS), None)
        classes.append(f"voiced {name}" if "voiced" in said and name in _OBSTRUENTS else name)
    return classes


def _class_of(phone: Phone, first: bool, last: bool) -> str | None:
    voicing = "voiced " * phone.voiced
    if phone.prenasalised and first and not last:
        return "nasal"
    if phone.manner in ("stop", "affricate") and (first or not last):
        return None if last else voicing + "closure"
    if phone.manner == "stop":
        return voicing + "release"
    if phone.manner in ("fricative", "affricate"):
        if phone.place == "glottal":
            return "aspirate"  # takes the colour of any vowel, so nothing is expected of it
        hissing = phone.place in ("alveolar", "postalveolar", "retroflex")
        return voicing + ("sibilant" if hissing else "fricative")
    return phone.manner if phone.manner in ("nasal", "vowel") else "approximant"
