"""Labelling a corpus with the joint search, for the next stage of training to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.model import FrameScores
from tiers.alignment.decoder import WINDOW, Decoder
from tiers.alignment.first_pass import forced
from tiers.alignment.following import follow
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.corpus import OnFailure
from tiers.corpus.attempts import attempt_each
from tiers.errors import MismatchError, SearchError
from tiers.search.joint import MAX_SHIFT
from tiers.search.lattice import ORIGIN
from tiers.search.product import Steps
from tiers.search.topology import CENTRE, GARBAGE_PHONE
from tiers.training.examples import Example, TrainingRecording, nothing_usable
from tiers.util.clock import FRAMES

_LABEL_SHIFT = 1  # frames by which a corpus's own boundaries may move
_PHONES_A_PIECE = 400


def label_edges(example: Example, padding: int, n_frames: int) -> NDArray[np.int64]:
    """The frame edges of an example's time-aligned labels; the outer pauses take the rest."""
    assert example.times is not None
    edges = FRAMES.frames(example.times) + padding
    if edges[-2] > n_frames + 5:
        raise SearchError(f"the labels end at {example.times[-1]:.2f} s, after the recording")
    edges[0], edges[-1] = 0, n_frames
    return edges.clip(max=n_frames)


def align_example(
    decoder: Decoder, example: Example, scores: FrameScores, padding: int, *, trusting: bool = True
) -> TieredHypothesis:
    """For time-aligned labels, a phone's `word` is its label's index.

    Unless `trusting`, a transcript is checked, and labels' boundaries give way to the model's.
    """
    if example.phones is None:
        if not trusting or len(scores) > WINDOW:
            return follow(decoder, scores, example.words, refuse=not trusting)
        whole = scores[:]
        return decoder.second_pass(whole, forced(decoder, whole, example.words))
    edges = label_edges(example, padding, len(scores))
    count, pieces = len(example.phones), []
    # Given times make any boundary a safe cut, and short pieces bound the memory.
    for indices in np.array_split(np.arange(count), count // _PHONES_A_PIECE + 1):
        own, origin = edges[indices[0] : indices[-1] + 2], np.zeros(len(indices), ORIGIN)
        origin["word"] = indices
        timed = partial(
            decoder.timed, scores[own[0] : own[-1]], example.phones[indices], own - own[0], origin
        )
        try:
            pieces.append(timed(shift=_LABEL_SHIFT if trusting else MAX_SHIFT))
        except SearchError:  # labels shorter than a phone's states need room
            pieces.append(timed(shift=3 * MAX_SHIFT))
    return TieredHypothesis.joined(pieces)


def steps_of(found: TieredHypothesis) -> Steps:
    """A hypothesis as training labels: what it made of garbage is no label."""
    found.steps[np.repeat(found.phones == GARBAGE_PHONE, found.lengths)] = GARBAGE_PHONE, CENTRE, 0
    return found.steps


def realign(
    decoder: Decoder,
    recordings: Sequence[TrainingRecording],
    jobs: int | None,
    on_failure: OnFailure,
    *,
    trusting: bool = True,
) -> list[TrainingRecording]:
    """The recordings with new steps. One that fails is reported and left out."""
    # A phone that was relabelled whenever it sounded unfamiliar could never be learned.
    work = partial(_realigned, replace(decoder, variant_odds=None), trusting)
    done = attempt_each(work, recordings, on_failure=on_failure, jobs=jobs, description="aligning")
    if aligned := [result for _, result in done]:
        return aligned
    raise nothing_usable()


def _realigned(decoder: Decoder, trusting: bool, recording: TrainingRecording) -> TrainingRecording:
    """A few utterances that do not fit their intervals cost a long recording only themselves."""
    examples, errors = [], []
    for example, samples, padding in recording.sounds():
        scores = decoder.acoustics.listen(samples)
        try:
            found = align_example(decoder, example, scores, padding, trusting=trusting)
        except (MismatchError, SearchError) as error:
            errors.append(error)
        else:
            examples.append(replace(example, steps=steps_of(found)))
    if len(errors) > len(examples):
        raise errors[0]
    return replace(recording, examples=examples)
