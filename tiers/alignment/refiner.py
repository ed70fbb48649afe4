"""Boundaries finer than the frame, put where people put them.

From the median of where the search may put it, a boundary moves by a weighted sum: a constant, the
way to the nearest landmark, the way back to the best path, and the durations on either side. Where
the sound changes gradually, as from a glide to a vowel, labellers divide the stretch in proportion,
which the durations express.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Decoder
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.alignment.junctions import KINDS, junction_kinds
from tiers.frontend.landmarks import NONE, design_bands, landmark_offsets
from tiers.io.audio import Audio
from tiers.search.joint import pdfs_of, run_edges
from tiers.search.topology import PAUSE_PHONE
from tiers.util.clock import FRAMES

# A model file has a weight for each, so new ones go last.
PREDICTORS = ("constant", "landmark", "duration before", "duration after", "best path")
_LANDMARK_TRUST = 0.7
_LANDMARKS = np.array(list(KINDS.values()))
_LONGEST_DURATION = 0.2  # seconds; beyond that a longer phone says nothing more
_LONGEST_STATE = 8  # frames
_SHORTEST_PAUSE = 0.015
_MOST_TAKEN = 0.8  # of a subphone, by the moves of its two boundaries


class Junctions(NamedTuple):
    """The boundaries between the subphones of one hypothesis."""

    edges: NDArray[np.int64]  # (n + 2,) frame edges, the recording's ends included
    times: NDArray[np.float64]  # (n + 2,) their medians, in seconds
    subphones: NDArray[np.int32]  # (n + 1,) elements of the phones' stream
    kinds: NDArray[np.int64]  # (n,)
    predictors: NDArray[np.float64]  # (n, PREDICTORS), in seconds but for the constant


def _nothing() -> NDArray[np.float64]:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class BoundaryRefiner:
    """With no arguments, it leaves every boundary on its frame edge."""

    bands: NDArray[np.float64] = field(default_factory=_nothing)  # the landmarks' filters
    # (subphones, subphones)
    kinds: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    weights: NDArray[np.float64] = field(default_factory=_nothing)  # (KINDS, PREDICTORS)
    # (subphones, 2): seconds added to the end, and to the start, of each; learned by adaptation
    offsets: NDArray[np.float64] = field(default_factory=_nothing)

    @classmethod
    def untrained(cls, classes: Sequence[str | None]) -> BoundaryRefiner:
        """Before any labels are seen: go most of the way to the landmark, where there is one."""
        weights = np.zeros((len(KINDS), len(PREDICTORS)))
        weights[:, PREDICTORS.index("landmark")] = _LANDMARK_TRUST * (_LANDMARKS != NONE)
        return cls(design_bands(), junction_kinds(classes), weights, np.zeros((len(classes), 2)))

    def junctions(self, decoder: Decoder, found: TieredHypothesis, audio: Audio) -> Junctions:
        pdfs = pdfs_of(found.steps, decoder.topology)[:, 0]
        elements = found.elements[:, 0]
        edges = np.union1d(found.edges, run_edges(elements))
        subphones = elements[edges[:-1]]
        kinds = self.kinds[subphones[:-1], subphones[1:]]
        medians = edges + np.append(found.shifts[edges[:-1]], 0)
        durations = np.minimum(FRAMES.seconds(np.diff(medians)), _LONGEST_DURATION)
        landmarks = landmark_offsets(audio.samples, self.bands, medians, _LANDMARKS[kinds])
        # With no landmark, there is the middle of the transition: of one tail and the next head.
        states = np.union1d(edges, run_edges(pdfs))
        lengths, at = (
            np.minimum(np.diff(states), _LONGEST_STATE),
            np.searchsorted(states, edges[1:-1]),
        )
        middles = FRAMES.seconds(lengths[at] - lengths[at - 1]) / 2
        landmarks = np.where(_LANDMARKS[kinds] == NONE, middles, landmarks)
        back = FRAMES.seconds(edges - medians)[1:-1]
        predictors = np.ones(len(kinds)), landmarks, durations[:-1], durations[1:], back
        times = np.append(FRAMES.seconds(medians[:-1]), audio.duration)
        return Junctions(edges, times, subphones, kinds, np.stack(predictors, axis=1))

    def shifts(self, junctions: Junctions) -> NDArray[np.float64]:
        """How far each junction should move, in seconds."""
        *_, subphones, kinds, predictors = junctions
        own = self.offsets[subphones[:-1], 0] + self.offsets[subphones[1:], 1]
        return (self.weights[kinds] * predictors).sum(1) + own

    def times(self, decoder: Decoder, found: TieredHypothesis, audio: Audio) -> NDArray[np.float64]:
        """The time of every frame edge. Stretching time keeps each tier's lags and their order."""
        frames = np.arange(len(found.steps) + 1)
        if not len(self.weights):
            return np.append(FRAMES.seconds(frames[:-1]), audio.duration)
        junctions = self.junctions(decoder, found, audio)
        knots, shifts = junctions.times.copy(), np.pad(self.shifts(junctions), 1)
        taken = np.maximum(shifts[:-1], 0) + np.maximum(-shifts[1:], 0)
        allowed = np.minimum(1, _MOST_TAKEN * np.diff(knots) / np.maximum(taken, 1e-9))
        shifts[1:-1] *= np.where(shifts[1:-1] > 0, allowed[1:], allowed[:-1])
        knots += shifts
        # What a glottal onset leaves of a short pause is no pause.
        slivers = 1 + np.flatnonzero(
            (junctions.subphones == PAUSE_PHONE)[1:-1] & (np.diff(knots)[1:-1] < _SHORTEST_PAUSE)
        )
        knots[slivers + 1] = knots[slivers]
        times = np.interp(frames, junctions.edges, knots).round(5)
        times[-1] = audio.duration
        return times
