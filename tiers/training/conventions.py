"""Learning where an author puts boundaries, from time-aligned labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.timing import KINDS, PREDICTORS, Junctions, Timing
from tiers.frontend.landmarks import NONE, design_bands

_OBSTRUENTS = ("closure", "release", "sibilant", "fricative", "aspirate")
_LANDMARK_TRUST = 0.7
_OUTLIER = 0.015  # seconds; an error this large counts half
_PRIOR_BOUNDARIES = 4.0  # the settings that we start from weigh as much as this many boundaries
_SCALES = np.array([1.0, 0.007, 0.04, 0.04])  # the usual size of each predictor's variation


class Observed(NamedTuple):
    """Junctions, and how far from each the author's boundary lay: NaN where there was none."""

    junctions: Junctions
    shifts: NDArray[np.float64]


def landmark_timing(classes: Sequence[str | None]) -> Timing:
    """Before any labels are seen: go most of the way to the landmark, where there is one."""
    names = list(KINDS)
    kinds = np.array([[names.index(_kind(left, right)) for right in classes] for left in classes])
    weights = np.zeros((len(KINDS), len(PREDICTORS)))
    weights[:, 1] = [_LANDMARK_TRUST * (landmark != NONE) for landmark in KINDS.values()]
    return Timing(design_bands(), kinds, weights, np.zeros((len(classes), 2)))


def _kind(left: str | None, right: str | None) -> str:
    left, right = (name and name.removeprefix("voiced ") for name in (left, right))
    if right == "release":
        return "burst"
    if right == "pause" or left == "pause":
        if right == "vowel":
            return "pause to vowel"
        return "into pause" if right == "pause" else "pause to consonant"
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


def fit_timing(
    timing: Timing,
    observations: Sequence[Observed],
    *,
    free: NDArray[np.bool_] | None = None,
    per_phone: bool = True,
) -> Timing:
    """Robust ridge regression towards `timing`, so that few labels change little.

    `free`, shaped like the weights, says which may change; `per_phone` frees the offsets.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    errors = np.concatenate([o.shifts - timing.shifts(o.junctions) for o in observations])
    known = np.isfinite(errors)
    if not known.any():
        return timing
    errors, rows = errors[known], np.arange(known.sum())
    kinds = np.concatenate([o.junctions.kinds for o in observations])[known]
    predictors = np.concatenate([o.junctions.predictors for o in observations])[known] / _SCALES
    if free is not None:
        predictors *= free[kinds]
    width, n_weights = len(PREDICTORS), timing.weights.size
    columns, values = kinds[:, None] * width + np.arange(width), predictors
    if per_phone:
        parts = [np.stack((o.junctions.parts[:-1], o.junctions.parts[1:]), 1) for o in observations]
        # The last column moves every boundary: an author's general tendency is learned first.
        own = np.hstack((2 * np.concatenate(parts)[known] + (0, 1), np.full((len(rows), 1), -1)))
        columns = np.hstack((columns, n_weights + own % (timing.offsets.size + 1)))
        values = np.hstack((values, np.tile([0.6, 0.6, 1.0], (len(rows), 1))))
    size = n_weights + timing.offsets.size + 1
    where = rows.repeat(columns.shape[1]), columns.ravel()
    design = sparse.csr_array((values.ravel(), where), shape=(len(rows), size))
    change = np.zeros(size)
    for _ in range(15):
        weighted = design.T.multiply(1 / (1 + ((errors - design @ change) / _OUTLIER) ** 2))
        normal = weighted @ design + _PRIOR_BOUNDARIES * sparse.eye_array(size)
        change = spsolve(normal.tocsc(), weighted @ errors)
    weights = timing.weights + change[:n_weights].reshape(-1, width) / _SCALES
    offsets = timing.offsets + 0.6 * change[n_weights:-1].reshape(-1, 2) + change[-1] / 2
    return replace(timing, weights=weights, offsets=offsets)
