"""Following a transcript through a recording of any length, a window at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.model import FrameScores
from tiers.alignment import confidence
from tiers.alignment.decoder import WINDOW, Decoder, safe_cut
from tiers.alignment.first_pass import FASTEST, first_pass, phone_counts
from tiers.alignment.hypothesis import Hypothesis, TieredHypothesis
from tiers.alignment.skimming import Waypoint, skim
from tiers.errors import MismatchError
from tiers.search.lattice import Pronunciations

_LONGEST_WINDOW = 3 * WINDOW
_UNHURRIED = 16  # frames a phone, pauses included
_BESIDE_A_LEAP = 25  # words at each end of it that are searched, as the skimming is rough


def follow(
    decoder: Decoder,
    recording: FrameScores,
    words: Sequence[Pronunciations],
    *,
    refuse: bool = True,
    leave_out: bool = True,
) -> TieredHypothesis:
    """Align words with a recording. Either may have stretches that the other lacks.

    Another recording's transcript raises a MismatchError, if we may `refuse`.
    """
    model, firsts = decoder.calibration.transcript, []
    seconds: list[TieredHypothesis | None] = []
    for scores, first, span in _windows(decoder, recording, words, leave_out):
        firsts.append(first)
        # The second pass is slow in garbage, so a doubtful window waits for the verdict.
        doubtful = refuse and not confidence.belongs(model, first, words, span)
        seconds.append(None if doubtful else decoder.second_pass(scores, first))
    everything = Hypothesis.joined(firsts), words, range(len(words))
    if None in seconds and not confidence.belongs(model, *everything):
        raise MismatchError(
            "the transcript does not match the recording; check that it is this one's and that "
            "the language is right, or insist with --force"
        )
    edges = np.cumsum([0, *(len(first.steps) for first in firsts)])
    return TieredHypothesis.joined(
        [
            second or decoder.second_pass(recording[edges[i] : edges[i + 1]], firsts[i])
            for i, second in enumerate(seconds)
        ]
    )


def _windows(
    decoder: Decoder, recording: FrameScores, words: Sequence[Pronunciations], leave_out: bool
) -> Iterator[tuple[NDArray[np.float32], Hypothesis, range]]:
    """Each window's scores, first pass and words.

    A window is searched up to a waypoint, which is only roughly right, and kept up to a pause
    before that. The next one starts there.
    """
    last = Waypoint(len(recording), len(words), True)
    waypoints, searched = [last], np.ones(len(words), bool)
    if len(recording) > WINDOW:
        waypoints = _believed([*skim(decoder, recording, words)[:-1], last], phone_counts(words))
        for before, after in pairwise([0, *(point.word for point in waypoints)]):
            searched[before + _BESIDE_A_LEAP : max(after - _BESIDE_A_LEAP, 0)] = False
    start = word = 0
    scores = np.empty((0, decoder.topology.n_pdfs + 1), np.float32)
    for end in waypoints:
        if end is not last and end.frame - start < (WINDOW if end.in_text else _LONGEST_WINDOW):
            continue
        fresh = recording[start + len(scores) : end.frame]
        scores = np.vstack((scores, fresh)) if len(scores) else fresh
        numbers = np.append(word + np.flatnonzero(searched[word : end.word]), max(word, end.word))
        near = [words[number] for number in numbers[:-1]]
        found = first_pass(decoder, scores, near, leave_out=leave_out).renumbered(numbers)
        cut = len(scores) if end is last else safe_cut(found)
        rest = found.between(cut, len(scores)).words
        reached = int(rest[0] if len(rest) else numbers[-1])
        yield scores[:cut], found.between(0, cut), range(word, reached)
        start, word, scores = start + cut, reached, scores[cut:]


def _believed(waypoints: list[Waypoint], n_phones: NDArray[np.int64]) -> list[Waypoint]:
    """Where most of the text was followed, garbage is the words that it has room for."""
    if np.mean([point.in_text for point in waypoints]) < 0.5:
        return waypoints
    points, totals = [Waypoint(0, 0, True), *waypoints], np.append(0, np.cumsum(n_phones))
    # One waypoint in the text may be luck, but hardly two in a row.
    in_text = np.array([True, *(point.in_text for point in points), True])
    for first, last in pairwise(np.flatnonzero(in_text[1:-1] & (in_text[:-2] | in_text[2:]))):
        frames, phones = zip(
            *((p.frame, totals[p.word]) for p in (points[first], points[last])), strict=True
        )
        if FASTEST * np.diff(phones) <= np.diff(frames) <= _UNHURRIED * np.diff(phones):
            for i in range(first + 1, last):
                word = np.searchsorted(totals, np.interp(points[i].frame, frames, phones))
                points[i] = Waypoint(points[i].frame, int(word), True)
    return points[1:]
