"""From the search's hypothesis, in frames, to tiers of labelled intervals, in seconds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Decoder
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.annotation import Tier
from tiers.search.joint import run_edges


def model_tiers(
    decoder: Decoder, found: TieredHypothesis, times: NDArray[np.float64]
) -> list[Tier]:
    """The model's own tiers. `times` gives the time of every frame edge."""
    elements, names = found.elements, decoder.inventory.elements
    return [
        grouped(name, elements[:, stream], names, times, found.posteriors[:, stream])
        for stream, name in enumerate(decoder.inventory.tiers, 1)
    ]


def grouped(
    name: str,
    keys: NDArray[np.integer],
    labels: Sequence[str],
    times: NDArray[np.float64],
    confidences: NDArray[np.floating],
) -> Tier:
    """One interval for each run of equal keys, labelled `labels[key]`, or empty if that is -1.

    `times` are the edges of what `keys` and `confidences` describe; what takes no time is dropped.
    """
    lasting = np.flatnonzero(times[1:] > times[:-1])
    edges = run_edges(keys[lasting])
    firsts = lasting[edges[:-1]]
    text = [labels[key] if key >= 0 else "" for key in keys[firsts].tolist()]
    means = np.add.reduceat(confidences[lasting], edges[:-1], dtype=np.float64) / np.diff(edges)
    sure = np.where(keys[firsts] >= 0, means, np.nan)
    return Tier.from_edges(name, np.append(times[firsts], times[-1]), text, sure)
