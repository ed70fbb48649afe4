"""Context-dependent elements: which neighbours give an element's edge a pdf of its own."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tiers.search.product import Steps
from tiers.search.topology import CENTRE, GARBAGE_PHONE, PAUSE_PHONE, Topology

_LEAST_FRAMES = 60


def tie_contexts(
    topology: Topology,
    examples: Iterable[tuple[NDArray[np.float32], Steps]],
    most_contexts: list[int],
) -> Topology:
    """Split each element's head and tail, in stream k into at most `most_contexts[k]` pdfs.

    `examples` are (frames, dims) features with their steps. A regression tree asks how the
    neighbour sounds at its middle, so it needs no phonetics. An unseen neighbour goes with the
    seen one that sounds most like it.
    """
    from sklearn.tree import DecisionTreeRegressor

    features, steps = map(np.concatenate, zip(*examples, strict=True))
    features = (features - features.mean(0)) / features.std(0)
    elements = topology.unit_elements
    sounds = _centre_means(features, steps, elements[:, 0])
    positions = topology.positional_leaves()
    leaves = positions.copy()
    for stream, most in enumerate(most_contexts):
        for side in (0, 1) if most > 1 else ():
            here = (steps["crossed"] >> stream & 1 == side) & (steps["right"] != CENTRE)
            here &= positions[steps["left"], steps["right"], side, stream] > 0
            sides, observed = (steps["left"][here], steps["right"][here]), features[here]
            own, neighbour = sides[side], sides[1 - side]
            # A view with the element's own unit first and its neighbour second.
            table = leaves[:, :CENTRE, side, stream]
            table = table.T if side else table
            for element in np.unique(elements[own, stream]):
                rows = elements[own, stream] == element
                tree = DecisionTreeRegressor(
                    max_leaf_nodes=most, min_samples_leaf=_LEAST_FRAMES, random_state=0
                ).fit(sounds[neighbour[rows]], observed[rows])
                # The tree's questions tell apart only the neighbours that it saw.
                seen = np.unique(neighbour[rows])
                nearest = seen[((sounds[:, None] - sounds[seen]) ** 2).sum(2).argmin(1)]
                units = elements[:, stream] == element
                table[units] += 2 * tree.apply(sounds[nearest]) * (table[units] > 0)
    return topology.with_pdfs(leaves)


def _centre_means(
    features: NDArray[np.float32], steps: Steps, subphones: NDArray[np.int32]
) -> NDArray[np.float32]:
    """For each unit, the mean of its subphone's centre, in the eight directions that vary most."""
    centres = steps["right"] == CENTRE
    sums = np.zeros((subphones.max() + 1, features.shape[1]))
    np.add.at(sums, subphones[steps["left"][centres]], features[centres])
    means = sums / (
        np.bincount(subphones[steps["left"][centres]], minlength=len(sums))[:, None] + 1
    )
    sounds = (means @ np.linalg.svd(means, full_matrices=False)[2][:8].T)[subphones]
    sounds[GARBAGE_PHONE] = sounds[PAUSE_PHONE]
    return sounds.astype(np.float32)
