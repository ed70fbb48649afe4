"""Whisper's encoder against a plain one in floating point, and what users see without it."""

from pathlib import Path

import librosa
import numpy as np
import pytest
from commands import make_corpus, run
from networks import need_whisper, on_convolutions
from safetensors import safe_open
from scipy.special import erf, softmax
from test_runtime import normalised

import tiers
from tiers.acoustic import whisper
from tiers.batch.demonstration import RECORDING
from tiers.errors import ModelError

SPEECH = tiers.load_audio(RECORDING, rate=16000).samples[:64000]


def reference(samples):
    """The states after layers 2 and 4, as Radford et al. (2022) define them."""
    stored = safe_open(whisper.weights_file(), "np")
    names = (name for name in stored.keys() if ".encoder." in name)  # noqa: SIM118
    w = {name.removeprefix("model.encoder."): stored.get_tensor(name) for name in names}

    def linear(rows, name):
        return rows @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def norm(rows, name):
        return normalised(rows) * w[f"{name}.weight"] + w[f"{name}.bias"]

    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def convolved(rows, name):
        padded, taps = np.pad(rows, ((1, 1), (0, 0))), w[f"{name}.weight"]
        return sum(padded[k:][: len(rows)] @ taps[..., k].T for k in range(3)) + w[f"{name}.bias"]

    # Our frames are centred half a hop later than Whisper's, and the peak has a fixed level.
    options = {"sr": 16000, "n_fft": 400, "hop_length": 160, "n_mels": 80, "center": False}
    power = librosa.feature.melspectrogram(y=np.pad(samples, 120), **options).T
    logs = np.log10(np.maximum(power / power.max(), 1e-8)) + 1.3
    state = gelu(convolved(gelu(convolved((logs + 4) / 4, "conv1")), "conv2")[::2])
    state, states = state + w["embed_positions.weight"][: len(state)], []
    for layer in (f"layers.{number}" for number in range(4)):
        rows = norm(state, f"{layer}.self_attn_layer_norm")
        q, k, v = (
            linear(rows, f"{layer}.self_attn.{x}_proj").reshape(-1, 6, 64).swapaxes(0, 1)
            for x in "qkv"
        )
        mixed = softmax(q @ k.mT / 8, axis=2) @ v
        state = state + linear(np.hstack(mixed), f"{layer}.self_attn.out_proj")
        rows = gelu(linear(norm(state, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        state = state + linear(rows, f"{layer}.fc2")
        states.append(normalised(state))
    return np.hstack(states[1::2])


def likeness(ours, right):
    """Each frame's correlation, once what all frames share is taken away."""
    ours, right = ours - right.mean(0), right - right.mean(0)
    return (ours * right).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(right, axis=1)


def test_the_rounded_encoder_gives_whispers_states():
    need_whisper()
    ours, right = whisper.hidden_states(SPEECH, whisper.design_mel(), 400, 0), reference(SPEECH)
    assert likeness(ours, right).mean() > 0.97
    assert likeness(ours[1:], right[:-1]).mean() < 0.8  # so a slip of one frame would show


def test_long_sound_is_heard_in_overlapping_pieces():
    need_whisper()
    samples = np.tile(SPEECH, 2)
    ours = whisper.hidden_states(samples, whisper.design_mel(), 800, 0)
    first, second = reference(samples[: 440 * 160]), reference(samples[360 * 160 :])
    assert likeness(ours, np.vstack((first[:200], second[20:]))).mean() > 0.97


@pytest.fixture
def offline(monkeypatch):
    """The hub's client with no network and an empty cache. Gives the downloads that were tried."""
    tried = []

    def download(*arguments):
        tried.append(arguments)
        raise ConnectionError

    monkeypatch.delenv(whisper.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    whisper.weights_file.cache_clear()
    yield tried
    whisper.weights_file.cache_clear()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    small = tiers.load(Path(__file__).parent / "models/format-2-default.tiers")
    path = tmp_path_factory.mktemp("model") / "large.tiers"
    on_convolutions(small, with_whisper=True).save(path)
    return path


def test_with_no_network_the_message_gives_the_ways_out(offline, large):
    with pytest.raises(ModelError, match=r"^the large model needs .* TIERS_WHISPER .* bundled"):
        tiers.load(large)


@pytest.mark.parametrize("command", ["align", "decode"])
def test_a_missing_download_stops_a_batch_once(offline, large, command, tmp_path):
    corpus = make_corpus(tmp_path / "corpus", size=3)
    said = run(command, corpus, "-o", tmp_path / "out", "--model", large, status=1).output
    assert (said.count("could not be downloaded"), len(offline)) == (1, 1)
    assert ".wav" not in said
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "cannot be read.*TIERS_WHISPER"), (b"half", "is damaged")]
)
def test_a_folder_without_the_right_file(offline, large, tmp_path, monkeypatch, content, cause):
    monkeypatch.setenv(whisper.FOLDER_VARIABLE, str(tmp_path))
    if content:
        (tmp_path / whisper.FILE).write_bytes(content)
    with pytest.raises(ModelError, match=cause) as caught:
        tiers.load(large)
    assert str(caught.value).startswith(str(tmp_path / whisper.FILE))
    assert not offline
