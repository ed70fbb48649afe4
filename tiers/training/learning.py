"""Training the network with scikit-learn."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from tiers.acoustic.fitting import fixed_passes
from tiers.acoustic.network import Network, context_window, splice
from tiers.search.topology import HUB, PAUSE_PHONE, Topology
from tiers.training.pools import Pool
from tiers.training.settings import Settings
from tiers.training.whitening import Whitening

_AVERAGING = 0.05  # of each block's weights in their running mean
_BLOCK = 8192  # rows spliced at a time
_MOST_COPIES = 4  # of a rare state's row


class Learner:
    """One network for all streams.

    Its outputs are Poisson rates with a one-hot target in each stream. That loss has the gradient
    of a softmax for each stream, and scikit-learn's classifier has only one softmax.
    """

    def __init__(
        self, topology: Topology, settings: Settings, seed: int, start: Network | None = None
    ) -> None:
        from sklearn.neural_network import MLPRegressor

        self._topology, self._settings, self._start = topology, settings, start
        self._context = context_window(settings.context) if start is None else start.context
        self._random = np.random.default_rng(seed)
        self._mlp = MLPRegressor(
            loss="poisson",
            hidden_layer_sizes=settings.hidden if start is None else [*map(len, start.biases[:-1])],
            batch_size=settings.batch_size,
            alpha=settings.weight_decay * settings.batch_size,  # scikit-learn divides it again
            shuffle=False,
            max_iter=1,
            warm_start=True,
            epsilon=1e-7,
            random_state=seed,
        )
        self._whitening: Whitening | None = None
        self._mean: list[NDArray[np.float32]] = []
        self.frames = np.zeros(topology.n_columns)

    def learn(self, pool: Pool, rate: float) -> None:
        """One pass over a pool, in random order."""
        frames, labels = pool
        rows = self._random.permutation(self._balanced(labels, self._thinned(labels)))
        self.frames += np.bincount(labels[rows].ravel(), minlength=len(self.frames))
        if not len(rows):
            return
        with fixed_passes(), threadpool_limits(1):
            for block in np.split(rows, range(_BLOCK, len(rows) - _BLOCK // 2, _BLOCK)):
                inputs = self._masked(splice(frames, block, self._context), frames.shape[1])
                targets = np.zeros((len(block), len(self.frames)), np.float32)
                np.put_along_axis(targets, labels[block], 1, axis=1)
                if self._settings.loyalty:
                    targets += self._settings.loyalty * (self._old_targets(inputs) - targets)
                self._step(*self._mixed(self._whitened(inputs), targets), rate)

    def _whitened(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """A new network learns in the basis that its first block suggests."""
        if self._start is not None:
            return inputs
        self._whitening = self._whitening or Whitening.fit(inputs, self._settings.components)
        return self._whitening.applied(inputs)

    def _step(self, inputs: NDArray[np.float32], targets: NDArray[np.float32], rate: float) -> None:
        mlp = self._mlp
        if not hasattr(mlp, "coefs_"):
            mlp.fit(inputs[: mlp.batch_size], targets[: mlp.batch_size])  # makes the arrays
            if self._start is None:
                mlp.intercepts_[-1][:] = np.log(targets.mean(0) + 1e-4)
            else:
                mlp.coefs_ = [weights.copy() for weights in self._start.weights]
                mlp.intercepts_ = [biases.copy() for biases in self._start.biases]
            mlp.set_params(learning_rate_init=np.inf)
        if rate == mlp.learning_rate_init:
            mlp.partial_fit(inputs, targets)
        else:  # only `fit` takes a new rate
            mlp.set_params(learning_rate_init=rate).fit(inputs, targets)
        # A running mean of the weights is steadier than their latest values.
        latest = [*mlp.coefs_, *mlp.intercepts_]
        self._mean = [
            m + _AVERAGING * (w - m) for m, w in zip(self._mean or latest, latest, strict=True)
        ]

    def _old_targets(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        if self._start is None:
            raise ValueError("loyalty needs a network to start from")
        edges = self._topology.stream_edges
        rates = np.exp(np.clip(self._start.outputs(inputs), -30, 10))
        return rates / np.repeat(np.add.reduceat(rates, edges[:-1], axis=1), np.diff(edges), axis=1)

    def _thinned(self, labels: NDArray[np.int32]) -> NDArray[np.int64]:
        """The labelled rows, but only a third of those deep in a pause, which teach little."""
        idle = (labels == self._topology.columns[PAUSE_PHONE, HUB, 0]).all(1)
        deep = np.convolve(idle, np.ones(9), "same") == 9
        return np.flatnonzero(
            (labels[:, 0] >= 0) & ~(deep & (self._random.random(len(deep)) > 1 / 3))
        )

    def _balanced(self, labels: NDArray[np.int32], rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """About as many rows, with more of short sounds such as bursts and fewer of long vowels."""
        if not self._settings.balance or not len(rows):
            return rows
        states = labels[rows, 0]
        shares = np.bincount(states)[states] ** -self._settings.balance
        shares = np.minimum(shares / shares.mean(), _MOST_COPIES)
        return np.repeat(
            rows, (shares / shares.mean() + self._random.random(len(rows))).astype(int)
        )

    def _masked(self, inputs: NDArray[np.float32], dims: int) -> NDArray[np.float32]:
        """Hide a few bands of some rows, so that no decision rests on one band."""
        first = self._random.integers(-4, dims - 1, (len(inputs), 1, 1))
        most = self._settings.masked_bands
        width = self._random.integers(-most, most + 1, (len(inputs), 1, 1))
        bands = np.arange(dims)
        inputs.reshape(len(inputs), -1, dims)[:] *= (bands < first) | (bands >= first + width)
        return inputs

    def _mixed(
        self, inputs: NDArray[np.float32], targets: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Blend each row with another (mixup), which keeps a small corpus from being memorised."""
        if strength := self._settings.mixup:
            share = self._random.beta(strength, strength, (len(inputs), 1)).astype(np.float32)
            share = np.minimum(share, 1 - share)
            for rows in (inputs, targets):
                other = np.roll(rows, 1, axis=0)
                other *= share
                rows *= 1 - share
                rows += other
        return inputs, targets

    def network(self) -> Network:
        """The weights are rounded as a model file rounds them."""
        layers = len(self._mean) // 2
        network = Network(self._context, self._mean[:layers], self._mean[layers:])
        if self._whitening:
            network = self._whitening.folded_into(network)
        return replace(network, weights=[w.astype("f2").astype("f4") for w in network.weights])

    def log_priors(self) -> NDArray[np.float32]:
        share = self.frames * self._topology.n_streams / self.frames.sum()
        return np.log(share + 1e-4).astype(np.float32)
