"""Boundaries finer than the frame, put where people put them.

The search's boundary moves by a weighted sum: a constant, the way to the nearest landmark, and the
durations on either side. Where the sound changes gradually, as from a glide to a vowel, labellers
divide the stretch in proportion, which the durations express.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Engine, Reading
from tiers.frontend.landmarks import BURST, CHANGE, NONE, SOUND, VOICE, landmark_offsets
from tiers.io.audio import Audio
from tiers.search.joint import columns_of, run_edges
from tiers.search.topology import PAUSE_PHONE
from tiers.util.clock import FRAMES

# The kinds of junction, and the landmark sought at each.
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
}
PREDICTORS = ("constant", "landmark", "duration before", "duration after")
_LANDMARKS = np.array(list(KINDS.values()))
_LONGEST_DURATION = 0.2  # seconds; beyond that a longer phone says nothing more
_LONGEST_STATE = 8  # frames
_SHORTEST_PAUSE = 0.015
_MOST_TAKEN = 0.8  # of a phone part, by the moves of its two boundaries


class Junctions(NamedTuple):
    """The boundaries between the phone parts of one reading."""

    edges: NDArray[np.int64]  # (n + 2,) frame edges, the recording's ends included
    parts: NDArray[np.int32]  # (n + 1,) elements of the phones' stream
    kinds: NDArray[np.int64]  # (n,)
    predictors: NDArray[np.float64]  # (n, PREDICTORS), in seconds but for the constant


def _nothing() -> NDArray[np.float64]:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Timing:
    """With no arguments, it leaves every boundary on its frame edge."""

    bands: NDArray[np.float64] = field(default_factory=_nothing)  # the landmarks' filters
    kinds: NDArray[np.int64] = field(
        default_factory=lambda: np.empty(0, np.int64)
    )  # (parts, parts)
    weights: NDArray[np.float64] = field(default_factory=_nothing)  # (KINDS, PREDICTORS)
    # (parts, 2): seconds added to the end, and to the start, of each; learned by adaptation
    offsets: NDArray[np.float64] = field(default_factory=_nothing)

    def junctions(self, engine: Engine, reading: Reading, audio: Audio) -> Junctions:
        columns = columns_of(reading.steps, engine.topology)[:, 0]
        elements = engine.topology.element[columns]
        edges = np.union1d(reading.edges, run_edges(elements))
        parts = elements[edges[:-1]]
        kinds = self.kinds[parts[:-1], parts[1:]]
        durations = np.minimum(FRAMES.seconds(np.diff(edges)), _LONGEST_DURATION)
        landmarks = landmark_offsets(audio.samples, self.bands, edges, _LANDMARKS[kinds])
        # With no landmark, there is the middle of the transition: of one tail and the next head.
        states = np.union1d(edges, run_edges(columns))
        lengths, at = (
            np.minimum(np.diff(states), _LONGEST_STATE),
            np.searchsorted(states, edges[1:-1]),
        )
        middles = FRAMES.seconds(lengths[at] - lengths[at - 1]) / 2
        landmarks = np.where(_LANDMARKS[kinds] == NONE, middles, landmarks)
        predictors = np.ones(len(kinds)), landmarks, durations[:-1], durations[1:]
        return Junctions(edges, parts, kinds, np.stack(predictors, axis=1))

    def shifts(self, junctions: Junctions) -> NDArray[np.float64]:
        """How far each junction should move, in seconds."""
        _, parts, kinds, predictors = junctions
        own = self.offsets[parts[:-1], 0] + self.offsets[parts[1:], 1]
        return (self.weights[kinds] * predictors).sum(1) + own

    def times(self, engine: Engine, reading: Reading, audio: Audio) -> NDArray[np.float64]:
        """The time of every frame edge. Stretching time keeps each tier's lags and their order."""
        frames = np.arange(len(reading.steps) + 1)
        times = FRAMES.seconds(frames)
        times[-1] = audio.duration
        if not len(self.weights):
            return times
        junctions = self.junctions(engine, reading, audio)
        knots, shifts = times[junctions.edges], np.pad(self.shifts(junctions), 1)
        taken = np.maximum(shifts[:-1], 0) + np.maximum(-shifts[1:], 0)
        allowed = np.minimum(1, _MOST_TAKEN * np.diff(knots) / np.maximum(taken, 1e-9))
        shifts[1:-1] *= np.where(shifts[1:-1] > 0, allowed[1:], allowed[:-1])
        knots += shifts
        # What a glottal onset leaves of a short pause is no pause.
        slivers = 1 + np.flatnonzero(
            (junctions.parts == PAUSE_PHONE)[1:-1] & (np.diff(knots)[1:-1] < _SHORTEST_PAUSE)
        )
        knots[slivers + 1] = knots[slivers]
        times = np.interp(frames, junctions.edges, knots).round(5)
        times[-1] = audio.duration
        return times
