"""What any phonetician expects of a closure, a fricative or a vowel, as scores.

A flat start alone settles wherever its Gaussians fit best: a vowel may swallow the next closure,
and a closure its burst. Added to the Gaussians' scores, these rough expectations hold each
subphone to the stretch that people would give it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.acoustic.model import AcousticModel
from tiers.alignment.decoder import Decoder
from tiers.alignment.junctions import broad_classes
from tiers.phonetics.phone_sets import PhoneSet
from tiers.search.topology import Inventory, Topology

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
class Guided(AcousticModel):
    """A model's scores, plus how well each frame fits the broad class of each subphone."""

    classes: NDArray[np.int64]  # for each pdf of the phones; -1 where nothing is known
    trust: float

    def scores(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        scores = super().scores(frames)
        cues = self.encoder.cues(frames[self.head.context :][: len(scores)])
        if cues is None:
            return scores
        fits = _GAUSSIANS.scores(np.stack((*cues[:3], 100 * cues.periodicity), axis=1))
        fits = np.maximum(fits - fits.max(1, keepdims=True), _WORST)
        fits = np.hstack((fits, np.full((len(fits), 1), -1, np.float32)))
        scores[:, : len(self.classes)] += self.trust * fits[:, self.classes]
        return scores


_MEANS, _DEVIATIONS = np.array(list(_CLASSES.values()), float).transpose(1, 0, 2)[:, :, None]
_GAUSSIANS = Gaussians(_MEANS, _DEVIATIONS**2, np.ones((len(_CLASSES), 1)))


def guided(decoder: Decoder, native: PhoneSet, trust: float) -> Decoder:
    """The decoder with the expectations added to its scores, weighted by `trust`."""
    topology, names = decoder.topology, list(_CLASSES)
    broad = broad_classes(topology, decoder.inventory, native)
    classes = np.array([names.index(name) if name in names else -1 for name in broad])
    classes = classes[topology.element[: topology.stream_edges[1]]]
    return replace(
        decoder, acoustics=Guided(**vars(decoder.acoustics), classes=classes, trust=trust)
    )


def voicing_pdfs(topology: Topology, inventory: Inventory) -> NDArray[np.int8]:
    """For `AcousticModel.voicing`: which pdfs' elements are named `voiced` or `voiceless`."""
    signs = [{"voiced": 1, "voiceless": -1}.get(name, 0) for name in inventory.elements]
    return np.array(signs, np.int8)[topology.element[:-1]]
