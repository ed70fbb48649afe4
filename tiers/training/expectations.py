"""What any phonetician expects of a closure, a fricative or a vowel, as scores.

A flat start alone settles wherever its Gaussians fit best: a vowel may swallow the next closure,
and a closure its burst. Added to the Gaussians' scores, these rough expectations hold each part
of a phone to the stretch that people would give it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.acoustic.hybrid import Hybrid
from tiers.alignment.decoder import Engine
from tiers.frontend.log_mel import MARGIN, decibels
from tiers.phonetics.phone_sets import PhoneSet
from tiers.phonetics.phones import Phone
from tiers.search.topology import FIRST_SPEECH_PHONE, Inventory, Topology

# The level below 350 Hz, from 500 to 3400 Hz and above 4000 Hz, in dB from the mean of speech,
# and the periodicity in percent: their means, then their deviations.
_CLASSES = {
    "pause": ((-22, -20, -12, 45), (13, 9, 9, 25)),
    "closure": ((-15, -17, -11, 50), (11, 7, 7, 25)),
    "voiced closure": ((-5, -15, -11, 70), (11, 7, 7, 25)),
    "release": ((-10, -2, 4, 42), (10, 9, 9, 18)),
    "voiced release": ((-3, -2, 2, 55), (10, 9, 9, 22)),
    "sibilant": ((-13, -6, 14, 42), (10, 9, 8, 20)),
    "voiced sibilant": ((-6, -7, 12, 58), (10, 9, 8, 25)),
    "fricative": ((-12, -8, 0, 45), (10, 9, 9, 20)),
    "voiced fricative": ((-2, -8, -3, 70), (9, 8, 9, 24)),
    "nasal": ((5, -4, -6, 92), (7, 7, 7, 14)),
    "approximant": ((5, 3, -5, 90), (7, 8, 8, 15)),
    "vowel": ((6, 7, 0, 90), (7, 7, 8, 14)),
}
_WORST = -9.0  # so that no single frame can dictate


@dataclass(frozen=True, eq=False)
class Guided(Hybrid):
    """A model's scores, plus how well each frame fits the broad class of each phone part."""

    classes: NDArray[np.int64]  # for each column of the phones; -1 where nothing is known
    trust: float

    def scores(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        scores = super().scores(frames)
        levels, periodicity = decibels(frames[MARGIN:-MARGIN])
        cues = levels[:, :4].max(1), levels[:, 6:22].mean(1), levels[:, 24:].mean(1)
        fits = _GAUSSIANS.scores(np.stack((*cues, 100 * periodicity), axis=1))
        fits = np.maximum(fits - fits.max(1, keepdims=True), _WORST)
        fits = np.hstack((fits, np.full((len(fits), 1), -1, np.float32)))
        scores[:, : len(self.classes)] += self.trust * fits[:, self.classes]
        return scores


_MEANS, _DEVIATIONS = np.array(list(_CLASSES.values()), float).transpose(1, 0, 2)[:, :, None]
_GAUSSIANS = Gaussians(_MEANS, _DEVIATIONS**2, np.ones((len(_CLASSES), 1)))


def guided(engine: Engine, native: PhoneSet, trust: float) -> Engine:
    """The engine with the expectations added to its scores, weighted by `trust`."""
    topology, names = engine.topology, list(_CLASSES)
    of_part = [names.index(c) if c in names else -1 for c in broad_classes(engine, native)]
    classes = np.array(of_part)[topology.element[: topology.stream_edges[1]]]
    return replace(engine, acoustics=Guided(**vars(engine.acoustics), classes=classes, trust=trust))


def voicing_columns(topology: Topology, inventory: Inventory) -> NDArray[np.int8]:
    """What `Hybrid.voicing` needs: which columns' elements are named `voiced` or `voiceless`."""
    signs = [{"voiced": 1, "voiceless": -1}.get(name, 0) for name in inventory.elements]
    return np.array(signs, np.int8)[topology.element[:-1]]


def broad_classes(engine: Engine, native: PhoneSet) -> list[str | None]:
    """The class of each phone part, from the phone's features or else its tiers' elements."""
    topology, inventory = engine.topology, engine.inventory
    elements = topology.unit_elements
    classes: dict[int, str | None] = {0: "pause"}
    for unit, number in enumerate(topology.unit_phone):
        if number < FIRST_SPEECH_PHONE or elements[unit, 0] in classes:
            continue
        if phone := native.phone(inventory.phones[number]):
            name = _class_of(phone, bool(topology.has_head[unit]), bool(topology.has_tail[unit]))
        else:
            said = [inventory.elements[element] for element in elements[unit, 1:]]
            name = next((name for name in said if name in _CLASSES), None)
            name = f"voiced {name}" if "voiced" in said and f"voiced {name}" in _CLASSES else name
        classes[elements[unit, 0]] = name
    return list(classes.values())


def _class_of(phone: Phone, first: bool, last: bool) -> str | None:
    voicing = "voiced " * phone.voiced
    if phone.manner in ("stop", "affricate") and first:
        return None if last else voicing + "closure"
    if phone.manner == "stop":
        return voicing + "release"
    if phone.manner in ("fricative", "affricate"):
        if phone.place == "glottal":
            return "aspirate"  # takes the colour of any vowel, so nothing is expected of it
        hissing = phone.place in ("alveolar", "postalveolar", "retroflex")
        return voicing + ("sibilant" if hissing else "fricative")
    return phone.manner if phone.manner in ("nasal", "vowel") else "approximant"
