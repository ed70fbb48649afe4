"""`tiers.acoustic.encoders.Convolutions` and its head in PyTorch, and their export."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import nn
from torch.nn import functional as F

from tiers.acoustic import whisper
from tiers.acoustic.encoders import Convolutions, MelBands, Pair, WhisperConvolutions
from tiers.acoustic.network import Network
from tiers.acoustic.runtime import Dense

BANDS, FINE, WIDTH, FEATURES, HIDDEN = 33, 128, 256, 192, 256
DILATIONS = {"large": (1, 2, 1), "bundled": (1, 2, 4, 8, 1, 2)}


def window(rows: torch.Tensor, offsets) -> torch.Tensor:
    reach, length = max(map(abs, offsets)), rows.shape[1]
    padded = F.pad(rows, (0, 0, reach, reach))
    return torch.cat([padded[:, reach + offset :][:, :length] for offset in offsets], 2)


class Net(nn.Module):
    def __init__(self, size: str, terms: list[str]) -> None:
        super().__init__()
        self.size, self.terms = size, terms
        shapes = {"stem": (len(Convolutions.TAPS) * BANDS, FINE), "down": (2 * FINE, WIDTH)}
        shapes |= {"whisper": (whisper.WIDTH, WIDTH)} if size == "large" else {}
        for block in range(len(DILATIONS[size])):
            shapes |= {
                f"block {block}/in": (3 * WIDTH, WIDTH),
                f"block {block}/out": (WIDTH, WIDTH),
            }
        shapes |= {"up": (WIDTH, 2 * FEATURES), "beside": (FINE, FEATURES)}
        shapes |= {"hidden": (FEATURES, HIDDEN)}
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})
        self.vectors = nn.Parameter(torch.zeros(len(terms), HIDDEN + 1))

    def forward(self, bands: torch.Tensor, heard: torch.Tensor | None = None) -> torch.Tensor:
        """The encoder's (rows, frames, FEATURES)."""
        layers, (rows, frames, _) = self.layers, bands.shape
        fine = layers["stem"](window(bands, Convolutions.TAPS)).relu_()
        state = layers["down"](fine.view(rows, frames // 2, -1))
        if heard is not None:
            state = state + layers["whisper"](heard)
        for block, step in enumerate(DILATIONS[self.size]):
            taps = window(F.layer_norm(state, (WIDTH,)), (-step, 0, step))
            state = state + layers[f"block {block}/out"](layers[f"block {block}/in"](taps).relu_())
        coarse = layers["up"](F.layer_norm(state, (WIDTH,))).view(rows, frames, -1)
        return (coarse + layers["beside"](fine)).relu_()

    def hidden(self, features: torch.Tensor) -> torch.Tensor:
        return self.layers["hidden"](features).relu_()

    def encoder(self, bands: MelBands) -> Convolutions:
        arrays = bands.arrays() | {"dilations": np.array(DILATIONS[self.size])}
        for name in self.layers:
            weights, biases = self._arrays(name)
            if name == "stem":
                arrays |= {"stem/weights": weights, "stem/biases": biases}
            elif name != "hidden":
                rounded = Dense.rounded(weights, biases)
                arrays |= {f"{name}/{part}": array for part, array in rounded._asdict().items()}
        if self.size == "large":
            return WhisperConvolutions(arrays | {"whisper mel": whisper.design_mel()})
        return Convolutions(arrays)

    def hidden_layer(self) -> Network:
        weights, biases = self._arrays("hidden")
        return Network(np.array([(0, 1)]), [weights], [biases])

    def _arrays(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        layer = self.layers[name]
        return layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy().copy()


class Both(NamedTuple):
    """The two networks as one, whose scores are a weighted mean of theirs."""

    large: Net
    bundled: Net
    share: float  # the large one's

    size = "large"

    @property
    def terms(self) -> list[str]:
        return self.large.terms

    @property
    def vectors(self) -> torch.Tensor:
        first, second = self.share * self.large.vectors, (1 - self.share) * self.bundled.vectors
        return torch.cat((first[:, :-1], second[:, :-1], first[:, -1:] + second[:, -1:]), 1)

    def encoder(self, bands: MelBands) -> Pair:
        return Pair(self.large.encoder(bands), self.bundled.encoder(bands))

    def hidden_layer(self) -> Network:
        first, second = self.large.hidden_layer(), self.bundled.hidden_layer()
        weights = block_diag(*first.weights, *second.weights)
        return Network(first.window, [weights], [np.concatenate(first.biases + second.biases)])
