"""A rough pass over a whole recording, which says about where in the transcript each part is.

It is a Viterbi search with one state a phone and one step every 30 ms. At any phone the path may
rest in garbage, and from there leap ahead. The best path is only chosen at the end, so words that
match by luck cannot use up a transcript that is yet to be said.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.model import FrameScores
from tiers.alignment.decoder import Decoder
from tiers.search.lattice import Pronunciations
from tiers.search.topology import GARBAGE_PHONE, PAUSE_PHONE
from tiers.util.jit import kernel

_STEP, _BLOCK = 3, 501  # frames; the path is noted at the end of each block
# Phones ahead that are searched while the text matches, and when it does not: about 25 minutes.
_NEAR, _FAR = 400, 16_000
# As multiples of garbage's cost in the search. Each must be more than a lucky match can gain.
_REST, _LEAP, _BEAM = 3, 8, 60
_WORST = -6.0  # LLR of a frame
_HURRY_COST = 3  # for two phones in one step
# One state a phone fits any text too easily, so garbage gets a larger share than in the search.
_GARBAGE_FACTOR, _MOST_GARBAGE = 2.0, 0.5
# A path is one whole number: its score in sixteenths, then where it was at the start of the block.
# Choosing the best is then a plain maximum, which vectorises.
_PLACES = 1 << 20
_UNIT, _NONE = 16 * _PLACES, -(1 << 60)


class Waypoint(NamedTuple):
    frame: int
    word: int  # how many have been said by then
    in_text: bool  # if not, the path was in garbage


def skim(
    decoder: Decoder, recording: FrameScores, words: Sequence[Pronunciations]
) -> list[Waypoint]:
    """A waypoint every five seconds."""
    cost = round(decoder.calibration.garbage_cost) * _UNIT
    strings = [[PAUSE_PHONE], *(word[0][0] if word else [GARBAGE_PHONE] for word in words)]
    ends = np.cumsum([len(string) for string in strings])
    text = np.concatenate(strings).astype(np.uint32)
    text[ends - 1] += len(decoder.inventory.phones)  # a word's last phone takes the pause after it
    totals = np.full((2, len(text)), _NONE)  # in the text, and resting in garbage
    totals[:, 0], first, stop = 0, 0, _FAR
    trail = []
    for start in range(0, len(recording), _BLOCK):
        band = totals[:, first:stop]
        paths = band + np.arange(band.size).reshape(band.shape)
        leaps = np.maximum.accumulate(paths.max(0)) - _LEAP * cost
        table = _steps(decoder, recording[start : start + _BLOCK])
        paths = _advance(
            text[first:stop], table, paths[0], np.maximum(paths[1], leaps), _REST * cost
        )
        trail.append((first, (paths % _PLACES).astype(np.int32)))
        paths -= paths % _PLACES
        resting, best = divmod(int(paths.argmax()), paths.shape[1])
        reach = best + (_FAR if resting or paths.max() <= 0 else _NEAR)
        band[:] = np.maximum(paths - paths.max(), _NONE)
        reach = max(reach, int(np.flatnonzero(band[0] > -_LEAP * cost).max(initial=0)) + _NEAR)
        band[:, reach:] = _NONE
        first, stop = (
            first + max(int((band.max(0) > -_BEAM * cost).argmax()), best - _FAR),
            first + reach,
        )
    first, sources = trail[-1]
    totals[:, :-1] -= _LEAP * cost  # ending early is a leap too
    totals[1, -1] += _REST * cost  # Talk after the last word is free, as before the first.
    last = totals[:, first : first + sources.shape[1]]
    resting, place = divmod(int(last.argmax()), last.shape[1])
    waypoints, middles, place = [], (ends[:-1] + ends[1:] - 1) / 2, first + place
    for block, (first, sources) in reversed(list(enumerate(trail, 1))):
        said = int(np.searchsorted(middles, place, "right"))
        waypoints.append(Waypoint(min(block * _BLOCK, len(recording)), said, not resting))
        resting, place = divmod(int(sources[resting, place - first]), sources.shape[1])
        place += first
    return waypoints[::-1]


def _steps(decoder: Decoder, scores: NDArray[np.float32]) -> NDArray[np.int64]:
    """For each step, how far every phone beats garbage; then every phone or a pause."""
    llrs = np.maximum(decoder.phone_llrs(scores), _WORST)
    table = np.add.reduceat(llrs, np.arange(0, len(llrs), _STEP))
    share = min(_GARBAGE_FACTOR * decoder.calibration.garbage_share, _MOST_GARBAGE)
    table -= np.maximum(share * table.max(1), table[:, PAUSE_PHONE])[:, None]
    table[:, GARBAGE_PHONE] = 0
    table = np.hstack((table, np.maximum(table, table[:, PAUSE_PHONE, None])))
    return np.rint(table * (_UNIT // _PLACES)).astype(np.int64) * _PLACES


@kernel
def _advance(
    text: NDArray[np.uint32],
    table: NDArray[np.int64],
    reading: NDArray[np.int64],
    resting: NDArray[np.int64],
    garbage_cost: int,
) -> NDArray[np.int64]:
    """The (2, phones) paths, in the text and in garbage, after a block's steps."""
    paths, old = np.empty((2, len(text)), np.int64), np.full(len(text) + 2, _NONE)
    here, last, last_but_one = old[2:], old[1:], old
    for row in table:
        for i in range(len(text)):
            here[i] = reading[i]
        for i in range(len(text)):
            reading[i] = max(here[i], last[i], last_but_one[i] - _HURRY_COST * _UNIT, resting[i])
            resting[i] = max(resting[i], here[i] - garbage_cost)
        for i in range(len(text)):
            reading[i] += row[text[i]]
    for i in range(len(text)):
        paths[0, i], paths[1, i] = reading[i], resting[i]
    return paths
