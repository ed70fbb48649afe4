"""A rough pass over a whole recording, which says about where in the transcript each part is.

It is a Viterbi search with one state a phone and one step every 30 ms. At any phone the path may
rest in garbage, and from there leap ahead. The best path is only chosen at the end, so words that
match by luck cannot use up a transcript that is yet to be said.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.model import Scores
from tiers.alignment.decoder import Decoder
from tiers.search.lattice import Pronunciations
from tiers.search.topology import GARBAGE_PHONE, PAUSE_PHONE
from tiers.util.jit import kernel

_STEP, _BLOCK = 3, 501  # frames; the path is noted at the end of each block
# Phones ahead that are searched while the text matches, and when it does not: about 25 minutes.
_NEAR, _FAR = 400, 16_000
# As multiples of garbage's cost. A leap must cost more than any lucky match can gain.
_LEAP, _BEAM = 8, 60
_WORST = -6.0  # LLR of a frame
_HURRY_COST = np.float32(3)  # for two phones in one step


class Waypoint(NamedTuple):
    frame: int
    word: int  # how many have been said by then
    in_text: bool  # if not, the path was in garbage


def skim(decoder: Decoder, recording: Scores, words: Sequence[Pronunciations]) -> list[Waypoint]:
    """A waypoint every five seconds."""
    n_phones, cost = len(decoder.inventory.phones), decoder.calibration.garbage_cost
    strings = [[PAUSE_PHONE], *(word[0][0] if word else [GARBAGE_PHONE] for word in words)]
    ends = np.cumsum([len(string) for string in strings])
    text = np.concatenate(strings).astype(np.uint32)
    text[ends - 1] += n_phones  # a word's last phone also takes the pause after it
    totals = np.full((2, len(text)), -np.inf, np.float32)  # in the text, and in garbage
    totals[0, 0], first, stop = 0, 0, _FAR
    trail = []
    for start in range(0, len(recording), _BLOCK):
        table, garbage = _steps(decoder, recording[start : start + _BLOCK])
        band = totals[:, first:stop].copy()
        sources = _advance(text[first:stop], table - garbage[:, None], band, cost, _LEAP * cost)
        trail.append((first, sources))
        resting, best = divmod(int(band.argmax()), band.shape[1])
        matching = not resting and band.max() > 0
        totals[:, first:stop] = band = band - band.max()
        lead = band.max(0)
        promising = int(np.flatnonzero(band[0] > -_LEAP * cost).max(initial=best))
        reach = first + max(promising + _NEAR, best + (_NEAR if matching else _FAR))
        totals[:, reach:stop] = -np.inf
        first, stop = first + max(int((lead > -_BEAM * cost).argmax()), best - _FAR), reach
    totals[:, :first] = -np.inf
    totals[:, :-1] -= _LEAP * cost  # ending early is a leap too
    resting, place = divmod(int(totals.argmax()), len(text))
    waypoints, middles = [], (ends[:-1] + ends[1:] - 1) / 2
    for block, (first, sources) in reversed(list(enumerate(trail, 1))):
        frame = min(block * _BLOCK, len(recording))
        waypoints.append(
            Waypoint(frame, int(np.searchsorted(middles, place, "right")), not resting)
        )
        place, resting = divmod(int(sources[resting, place - first]) + 2 * first, 2)
    return waypoints[::-1]


def _steps(
    decoder: Decoder, scores: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For each step: the score of every phone, then of every phone or a pause; and garbage's."""
    llrs = np.maximum(decoder.phone_llrs(scores), _WORST)
    table = np.add.reduceat(llrs, np.arange(0, len(llrs), _STEP))
    garbage = np.maximum(decoder.calibration.garbage_share * table.max(1), table[:, PAUSE_PHONE])
    table[:, GARBAGE_PHONE] = garbage
    return np.hstack((table, np.maximum(table, table[:, PAUSE_PHONE, None]))), garbage


@kernel
def _advance(
    text: NDArray[np.uint32],
    table: NDArray[np.float32],
    totals: NDArray[np.float32],
    garbage_cost: float,
    leap_cost: float,
) -> NDArray[np.int32]:
    """Carry the (2, phones) `totals` through a block whose scores are relative to garbage's.

    Returns where each path was at the block's start: twice its place, plus 1 if in garbage.
    """
    size, cost = len(text), np.float32(garbage_cost)
    sources = np.empty((2, size), np.int32)
    resting, rested = totals[1], sources[1]
    # Two cells before the first spare the loop a test.
    old, came = np.full(size + 2, -np.inf, np.float32), np.zeros(size + 2, np.int32)
    leaping, leapt = -np.inf, 0
    for i in range(size):
        old[i + 2], came[i + 2], rested[i] = totals[0, i], 2 * i, 2 * i + 1
        own = max(totals[0, i], resting[i])
        if own > leaping:
            leaping, leapt = own, 2 * i + int(resting[i] > totals[0, i])
        elif leaping - leap_cost > resting[i]:
            resting[i], rested[i] = leaping - leap_cost, leapt
    new, comes = old.copy(), came.copy()
    for row in table:
        for i in range(size):
            best, source, waiting, waited = old[i + 2], came[i + 2], resting[i], rested[i]
            resting[i], rested[i] = (
                (best - cost, source) if best - cost > waiting else (waiting, waited)
            )
            best, source = (waiting, waited) if waiting > best else (best, source)
            best, source = (old[i + 1], came[i + 1]) if old[i + 1] > best else (best, source)
            hurried = old[i] - _HURRY_COST
            best, source = (hurried, came[i]) if hurried > best else (best, source)
            new[i + 2], comes[i + 2] = best + row[text[i]], source
        old, new, came, comes = new, old, comes, came
    for i in range(size):
        totals[0, i], sources[0, i] = old[i + 2], came[i + 2]
    return sources
