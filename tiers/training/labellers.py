"""Comparing a model's boundaries with those of a corpus's labeller, to follow them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tiers.corpus import OnFailure
from tiers.frontend.log_mel import RATE
from tiers.io.audio import Audio
from tiers.model import Model
from tiers.search.topology import GAP_PHONE
from tiers.training.conventions import Observed, fit_timing
from tiers.training.labelling import each_take, read_utterance
from tiers.training.takes import Take
from tiers.util.clock import FRAMES

_MOST_RECORDINGS = 500  # plenty for a few hundred weights


def following_labels(
    model: Model, takes: Sequence[Take], jobs: int | None, on_failure: OnFailure
) -> Model:
    """The model with its boundary weights fitted to the takes' time-aligned labels, if any."""
    labelled = [take for take in takes if any(u.phones is not None for u in take.utterances)]
    work = partial(_observe, model)
    found = each_take(work, labelled[:_MOST_RECORDINGS], jobs, on_failure, "boundaries")
    if observations := [observed for take in found for observed in take]:
        return replace(model, timing=fit_timing(model.timing, observations))
    return model


def _observe(model: Model, take: Take) -> list[Observed]:
    """Where the model would put a take's labelled boundaries, and where its author did."""
    observations = []
    for utterance, samples, padding in take.sounds():
        if utterance.times is None:
            continue
        frames = model.engine.frontend.frames(samples)
        reading = read_utterance(model.engine, utterance, frames, padding, trusting=False)
        audio = Audio(samples, RATE, len(samples) / RATE)
        junctions = model.timing.junctions(model.engine, reading, audio)
        wanted = np.full(len(reading.steps) + 1, np.nan)
        wanted[reading.edges[:-1]] = utterance.times[reading.origin[:, 0]] + FRAMES.seconds(padding)
        gaps = np.flatnonzero(reading.phones == GAP_PHONE)
        wanted[reading.edges[gaps]] = wanted[reading.edges[gaps + 1]] = np.nan
        inner = junctions.edges[1:-1]
        observations.append(Observed(junctions, wanted[inner] - FRAMES.seconds(inner)))
    return observations
