"""Labelling a corpus with the joint search, for the next stage of training to learn from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tiers.alignment import judging
from tiers.alignment.decoder import Engine, Reading
from tiers.alignment.following import follow
from tiers.corpus import OnFailure
from tiers.errors import MismatchError, SearchError, TiersError, named
from tiers.frontend.log_mel import MARGIN
from tiers.search.joint import MAX_SHIFT
from tiers.search.topology import GAP_PHONE, HUB
from tiers.training.takes import Steps, Take, Utterance
from tiers.util import parallel
from tiers.util.clock import FRAMES

Result = TypeVar("Result")

_LABEL_SHIFT = 1  # frames by which a corpus's own boundaries may move
_PHONES_A_PIECE = 400


def label_edges(utterance: Utterance, padding: int, n_frames: int) -> NDArray[np.int64]:
    """The frame edges of an utterance's time-aligned labels; the outer pauses take the rest."""
    assert utterance.times is not None
    edges = FRAMES.frames(utterance.times) + padding
    if edges[-2] > n_frames + 5:
        raise SearchError(f"the labels end at {utterance.times[-1]:.2f} s, after the recording")
    edges[0], edges[-1] = 0, n_frames
    return edges.clip(max=n_frames)


def read_utterance(
    engine: Engine,
    utterance: Utterance,
    frames: NDArray[np.float32],
    padding: int,
    *,
    trusting: bool = True,
) -> Reading:
    """Align an utterance. For time-aligned labels, the origin of a phone is its label's index.

    Unless `trusting`, a transcript is checked, and labels' boundaries give way to the model's.
    """
    if utterance.phones is None:
        reading = follow(engine, frames, utterance.words, gaps=not trusting)
        if not trusting:
            judging.refuse_another_recordings(judging.judge(reading, utterance.words))
        return reading
    edges = label_edges(utterance, padding, len(frames) - 2 * MARGIN)
    count, readings = len(utterance.phones), []
    # Given times make any boundary a safe cut, and short pieces bound the memory.
    for indices in np.array_split(np.arange(count), count // _PHONES_A_PIECE + 1):
        piece = edges[indices[0] : indices[-1] + 2]
        scores = engine.scores(frames, piece[0], piece[-1])
        origin = np.outer(indices, [1, 0, 0]).astype(np.int32)
        read = partial(engine.read, scores, utterance.phones[indices], piece - piece[0], origin)
        try:
            readings.append(read(shift=_LABEL_SHIFT if trusting else MAX_SHIFT))
        except SearchError:  # labels shorter than a phone's states need room
            readings.append(read(shift=3 * MAX_SHIFT))
    return Reading.joined(readings)


def steps_of(reading: Reading) -> Steps:
    """A reading as training labels: what it made of a gap is no label."""
    reading.steps[np.repeat(reading.phones == GAP_PHONE, reading.lengths)] = GAP_PHONE, HUB, 0
    return reading.steps


def realign(
    engine: Engine,
    takes: Sequence[Take],
    jobs: int | None,
    on_failure: OnFailure,
    *,
    trusting: bool = True,
) -> list[Take]:
    """The takes with new steps. One that fails is reported and left out."""
    work = partial(_realigned, engine, trusting)
    if aligned := list(each_take(work, takes, jobs, on_failure, "aligning")):
        return aligned
    raise TiersError("none of the corpus's recordings can be used for training")


def _realigned(engine: Engine, trusting: bool, take: Take) -> Take:
    """A few utterances that do not fit their intervals cost a long recording only themselves."""
    utterances, errors = [], []
    for utterance, samples, padding in take.sounds():
        frames = engine.frontend.frames(samples)
        try:
            reading = read_utterance(engine, utterance, frames, padding, trusting=trusting)
        except (MismatchError, SearchError) as error:
            errors.append(error)
        else:
            utterances.append(replace(utterance, steps=steps_of(reading)))
    if len(errors) > len(utterances):
        raise errors[0]
    return replace(take, utterances=utterances)


def each_take(
    work: Callable[[Take], Result],
    takes: Sequence[Take],
    jobs: int | None,
    on_failure: OnFailure,
    description: str | None = None,
) -> Iterator[Result]:
    """`work` on every take, in parallel. A take that fails is reported and gives no result."""
    results = parallel.run(partial(_attempt, work), takes, jobs=jobs, description=description)
    for take, result in zip(takes, results, strict=True):
        if isinstance(result, TiersError):
            on_failure(take.recording, result)
        else:
            yield result


def _attempt(work: Callable[[Take], Result], take: Take) -> Result | TiersError:
    try:
        return work(take)
    except TiersError as error:
        return named(error, take.recording.audio)
