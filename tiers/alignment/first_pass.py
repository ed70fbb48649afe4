"""The first search through a transcript, with the tiers in step and no beam for users to set."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Decoder
from tiers.alignment.hypothesis import Hypothesis
from tiers.errors import SearchError
from tiers.search.joint import Product, run_edges
from tiers.search.lattice import Pronunciations, TranscriptCosts, transcript
from tiers.search.topology import PAUSE_PHONE

_BEAM, _WIDE_BEAM = 40.0, 250.0
# Frames a phone: nobody speaks faster for long, or slower without pausing.
FASTEST, _SLOWEST = 3, 25
_HOLD, _NEARLY = 12, 0.5  # frames; and a share of the best LLR
_SWALLOWED = 8  # phones in a row that may leave no trace in the sound


def first_pass(
    decoder: Decoder,
    scores: NDArray[np.float32],
    words: Sequence[Pronunciations],
    *,
    leave_out: bool = True,
) -> Hypothesis:
    """Every word that the sound has room for, or unless `leave_out`, that can be squeezed in.

    The middle of a held sound is not searched. It says nothing new, and seconds of a vowel that
    is not quite the dictionary's would outweigh all the words around it.
    """
    if np.isfinite(decoder.topology.hurry) and (held := _held(decoder.phone_llrs(scores))).any():
        found = _best_path(decoder, scores[~held], words, leave_out)
        return found.with_repeats(held)
    return _best_path(decoder, scores, words, leave_out)


def _held(llrs: NDArray[np.float32]) -> NDArray[np.bool_]:
    """The frames whose best phone is no pause, and is nearly the best well before and after, in a
    stretch of such frames."""
    best, top, frames = llrs.argmax(1), llrs.max(1), np.arange(len(llrs))
    held = (best != PAUSE_PHONE) & (frames >= _HOLD) & (frames < len(llrs) - _HOLD)
    for offset in (-_HOLD, -_HOLD // 2, _HOLD // 2, _HOLD):
        others = frames[held] + offset
        held[held] = llrs[others, best[held]] > _NEARLY * top[others]
    around = np.convolve(held, np.ones(4 * _HOLD + 1))[2 * _HOLD :][: len(held)]
    return held & (around > 2 * _HOLD)


def _best_path(
    decoder: Decoder, scores: NDArray[np.float32], words: Sequence[Pronunciations], leave_out: bool
) -> Hypothesis:
    """The bare transcript is searched first: garbage can only win where that scores worse."""
    calibration = decoder.calibration
    costs = TranscriptCosts(calibration.pause_cost, calibration.garbage_cost, calibration.skip_cost)
    with suppress(SearchError):
        bare = search(decoder, scores, words, TranscriptCosts(costs.pause), _BEAM)
        if deepest_dip(bare, calibration.garbage_share) < 0.7 * calibration.garbage_cost:
            return bare
    found = search(decoder, scores, words, costs, _WIDE_BEAM + 6 * calibration.skip_cost)
    between = run_edges(found.in_word).tolist()
    for first, stop in reversed(list(pairwise(between))):
        if found.untranscribed[first:stop].any():
            with suppress(SearchError):
                found = _put_back(decoder, scores, words, found, slice(first, stop), leave_out)
    return found


def forced(
    decoder: Decoder, scores: NDArray[np.float32], words: Sequence[Pronunciations]
) -> Hypothesis:
    """The words and pauses alone."""
    return search(
        decoder, scores, words, TranscriptCosts(decoder.calibration.pause_cost), _WIDE_BEAM
    )


def search(
    decoder: Decoder,
    scores: NDArray[np.float32],
    words: Sequence[Pronunciations],
    costs: TranscriptCosts,
    beam: float,
) -> Hypothesis:
    lattice, origin = transcript(words, costs)
    product = Product(lattice, decoder.topology, lags=False)
    [path] = product.paths(scores, beam=beam, retry=beam >= _WIDE_BEAM)
    return decoder.hypothesis(scores, path, lattice.phones, origin)


def deepest_dip(hypothesis: Hypothesis, garbage_share: float) -> float:
    """How much the worst stretch of frames loses to garbage."""
    running = np.append(0, np.cumsum(hypothesis.llr - garbage_share * hypothesis.ceiling))
    return float((np.maximum.accumulate(running) - running).max())


def phone_counts(words: Sequence[Pronunciations]) -> NDArray[np.int64]:
    """Of each word's shortest pronunciation; a noise has none."""
    lengths = ([len(string) for string, _ in word if string[0] != PAUSE_PHONE] for word in words)
    return np.array([min(each, default=0) for each in lengths], int)


def _put_back(
    decoder: Decoder,
    scores: NDArray[np.float32],
    words: Sequence[Pronunciations],
    found: Hypothesis,
    between: slice,
    leave_out: bool,
) -> Hypothesis:
    """Words that were passed over just where sound went unexplained are that sound, badly heard.

    So they are searched again, with the word on either side, and may not be passed over.
    """
    before = int(found.words[between.start - 1]) if between.start else -1
    after = int(found.words[between.stop]) if between.stop < len(found.phones) else len(words)
    n_phones = phone_counts(words[before + 1 : after]).sum()
    room = found.lengths[between] @ found.untranscribed[between]
    if after == before + 1 or (leave_out and n_phones > _SWALLOWED + room / FASTEST):
        return found
    beside = np.flatnonzero(found.in_word & np.isin(found.words, (before, after)))
    start = found.edges[beside.min(initial=between.start)]
    stop = found.edges[beside.max(initial=between.stop - 1) + 1]
    calibration, first = decoder.calibration, max(before, 0)
    garbage = calibration.garbage_cost if room > _SLOWEST * n_phones else None
    costs = TranscriptCosts(calibration.pause_cost, garbage)
    inner = search(decoder, scores[start:stop], words[first : after + 1], costs, _WIDE_BEAM)
    inner = inner.renumbered(np.arange(first, after + 2))
    return Hypothesis.joined([found.between(0, start), inner, found.between(stop, len(scores))])
