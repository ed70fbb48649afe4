"""What any phonetician expects of a closure, a fricative or a vowel, as scores.

A flat start alone settles wherever its Gaussians fit best: a vowel may swallow the next closure,
and a closure its burst. Added to the Gaussians' scores, these rough expectations hold each part
of a phone to the stretch that people would give it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.acoustic.hybrid import Hybrid
from tiers.frontend.wideband import MARGIN, decibels
from tiers.phonetics.phone_sets import PhoneSet
from tiers.phonetics.phones import Phone
from tiers.search.topology import FIRST_SPEECH_PHONE, HUB, Inventory, Topology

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


def broad_classes(topology: Topology, inventory: Inventory, native: PhoneSet) -> NDArray[np.int64]:
    """The class of each column of the phones, from the phone's features or its tiers' names."""
    of_element = np.full(len(inventory.elements), -1)
    names = list(_CLASSES)
    for unit, number in reversed(list(enumerate(topology.unit_phone))):
        said = {inventory.elements[e] for e in topology.unit_elements[unit, 1:] if number > 1}
        voicing = "voiced " if "voiced" in said else ""
        name = next((voicing + n if voicing + n in names else n for n in names if n in said), None)
        if number < FIRST_SPEECH_PHONE:
            name = "pause" if number == 0 else None
        elif phone := native.phone(inventory.phones[number]):
            name = _class_of(phone, bool(topology.has_head[unit]), bool(topology.has_tail[unit]))
        if name:
            of_element[topology.element[topology.columns[unit, HUB, 0, 0]]] = names.index(name)
    return of_element[topology.element[: topology.stream_edges[1]]]


def _class_of(phone: Phone, first: bool, last: bool) -> str | None:
    voicing = "voiced " * phone.voiced
    if phone.manner in ("stop", "affricate") and first:
        return None if last else voicing + "closure"
    if phone.manner == "stop":
        return voicing + "release"
    if phone.manner in ("fricative", "affricate"):
        hissing = phone.place in ("alveolar", "postalveolar", "retroflex")
        return (
            None if phone.place == "glottal" else voicing + ("sibilant" if hissing else "fricative")
        )
    return phone.manner if phone.manner in ("nasal", "vowel") else "approximant"
