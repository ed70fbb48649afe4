"""From the search's reading, in frames, to tiers of labelled intervals, in seconds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Engine, Reading
from tiers.annotation import Tier
from tiers.search.joint import run_edges


def model_tiers(engine: Engine, reading: Reading, times: NDArray[np.float64]) -> list[Tier]:
    """The model's own tiers. `times` gives the time of every frame edge."""
    elements, names = engine.elements(reading.steps), engine.inventory.elements
    return [
        grouped(name, elements[:, stream], names, times, reading.posteriors[:, stream])
        for stream, name in enumerate(engine.inventory.tiers, 1)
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
    sure = np.where(keys[firsts] >= 0, means(confidences[lasting], edges), np.nan)
    return Tier.from_edges(name, np.append(times[firsts], times[-1]), text, sure)


def means(values: NDArray[np.floating], edges: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.add.reduceat(values, edges[:-1], dtype=np.float64) / np.diff(edges)
