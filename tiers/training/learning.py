"""Training the network with scikit-learn."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from tiers.acoustic.calibration import Calibration
from tiers.acoustic.fitting import fixed_passes
from tiers.acoustic.interfaces import Encoder
from tiers.acoustic.model import AcousticModel
from tiers.acoustic.network import Network, context_window, splice
from tiers.alignment.decoder import Decoder
from tiers.search.topology import CENTRE, PAUSE_PHONE
from tiers.training.examples import TrainingRecording
from tiers.training.expectations import voicing_pdfs
from tiers.training.pools import Pool, PoolMaker
from tiers.training.settings import Settings
from tiers.training.whitening import Whitening

_WIDEST_INPUT = 1000  # wide features have their context in them, and get a narrower window
_AVERAGING = 0.05  # of each block's weights in their running mean
_BLOCK = 8192  # rows spliced at a time
_MOST_COPIES = 4  # of a rare state's row


class Learner:
    """One network for all streams.

    Its outputs are Poisson rates with a one-hot target in each stream. That loss has the gradient
    of a softmax for each stream, and scikit-learn's classifier has only one softmax.
    """

    def __init__(self, decoder: Decoder, encoder: Encoder, settings: Settings, seed: int) -> None:
        """It goes on from the decoder's network, if that has one, or else starts afresh."""
        self.settings, self._decoder, self._encoder, self._seed = settings, decoder, encoder, seed
        self._topology, self._random = decoder.topology, np.random.default_rng(seed)
        self._start: Network | None = decoder.acoustics.head.layers
        features = encoder.frames(np.ones(160, np.float32))
        self._has_bands = encoder.cues(features) is not None
        reach = max(1, (_WIDEST_INPUT // features.shape[1] + 1) // 2)
        self._window = (
            self._start.window if self._start else context_window(settings.context[:reach])
        )
        self._voicing = voicing_pdfs(self._topology, decoder.inventory)
        self._loyalty = np.full(self._topology.n_pdfs, settings.loyalty, np.float32)
        if self._start and decoder.calibration.voicing_cost is not None and not self._has_bands:
            # It measures voicing, which labels from a dictionary could only make it forget.
            for first, stop in pairwise(self._topology.stream_edges):
                self._loyalty[first:stop] = np.maximum(
                    settings.loyalty, self._voicing[first:stop].any()
                )
        self._mlp: Any = None
        self._whitening: Whitening | None = None
        self._mean: list[NDArray[np.float32]] = []
        self._frames = np.zeros(self._topology.n_pdfs)
        self._rounds = 0

    def learn(
        self, recordings: Sequence[TrainingRecording], rates: Sequence[float], jobs: int | None
    ) -> Decoder:
        """Learn from one pool at each rate. Returns the decoder with the network so far."""
        margin, settings = int(self._window.max()) - 1, self.settings
        maker = PoolMaker(self._encoder, margin, self._topology, settings.distortion)
        self._rounds += 1
        seed = self._seed, self._rounds
        pools = maker.pools(recordings, settings.pool_frames, len(rates), seed, jobs)
        steps = zip(pools, rates, strict=True)
        for pool, rate in tqdm(steps, "learning", len(rates), leave=False, disable=None, unit=""):
            for _ in range(settings.passes):
                self._learn_from(pool, rate)
        return replace(self._decoder, acoustics=self._acoustics())

    def _learn_from(self, pool: Pool, rate: float) -> None:
        """One pass over a pool, in random order."""
        frames, labels = pool
        rows = self._random.permutation(self._balanced(labels, self._thinned(labels)))
        self._frames += np.bincount(labels[rows].ravel(), minlength=len(self._frames))
        if not len(rows):
            return
        with fixed_passes(), threadpool_limits(1):
            for block in np.split(rows, range(_BLOCK, len(rows) - _BLOCK // 2, _BLOCK)):
                inputs = splice(frames, block, self._window)
                if self._has_bands:
                    self._mask(inputs, frames.shape[1])
                targets = np.zeros((len(block), len(self._frames)), np.float32)
                np.put_along_axis(targets, labels[block], 1, axis=1)
                if self._loyalty.any():
                    targets += self._loyalty * (self._old_targets(inputs) - targets)
                self._step(*self._mixed(self._whitened(inputs), targets), rate)

    def _whitened(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """A new network learns in the basis that its first block suggests."""
        if self._start is not None:
            return inputs
        self._whitening = self._whitening or Whitening.fit(inputs, self.settings.components)
        return self._whitening.applied(inputs)

    def _new_mlp(self, inputs: NDArray[np.float32], targets: NDArray[np.float32]) -> Any:
        from sklearn.neural_network import MLPRegressor

        settings, start = self.settings, self._start
        mlp = MLPRegressor(
            loss="poisson",
            hidden_layer_sizes=[*map(len, start.biases[:-1])] if start else settings.hidden,
            batch_size=settings.batch_size,
            alpha=settings.weight_decay * settings.batch_size,  # scikit-learn divides it again
            shuffle=False,
            max_iter=1,
            warm_start=True,
            epsilon=1e-7,
            random_state=self._seed,
        )
        # It takes no first weights, but a warm start goes on from those that it has.
        mlp.fit(inputs[: mlp.batch_size], targets[: mlp.batch_size])
        if start:
            mlp.coefs_ = [weights.copy() for weights in start.weights]
            mlp.intercepts_ = [biases.copy() for biases in start.biases]
            mlp.intercepts_[-1] += self._log_priors() - self._decoder.acoustics.log_priors
        else:
            mlp.intercepts_[-1][:] = np.log(targets.mean(0) + 1e-4)
        return mlp

    def _step(self, inputs: NDArray[np.float32], targets: NDArray[np.float32], rate: float) -> None:
        if self._mlp and rate == self._mlp.learning_rate_init:
            mlp = self._mlp.partial_fit(inputs, targets)
        else:  # only `fit` takes a new rate
            mlp = self._mlp = self._mlp or self._new_mlp(inputs, targets)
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
        idle = (labels == self._topology.pdfs[PAUSE_PHONE, CENTRE, 0]).all(1)
        deep = np.convolve(idle, np.ones(9), "same") == 9
        return np.flatnonzero(
            (labels[:, 0] >= 0) & ~(deep & (self._random.random(len(deep)) > 1 / 3))
        )

    def _balanced(self, labels: NDArray[np.int32], rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """About as many rows, with more of short sounds such as bursts and fewer of long vowels."""
        if not self.settings.balance or not len(rows):
            return rows
        states = labels[rows, 0]
        shares = np.bincount(states)[states] ** -self.settings.balance
        shares = np.minimum(shares / shares.mean(), _MOST_COPIES)
        return np.repeat(
            rows, (shares / shares.mean() + self._random.random(len(rows))).astype(int)
        )

    def _mask(self, inputs: NDArray[np.float32], dims: int) -> None:
        """Hide a few bands of some rows, so that no decision rests on one band."""
        first = self._random.integers(-4, dims - 1, (len(inputs), 1, 1))
        most = self.settings.masked_bands
        width = self._random.integers(-most, most + 1, (len(inputs), 1, 1))
        bands = np.arange(dims)
        inputs.reshape(len(inputs), -1, dims)[:] *= (bands < first) | (bands >= first + width)

    def _mixed(
        self, inputs: NDArray[np.float32], targets: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Blend each row with another (mixup), which keeps a small corpus from being memorised."""
        if strength := self.settings.mixup:
            share = self._random.beta(strength, strength, (len(inputs), 1)).astype(np.float32)
            share = np.minimum(share, 1 - share)
            for rows in (inputs, targets):
                other = np.roll(rows, 1, axis=0)
                other *= share
                rows *= 1 - share
                rows += other
        return inputs, targets

    def _acoustics(self) -> AcousticModel:
        layers, old = len(self._mean) // 2, self._decoder.acoustics
        network = Network(self._window, self._mean[:layers], self._mean[layers:])
        if self._whitening:
            network = self._whitening.folded_into(network)
        network = Network.from_arrays(network.arrays())  # rounded as a model file rounds it
        if self._start:
            return replace(old, head=network, log_priors=self._log_priors())
        weights = self.settings.stream_weights(self._topology)
        parts = self._encoder, network, self._topology.stream_edges, self._log_priors(), weights
        return AcousticModel(
            *parts, calibration=Calibration(voicing_cost=1.0), voicing=self._voicing
        )

    def _log_priors(self) -> NDArray[np.float32]:
        shares = self._frames * self._topology.n_streams / self._frames.sum() + 1e-4
        if self._start:
            shares += self._loyalty * (np.exp(self._decoder.acoustics.log_priors) - shares)
        return np.log(shares, dtype=np.float32)
