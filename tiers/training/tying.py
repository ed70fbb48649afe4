"""Context-dependent elements: which neighbours give an element's edge a column of its own."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tiers.search.topology import GAP_PHONE, HUB, PAUSE_PHONE, Topology

_LEAST_FRAMES = 60


def tie_contexts(
    topology: Topology,
    examples: Iterable[tuple[NDArray[np.float32], NDArray[np.int16]]],
    most_contexts: list[int],
) -> Topology:
    """Split each element's head and tail, in stream k into at most `most_contexts[k]` columns.

    `examples` are (frames, dims) features with their steps. A regression tree asks how the
    neighbour sounds at its middle, so it needs no phonetics, and it places unseen contexts too.
    """
    from sklearn.tree import DecisionTreeRegressor

    features, steps = map(np.concatenate, zip(*examples, strict=True))
    features = (features - features.mean(0)) / features.std(0)
    elements = topology.unit_elements
    sounds = _hub_means(features, steps, elements[:, 0])
    positions = topology.positional_leaves()
    leaves = positions.copy()
    for stream, most in enumerate(most_contexts):
        for side in (0, 1) if most > 1 else ():
            here = (steps[:, 2] >> stream & 1 == side) & (steps[:, 1] != HUB)
            here &= positions[steps[:, 0], steps[:, 1], side, stream] > 0
            own, neighbour, observed = steps[here, side], steps[here, 1 - side], features[here]
            # A view with the element's own unit first and its neighbour second.
            table = leaves[:, :HUB, side, stream]
            table = table.T if side else table
            for element in np.unique(elements[own, stream]):
                rows = elements[own, stream] == element
                tree = DecisionTreeRegressor(
                    max_leaf_nodes=most, min_samples_leaf=_LEAST_FRAMES, random_state=0
                ).fit(sounds[neighbour[rows]], observed[rows])
                units = elements[:, stream] == element
                table[units] += 2 * tree.apply(sounds) * (table[units] > 0)
    return topology.with_columns(leaves)


def _hub_means(
    features: NDArray[np.float32], steps: NDArray[np.int16], parts: NDArray[np.int32]
) -> NDArray[np.float32]:
    """For each unit, the mean of its phone part's hub, in the eight directions that vary most."""
    hubs = steps[:, 1] == HUB
    sums = np.zeros((parts.max() + 1, features.shape[1]))
    np.add.at(sums, parts[steps[hubs, 0]], features[hubs])
    means = sums / (np.bincount(parts[steps[hubs, 0]], minlength=len(sums))[:, None] + 1)
    sounds = (means @ np.linalg.svd(means, full_matrices=False)[2][:8].T)[parts]
    sounds[GAP_PHONE] = sounds[PAUSE_PHONE]
    return sounds.astype(np.float32)
