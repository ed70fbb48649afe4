"""The encoders that come with tiers: mel bands, convolutions over them, and Whisper's help."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic import whisper
from tiers.acoustic.interfaces import Arrays, Encoder
from tiers.acoustic.runtime import Dense, Program
from tiers.frontend.log_mel import HOP, RATE, Cues, LogMel, cues, frame_count
from tiers.io.archive import checked


@dataclass(frozen=True, eq=False)
class MelBands(Encoder):
    """The front end's features as they are."""

    name = "mel bands"
    context = None  # its levels are those of the nearest speech, however far off

    log_mel: LogMel

    def encode(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.frames(samples)

    def frames(self, samples: NDArray[np.float32], margin: int = 0) -> NDArray[np.float32]:
        return self.log_mel.frames(samples, margin)

    def cues(self, frames: NDArray[np.float32]) -> Cues:
        return cues(frames)

    def arrays(self) -> Arrays:
        mel, typical, colour_share = self.log_mel
        return {"mel": mel, "typical": typical, "colour share": np.array(colour_share)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        mel = checked(arrays, "mel", "f4", (None, None))
        typical = checked(arrays, "typical", "f4", mel.shape[1:])
        return cls(LogMel(mel, typical, float(checked(arrays, "colour share", "f8", ()))))


@dataclass(frozen=True, eq=False)
class Convolutions(Encoder):
    """A time-delay network: residual blocks every 20 ms, beside a path that keeps the 10 ms.

    recipes/shipped/networks.py is the same network in PyTorch, for training.
    """

    name = "convolutions"
    context = 2 * RATE
    SILENCE: ClassVar[int] = 10  # frames put at each end, as a word may be trimmed to its sound
    TAPS: ClassVar[range] = range(-2, 3)

    weights: Arrays

    def inputs(self, samples: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        """What the network reads, over an even number of frames."""
        bands = MelBands.from_arrays(self.weights).frames(samples, self.SILENCE)
        return {"bands": bands[: len(bands) // 2 * 2]}

    def encode(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.run(self.inputs(samples))[: frame_count(len(samples))]

    def run(self, inputs: dict[str, NDArray[np.float32]]) -> NDArray[np.float32]:
        [rows] = self._session.run(None, inputs)
        return rows[self.SILENCE :]

    def arrays(self) -> Arrays:
        return self.weights

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The runtime does not check every size, and would read past an array's end."""
        bands = MelBands.from_arrays(arrays)
        dilations = checked(arrays, "dilations", "i8", (None,))
        if not 0 < dilations.min() <= dilations.max() <= cls.context // (2 * HOP):
            raise ValueError(f"the dilations {dilations} are out of range")
        weights = arrays | bands.arrays() | {"dilations": dilations}
        for name, (n_inputs, n_outputs) in cls._layers(weights).items():
            parts = {"weights": ("f4", (n_inputs, n_outputs)), "biases": ("f4", (n_outputs,))}
            if name != "stem":
                parts |= {"weights": ("i1", (n_inputs, n_outputs)), "scales": parts["biases"]}
            for part, form in parts.items():
                weights[f"{name}/{part}"] = checked(arrays, f"{name}/{part}", *form)
        return cls(weights)

    @classmethod
    def _layers(cls, arrays: Arrays) -> dict[str, tuple[int, int]]:
        """The inputs and outputs that each layer must have."""
        fine, width, features = (len(arrays[f"{n}/biases"]) for n in ("stem", "down", "beside"))
        layers = {
            "stem": (len(cls.TAPS) * (len(arrays["typical"]) + 1), fine),
            "down": (2 * fine, width),
            "up": (width, 2 * features),
            "beside": (fine, features),
        }
        for block in range(len(arrays["dilations"])):
            inner = len(arrays[f"block {block}/in/biases"])
            layers[f"block {block}/in"] = 3 * width, inner
            layers[f"block {block}/out"] = inner, width
        return layers

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights,)  # each process makes its own session

    def _layer(self, name: str) -> Dense:
        return Dense(*(self.weights[f"{name}/{part}"] for part in ("weights", "scales", "biases")))

    def _dense(self, program: Program, rows: str, name: str) -> str:
        return program.dense(rows, self._layer(name))

    def _entry(self, program: Program, pairs: str) -> str:
        return self._dense(program, pairs, "down")

    @cached_property
    def _session(self) -> Any:
        weights, program = self.weights, Program("bands")
        width, n_features = len(weights["down/biases"]), len(weights["beside/biases"])
        # The bands would lose too much if they were rounded to 8 bits.
        taps = program.window("bands", self.TAPS)
        fine = program.apply("Gemm", taps, weights["stem/weights"], weights["stem/biases"])
        fine = program.apply("Relu", fine)
        state = self._entry(program, program.reshaped(fine, -1, 2 * len(weights["stem/biases"])))
        for block, step in enumerate(weights["dilations"].tolist()):
            rows, layer = program.normalised(state, width), self._layer(f"block {block}/in")
            inner = program.apply("Relu", program.convolution(rows, (-step, 0, step), layer))
            state = program.apply("Add", state, self._dense(program, inner, f"block {block}/out"))
        coarse = self._dense(program, program.normalised(state, width), "up")
        both = program.reshaped(coarse, -1, n_features), self._dense(program, fine, "beside")
        return program.session(program.apply("Relu", program.apply("Add", *both)))


class WhisperConvolutions(Convolutions):
    """The same network, which also reads Whisper's encoder. The bands are there for timing."""

    name = "whisper-tiny and convolutions"

    def inputs(self, samples: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        inputs = super().inputs(samples)
        mel, n_frames = self.weights["whisper mel"], len(inputs["bands"])
        return inputs | {"whisper": whisper.hidden_states(samples, mel, n_frames, self.SILENCE)}

    def fetch(self) -> None:
        whisper.weights_file()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        mel = checked(arrays, "whisper mel", "f4", whisper.MEL_SHAPE)
        return super().from_arrays(arrays | {"whisper mel": mel})

    @classmethod
    def _layers(cls, arrays: Arrays) -> dict[str, tuple[int, int]]:
        return super()._layers(arrays) | {"whisper": (whisper.WIDTH, len(arrays["down/biases"]))}

    def _entry(self, program: Program, pairs: str) -> str:
        heard = self._dense(program, program.input("whisper"), "whisper")
        return program.apply("Add", super()._entry(program, pairs), heard)


@dataclass(frozen=True, eq=False)
class Pair(Encoder):
    """Both networks side by side. Whisper guesses at words, and the other only hears sounds."""

    name = "whisper-tiny beside convolutions"
    context = Convolutions.context

    with_whisper: WhisperConvolutions
    without: Convolutions

    def encode(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        inputs = self.with_whisper.inputs(samples)  # the two have one front end
        rows = self.with_whisper.run(inputs), self.without.run({"bands": inputs["bands"]})
        return np.hstack(rows)[: frame_count(len(samples))]

    def fetch(self) -> None:
        self.with_whisper.fetch()

    def arrays(self) -> Arrays:
        return self.with_whisper.arrays() | {
            f"second/{k}": a for k, a in self.without.arrays().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        first = {key: a for key, a in arrays.items() if not key.startswith("second/")}
        second = {key.removeprefix("second/"): arrays[key] for key in arrays if key not in first}
        return cls(WhisperConvolutions.from_arrays(first), Convolutions.from_arrays(second))
