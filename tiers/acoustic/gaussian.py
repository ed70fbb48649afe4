"""Mixtures of diagonal Gaussians, one mixture per HMM state."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.util.jit import kernel

Floats = NDArray[np.float64]

_BLOCK_CELLS, _LEAST_BLOCK = 2**18, 1024  # per matrix product, whose result stays in cache; frames
_LEAST_VARIANCE = 1e-6
_LEAST_WEIGHT = 1e-5
_SPLIT_DEVIATIONS = 0.2


@dataclass(frozen=True)
class Statistics:
    """What re-estimation needs of some frames. Those of several batches add up with `+`."""

    counts: Floats  # (states, mixtures)
    sums: Floats  # (states, mixtures, dims)
    squares: Floats  # (states, mixtures, dims)

    def __add__(self, other: Statistics) -> Statistics:
        return Statistics(
            self.counts + other.counts, self.sums + other.sums, self.squares + other.squares
        )

    def variance(self) -> Floats:
        """The variance of all the frames together, per dimension."""
        total = max(self.counts.sum(), np.finfo(float).tiny)
        mean = self.sums.sum((0, 1)) / total
        return self.squares.sum((0, 1)) / total - mean**2


@dataclass(frozen=True, eq=False)
class Gaussians:
    """The output densities of a set of states."""

    means: Floats  # (states, mixtures, dims)
    variances: Floats  # (states, mixtures, dims)
    weights: Floats  # (states, mixtures)

    def __post_init__(self) -> None:
        shapes = self.means.shape, self.variances.shape, self.weights.shape
        if self.means.ndim != 3 or shapes[1] != shapes[0] or shapes[2] != shapes[0][:2]:
            raise ValueError(
                f"means, variances and weights have shapes {shapes}; "
                "need (states, mixtures, dims) twice and (states, mixtures)"
            )

    @classmethod
    def flat(cls, n_states: int, frames: ArrayLike) -> Gaussians:
        """A flat start: every state has the mean and variance of all the frames."""
        matrix = np.asarray(frames)
        variance = np.maximum(matrix.var(0, dtype=np.float64), _LEAST_VARIANCE)
        return cls(
            np.tile(matrix.mean(0, dtype=np.float64), (n_states, 1, 1)),
            np.tile(variance, (n_states, 1, 1)),
            np.ones((n_states, 1)),
        )

    def select(self, states: ArrayLike) -> Gaussians:
        """The given states alone, in that order."""
        rows = np.asarray(states)
        return Gaussians(self.means[rows], self.variances[rows], self.weights[rows])

    def scores(self, frames: ArrayLike) -> NDArray[np.float32]:
        """The (frames, states) log densities of (frames, dims) feature vectors."""
        matrix = self._checked(frames)
        n_states, n_mixtures = self.weights.shape
        scores = np.empty((len(matrix), n_states), np.float32)
        for block in self._blocks(len(matrix)):
            if n_mixtures == 1:
                np.matmul(_powers(matrix[block], self._centre), self._quadratic, out=scores[block])
            else:
                best, relative = self._component_densities(matrix[block])
                scores[block] = best + np.log(relative.sum(1))
        return scores

    def statistics(self, frames: ArrayLike, occupancy: ArrayLike) -> Statistics:
        """Accumulate frames, given (frames, states) posteriors or a state for each frame.

        A frame whose state is negative is left out.
        """
        matrix, shares = self._checked(frames), np.asarray(occupancy)
        n_states, n_mixtures, dims = self.means.shape
        if shares.shape not in ((len(matrix),), (len(matrix), n_states)):
            raise ValueError(
                f"occupancy has shape {shares.shape}; "
                f"need ({len(matrix)},) or ({len(matrix)}, {n_states})"
            )
        if shares.ndim == 1:
            if shares.max(initial=0) >= n_states:
                raise ValueError(f"occupancy names state {shares.max()}; there are {n_states}")
            forms = self._quadratic.T.reshape(n_mixtures, n_states, -1).swapaxes(0, 1).copy()
            moments = np.zeros(forms.shape)
            for block in self._blocks(len(matrix)):
                powers = _powers(matrix[block], self._centre)
                _add_labelled(powers, shares[block].astype(np.int32), forms, moments)
        else:
            moments = self._expected_moments(matrix, shares.astype(np.float32, copy=False))
        counts, first, second = moments[..., -1:], moments[..., dims:-1], moments[..., :dims]
        centre = self._centre.astype(np.float64)
        sums = first + counts * centre
        return Statistics(counts[..., 0], sums, second + (first + sums) * centre)

    def updated(
        self, statistics: Statistics, *, floor: float = 0.01, least_count: float = 3.0
    ) -> Gaussians:
        """The most likely parameters, with variances of at least `floor` times the data's own.

        A component that saw fewer than `least_count` frames keeps its mean and variance.
        """
        counts = statistics.counts
        seen = ((counts >= least_count) & (counts > 0))[..., None]
        divisor = np.where(seen, counts[..., None], 1.0)
        means = statistics.sums / divisor
        lowest = np.maximum(floor * statistics.variance(), _LEAST_VARIANCE)
        variances = np.maximum(statistics.squares / divisor - means**2, lowest)
        weights = np.where(seen.any(1), counts, self.weights)
        weights = np.maximum(weights / weights.sum(1, keepdims=True), _LEAST_WEIGHT)
        return Gaussians(
            np.where(seen, means, self.means),
            np.where(seen, variances, self.variances),
            weights / weights.sum(1, keepdims=True),
        )

    def split(self) -> Gaussians:
        """Twice the mixtures: each component becomes two, moved apart a little."""
        step = _SPLIT_DEVIATIONS * np.sqrt(self.variances)
        return Gaussians(
            np.concatenate([self.means - step, self.means + step], axis=1),
            np.tile(self.variances, (1, 2, 1)),
            np.tile(self.weights / 2, (1, 2)),
        )

    @cached_property
    def _centre(self) -> NDArray[np.float32]:
        # Squares of features far from zero would swamp float32.
        return self.means.mean((0, 1)).astype(np.float32)

    @cached_property
    def _quadratic(self) -> NDArray[np.float32]:
        """The matrix that takes (x², x, 1) to every component's log density, mixture by mixture."""
        means, precisions = self.means - self._centre, 1 / self.variances
        spread = (np.log(2 * np.pi * self.variances) + means**2 * precisions).sum(2)
        constants = np.log(np.maximum(self.weights, np.finfo(float).tiny)) - spread / 2
        forms = np.concatenate([-precisions / 2, means * precisions, constants[..., None]], axis=2)
        return np.ascontiguousarray(forms.T.reshape(forms.shape[2], -1), np.float32)

    def _component_densities(
        self, frames: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each state's best log density, and the (frames, mixtures, states) relative densities."""
        logs = _powers(frames, self._centre) @ self._quadratic
        logs = logs.reshape(len(frames), -1, len(self.means))
        best = logs.max(1)
        logs -= best[:, None]
        np.maximum(logs, -60.0, out=logs)  # below this come slow subnormal numbers
        return best, np.exp(logs, out=logs)

    def _expected_moments(
        self, frames: NDArray[np.float32], posteriors: NDArray[np.float32]
    ) -> Floats:
        n_states, n_mixtures, dims = self.means.shape
        moments = np.zeros((n_mixtures * n_states, 2 * dims + 1))
        for block in self._blocks(len(frames)):
            shares = posteriors[block]
            if n_mixtures > 1:
                relative = self._component_densities(frames[block])[1]
                relative *= (shares / relative.sum(1))[:, None]
                shares = relative.reshape(len(relative), -1)
            moments += shares.T @ _powers(frames[block], self._centre)
        return moments.reshape(n_mixtures, n_states, -1).swapaxes(0, 1)

    def _checked(self, frames: ArrayLike) -> NDArray[np.float32]:
        matrix = np.ascontiguousarray(frames, np.float32)
        if matrix.ndim != 2 or matrix.shape[1] != self.means.shape[2]:
            raise ValueError(
                f"frames have shape {matrix.shape}; need (frames, {self.means.shape[2]})"
            )
        return matrix

    def _blocks(self, count: int) -> Iterator[slice]:
        size = max(_LEAST_BLOCK, _BLOCK_CELLS // max(self.weights.size, self._quadratic.shape[0]))
        return (slice(start, start + size) for start in range(0, count, size))


@kernel
def _powers(frames: NDArray[np.float32], centre: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows of (x², x, 1), for x measured from the centre."""
    count, dims = frames.shape
    powers = np.empty((count, 2 * dims + 1), np.float32)
    for t in range(count):
        for d in range(dims):
            x = frames[t, d] - centre[d]
            powers[t, d] = x * x
            powers[t, np.uint32(dims + d)] = x
        powers[t, 2 * dims] = 1.0
    return powers


@kernel
def _add_labelled(
    powers: NDArray[np.float32],
    states: NDArray[np.int32],
    forms: NDArray[np.float32],
    moments: Floats,
) -> None:
    """Share each frame among the components of its own state: no other state is scored."""
    _, n_mixtures, width = forms.shape
    shares = np.empty(n_mixtures)
    for t in range(len(powers)):
        state = states[t]
        if state < 0:
            continue
        best = -np.inf
        for m in range(n_mixtures):
            value = np.float32(0.0)
            for k in range(width):
                value += forms[state, m, k] * powers[t, k]
            shares[m] = value
            best = max(best, shares[m])
        total = 0.0
        for m in range(n_mixtures):
            shares[m] = np.exp(shares[m] - best)
            total += shares[m]
        for m in range(n_mixtures):
            share = shares[m] / total
            for k in range(width):
                moments[state, m, k] += share * powers[t, k]
