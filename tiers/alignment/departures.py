"""Where the sound may have left the dictionary: other phones, deleted ones, and voicing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.hypothesis import Hypothesis
from tiers.search.graph import Graph
from tiers.search.lattice import DELETED, Variant
from tiers.search.topology import FIRST_SPEECH_PHONE, PAUSE_PHONE
from tiers.search.viterbi import viterbi
from tiers.util.jit import kernel

_FEWEST_FRAMES, _DELETION_FRAMES = 4, 8
_ALMOST = 0.8
# Proposals only spare the search from trying every phone everywhere, so they are generous.
_RIVALS = 2
_WORTH_TRYING = 0.4  # of a variant's cost, which it must seem to gain

_CHANGE_COST = 2.0


def proposals(
    first: Hypothesis, llrs: NDArray[np.float32], costs: NDArray[np.float32]
) -> list[Variant]:
    """The variants that the second pass should weigh, given (frames, phones) LLRs.

    `costs` is (phones, phones), with a deletion's at PAUSE_PHONE. They grow with its length:
    neighbouring frames tell much the same, so a long vowel must gain more than a short stop.
    """
    phones, words, spoken = first.phones, first.words, first.spoken
    gains, drowned = _gains(phones, first.edges, llrs)
    deletions = _DELETION_FRAMES * costs[phones, PAUSE_PHONE]
    costs = costs[phones] * 2 * np.sqrt(np.maximum(first.lengths, _FEWEST_FRAMES))[:, None]
    merits = np.where(spoken[:, None], gains - _WORTH_TRYING * costs, -1)
    merits[:, :FIRST_SPEECH_PHONE] = -1
    variants: list[Variant] = []
    for _ in range(_RIVALS):
        places = np.flatnonzero(merits.max(1) > 0)
        rivals = merits[places].argmax(1)
        merits[places, rivals] = -1
        found = places.tolist(), rivals.tolist(), costs[places, rivals].tolist()
        variants += map(Variant, *found, strict=True)
    n_phones = np.bincount(words, spoken)[words]  # a word keeps at least one
    # In noise no phone is as good as certain, and the dictionary is the better guess.
    certain = np.log(llrs.shape[1] * _ALMOST)
    faint = np.flatnonzero(spoken & (n_phones > 1) & (drowned > certain)).tolist()
    return variants + [Variant(p, DELETED, float(deletions[p])) for p in faint]


@kernel
def _gains(
    phones: NDArray[np.int32], edges: NDArray[np.int64], llrs: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Near each phone: how far every phone beats it and its neighbours, and their mean on it."""
    gains = np.zeros((len(phones), llrs.shape[1]), np.float32)
    drowned = np.zeros(len(phones), np.float32)
    for i in range(len(phones)):
        before, after = max(i - 1, 0), min(i + 1, len(phones) - 1)
        start, stop = (edges[before] + edges[i]) // 2, (edges[i + 1] + edges[after + 1]) // 2
        for t in range(max(start, edges[i] - 4), min(stop, edges[i + 1] + 4)):
            beside = max(llrs[t, phones[before]], llrs[t, phones[after]])
            best, inside = max(beside, llrs[t, phones[i]]), edges[i] <= t < edges[i + 1]
            drowned[i] += inside * beside / (edges[i + 1] - edges[i])
            # Where the phone itself is the best of the three, a rival has something to lose.
            least = np.float32(-np.inf if inside and best > beside else 0)
            for phone in range(llrs.shape[1]):
                gains[i, phone] += max(llrs[t, phone] - best, least)
    return gains, drowned


def voicing(
    expected: NDArray[np.int32],
    choices: Sequence[int],
    posteriors: Sequence[NDArray[np.float32]],
    cost: float,
) -> NDArray[np.int32]:
    """The voicing that is heard, at a `cost` a frame where it is not the phones'.

    `choices` are the elements `voiced` and `voiceless`. Silence stays as it is.
    """
    agrees = expected[:, None] == np.array(choices)
    scores = np.log(np.stack(posteriors, axis=1) + 1e-4) + cost * agrees
    sounding = agrees.any(1)
    weights = [0, -_CHANGE_COST, -_CHANGE_COST, 0]
    either = Graph.from_arcs([0, 1], [0, 0, 1, 1], [0, 1, 0, 1], weights, [0, 0], [0, 0])
    heard = viterbi(either, scores * sounding[:, None]).states
    return np.where(sounding, np.take(choices, heard), expected).astype(np.int32)
