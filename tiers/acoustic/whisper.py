"""The frozen encoder of Whisper-tiny (Radford et al., 2022), and where its weights come from."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.runtime import Dense, Program
from tiers.errors import ModelError
from tiers.frontend.log_mel import HOP

REPOSITORY, FILE = "openai/whisper-tiny", "model.safetensors"
DIGEST = "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"
FOLDER_VARIABLE = "TIERS_WHISPER"
WIDTH = 768  # its middle and last layers, side by side
MEL_SHAPE = 201, 80

_LAYER_WIDTH, _LAYERS, _HEADS = 384, 4, 6
_WINDOW = np.hanning(401)[:-1].astype(np.float32)
_RANGE = 8.0  # log10 power below the peak
_PEAK = 1.3  # the level that every piece is brought to, usual in what Whisper learned from
# Frames heard at a time, and on either side of them. Attention's cost is the square of the sum.
_PIECE, _OVERLAP = 640, 40


def hidden_states(
    samples: NDArray[np.float32], mel: NDArray[np.float32], n_frames: int, margin: int
) -> NDArray[np.float32]:
    """(n_frames / 2, WIDTH) states, of which the first `margin` frames come before the samples.

    `mel` is Whisper's filterbank.
    """
    before = margin * HOP + (len(_WINDOW) - HOP) // 2
    padded = np.pad(samples, (before, n_frames * HOP + len(_WINDOW) - before - len(samples)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(_WINDOW))[::HOP][:n_frames]
    states = np.empty((n_frames // 2, WIDTH), np.float32)
    count = max(1, -(-(n_frames - 2 * _OVERLAP) // _PIECE))
    step = 2 * -(-n_frames // (2 * count))
    for start in range(0, n_frames, step):
        first = max(start - _OVERLAP, 0)
        spectra = np.fft.rfft(windows[first : start + step + _OVERLAP] * _WINDOW, norm="ortho")
        logs = np.log10((spectra.real**2 + spectra.imag**2) @ mel + np.float32(1e-20))
        logs = np.maximum(logs - logs.max(), -_RANGE) + _PEAK
        [rows] = _session().run(None, {"mel": logs / 4 + 1})
        states[start // 2 : (start + step) // 2] = rows[(start - first) // 2 :][: step // 2]
    return states


def design_mel() -> NDArray[np.float32]:
    from librosa.filters import mel

    return np.ascontiguousarray(mel(sr=16000, n_fft=len(_WINDOW), n_mels=MEL_SHAPE[1]).T)


@cache
def weights_file() -> Path:
    """The checked weights: from the user's folder, the hub's cache, or else the hub."""
    folder = os.environ.get(FOLDER_VARIABLE)
    path = Path(folder, FILE) if folder else _from_hub()
    try:
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(
            f"{path}: cannot be read ({error.strerror}); {FOLDER_VARIABLE} must name a folder "
            f"with {FILE} from huggingface.co/{REPOSITORY}"
        ) from None
    if digest != DIGEST:
        raise ModelError(
            f"{path}: is damaged, or not {REPOSITORY}'s {FILE}; delete it and get it again"
        )
    return path


def _from_hub() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # each release of the client has other classes of network error
        raise ModelError(
            f"the large model needs {FILE} (151 MB) from huggingface.co/{REPOSITORY}, which "
            f"could not be downloaded ({type(error).__name__}). Connect once, or copy that file "
            f"into a folder and set {FOLDER_VARIABLE} to it, or use the bundled model"
        ) from error


@cache
def _session() -> Any:
    from safetensors import safe_open

    stored, program = safe_open(weights_file(), "np"), Program("mel")

    def tensor(name: str) -> NDArray[np.float32]:
        return stored.get_tensor(f"model.encoder.{name}")

    def dense(rows: str, name: str) -> str:
        weights = tensor(f"{name}.weight").T  # a convolution's becomes (taps, inputs, outputs)
        unbiased = name.endswith("k_proj")
        biases = np.zeros(_LAYER_WIDTH, np.float32) if unbiased else tensor(f"{name}.bias")
        return program.dense(rows, Dense.rounded(weights.reshape(-1, len(biases)), biases))

    def normalised(rows: str, name: str) -> str:
        scales, biases = tensor(f"{name}.weight"), tensor(f"{name}.bias")
        return program.apply("LayerNormalization", rows, scales, biases)

    def gelu(rows: str) -> str:
        return program.apply("com.microsoft.Gelu", rows)

    state = gelu(dense(program.window("mel", (-1, 0, 1)), "conv1"))
    state = gelu(dense(program.window(state, (-1, 0, 1), stride=2), "conv2"))
    zero, length = np.zeros(1, np.int64), program.apply("Shape", state, end=1)
    positions = tensor("embed_positions.weight")[:_PIECE]
    state = program.apply("Add", state, program.apply("Slice", positions, zero, length))
    taps = []
    for layer in (f"layers.{number}" for number in range(_LAYERS)):
        rows = normalised(state, f"{layer}.self_attn_layer_norm")
        rows = program.reshaped(rows, 1, -1, _LAYER_WIDTH)
        projections = [dense(rows, f"{layer}.self_attn.{name}_proj") for name in "qkv"]
        rows = program.apply("com.microsoft.MultiHeadAttention", *projections, num_heads=_HEADS)
        rows = dense(program.reshaped(rows, -1, _LAYER_WIDTH), f"{layer}.self_attn.out_proj")
        state = program.apply("Add", state, rows)
        rows = gelu(dense(normalised(state, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        state = program.apply("Add", state, dense(rows, f"{layer}.fc2"))
        taps.append(state)
    heard = [program.normalised(tap, _LAYER_WIDTH) for tap in taps[1::2]]
    return program.session(program.apply("Concat", *heard, axis=1))
