"""Learning where an author puts boundaries, from time-aligned labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.refiner import PREDICTORS, BoundaryRefiner, Junctions
from tiers.corpus import OnFailure
from tiers.corpus.attempts import attempt_each
from tiers.frontend.log_mel import RATE
from tiers.io.audio import Audio
from tiers.model import Model
from tiers.search.topology import GARBAGE_PHONE
from tiers.training.examples import TrainingRecording
from tiers.training.labelling import align_example
from tiers.util.clock import FRAMES

_MOST_RECORDINGS = 500  # plenty for a few hundred weights
_OUTLIER = 0.015  # seconds; an error this large counts half
_PRIOR_BOUNDARIES = 4.0  # the settings that we start from weigh as much as this many boundaries
_SCALES = np.array([1.0, 0.007, 0.04, 0.04, 0.005])  # the usual size of each predictor's variation


class Observed(NamedTuple):
    """Junctions, and how far from each the author's boundary lay: NaN where there was none."""

    junctions: Junctions
    shifts: NDArray[np.float64]


def following_labels(
    model: Model, recordings: Sequence[TrainingRecording], jobs: int | None, on_failure: OnFailure
) -> Model:
    """The model with its boundary weights fitted to the time-aligned labels, if there are any."""
    labelled = [r for r in recordings if any(each.phones is not None for each in r.examples)]
    found = attempt_each(
        partial(_observe, model),
        labelled[:_MOST_RECORDINGS],
        on_failure=on_failure,
        jobs=jobs,
        description="boundaries",
    )
    if observations := [observed for _, result in found for observed in result]:
        return replace(model, refiner=fit_refiner(model.refiner, observations))
    return model


def _observe(model: Model, recording: TrainingRecording) -> list[Observed]:
    """Where the model would put a recording's labelled boundaries, and where its author did."""
    observations, decoder = [], model.decoder
    for example, samples, padding in recording.sounds():
        if example.times is None:
            continue
        scores = decoder.acoustics.listen(samples)
        found = align_example(decoder, example, scores, padding, trusting=False)
        junctions = model.refiner.junctions(
            decoder, found, Audio(samples, RATE, len(samples) / RATE)
        )
        wanted = np.full(len(found.steps) + 1, np.nan)
        wanted[found.edges[:-1]] = example.times[found.words] + FRAMES.seconds(padding)
        garbage = np.flatnonzero(found.phones == GARBAGE_PHONE)
        wanted[found.edges[garbage]] = wanted[found.edges[garbage + 1]] = np.nan
        inner = junctions.edges[1:-1]
        observations.append(Observed(junctions, wanted[inner] - junctions.times[1:-1]))
    return observations


def fit_refiner(
    refiner: BoundaryRefiner,
    observations: Sequence[Observed],
    *,
    free: NDArray[np.bool_] | None = None,
    per_phone: bool = True,
) -> BoundaryRefiner:
    """Robust ridge regression towards `refiner`, so that few labels change little.

    `free`, shaped like the weights, says which may change; `per_phone` frees the offsets.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    errors = np.concatenate([o.shifts - refiner.shifts(o.junctions) for o in observations])
    known = np.isfinite(errors)
    if not known.any():
        return refiner
    errors, rows = errors[known], np.arange(known.sum())
    kinds = np.concatenate([o.junctions.kinds for o in observations])[known]
    predictors = np.concatenate([o.junctions.predictors for o in observations])[known] / _SCALES
    if free is not None:
        predictors *= free[kinds]
    width, n_weights = len(PREDICTORS), refiner.weights.size
    columns, values = kinds[:, None] * width + np.arange(width), predictors
    if per_phone:
        subphones = [
            np.stack((o.junctions.subphones[:-1], o.junctions.subphones[1:]), 1)
            for o in observations
        ]
        # The last column moves every boundary: an author's general tendency is learned first.
        own = np.hstack(
            (2 * np.concatenate(subphones)[known] + (0, 1), np.full((len(rows), 1), -1))
        )
        columns = np.hstack((columns, n_weights + own % (refiner.offsets.size + 1)))
        values = np.hstack((values, np.tile([0.6, 0.6, 1.0], (len(rows), 1))))
    size = n_weights + refiner.offsets.size + 1
    where = rows.repeat(columns.shape[1]), columns.ravel()
    design = sparse.csr_array((values.ravel(), where), shape=(len(rows), size))
    change = np.zeros(size)
    for _ in range(15):
        weighted = design.T.multiply(1 / (1 + ((errors - design @ change) / _OUTLIER) ** 2))
        normal = weighted @ design + _PRIOR_BOUNDARIES * sparse.eye_array(size)
        change = spsolve(normal.tocsc(), weighted @ errors)
    weights = refiner.weights + change[:n_weights].reshape(-1, width) / _SCALES
    offsets = refiner.offsets + 0.6 * change[n_weights:-1].reshape(-1, 2) + change[-1] / 2
    return replace(refiner, weights=weights, offsets=offsets)
