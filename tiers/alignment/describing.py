"""From the search's reading, in frames, to tiers of labelled intervals, in seconds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Tier
from tiers.engine import Engine, Reading
from tiers.search.joint import run_edges


def model_tiers(engine: Engine, reading: Reading, times: NDArray[np.float64]) -> list[Tier]:
    """The model's own tiers. `times` gives the time of every frame edge."""
    elements, names = engine.elements(reading.steps), engine.inventory.elements
    tiers = []
    for stream, name in enumerate(engine.inventory.tiers, 1):
        edges = _lasting_runs(elements[:, stream], times)
        labels = [names[element] for element in elements[edges[:-1], stream].tolist()]
        confidences = means(reading.posteriors[:, stream], edges)
        tiers.append(Tier.from_edges(name, times[edges], labels, confidences))
    return tiers


def grouped(
    name: str,
    keys: NDArray[np.int64],
    labels: Sequence[str],
    times: NDArray[np.float64],
    confidences: NDArray[np.float64],
) -> Tier:
    """One interval for each run of equal keys, labelled `labels[key]`, or empty if that is -1.

    `keys` and `confidences` have one value for each phone, and `times` are the phones' edges.
    """
    edges = _lasting_runs(keys, times)
    chosen = keys[edges[:-1]]
    text = [labels[key] if key >= 0 else "" for key in chosen.tolist()]
    sure = np.where(chosen >= 0, means(confidences, edges), np.nan)
    return Tier.from_edges(name, times[edges], text, sure)


def _lasting_runs(values: NDArray[np.integer], times: NDArray[np.float64]) -> NDArray[np.int64]:
    """The edges of runs of equal values, not counting values that take no time."""
    lasting = np.flatnonzero(times[1:] > times[:-1])
    return np.append(lasting[run_edges(values[lasting])[:-1]], len(values))


def means(values: NDArray[np.floating], edges: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.add.reduceat(values, edges[:-1], dtype=np.float64) / np.diff(edges)
