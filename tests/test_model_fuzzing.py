"""A model file whose parts were tampered with is refused with our own error, or else works."""

import io
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from networks import on_convolutions

import tiers
from tiers.batch.demonstration import RECORDING
from tiers.errors import ModelError
from tiers.io.archive import read_model, write_model

MODELS = Path(__file__).parent / "models"
MEMORY_CAP = 64 * 2**20
WILD = [None, "", "x", -1, 0, 1e300, float("nan"), float("inf"), True, [], {}, [[]], [0] * 50]


def one_changed(array, random, value):
    array = array.astype(type(value) if array.dtype.kind != "f" else float)
    array.flat[random.integers(array.size)] = value
    return array


ARRAY_FAULTS = {
    "missing": lambda a, r: None,
    "shorter": lambda a, r: np.delete(np.atleast_1d(a), 0, r.integers(max(a.ndim, 1))),
    "longer": lambda a, r: np.repeat(np.atleast_1d(a), 2, r.integers(max(a.ndim, 1))),
    "flat": lambda a, r: a.ravel(),
    "nested": lambda a, r: a[None],
    "transposed": lambda a, r: a.T,
    "scalar": lambda a, r: np.array(1),
    "hollow": lambda a, r: np.empty((0, 10**9)),
    "retyped": lambda a, r: a.astype(r.choice(["f8", "f2", "i8", "u1", "?", "c8", "U4", ">f4"])),
    "shuffled": lambda a, r: r.permutation(a.ravel()).reshape(a.shape),
    "zeros": lambda a, r: np.zeros_like(a),
    "nan": lambda a, r: one_changed(a, r, np.nan),
    "infinite": lambda a, r: one_changed(a, r, float(r.choice([np.inf, -np.inf]))),
    "huge": lambda a, r: one_changed(a, r, int(r.choice([10**9, -(10**9), 2**62]))),
    "negative": lambda a, r: one_changed(a, r, -1),
}


def with_wild_value(value, random):
    """A copy of some JSON, in which one entry at any depth is missing or wild."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.15:
        return WILD[random.integers(len(WILD))]
    value, place = value.copy(), random.integers(len(value))
    key = list(value)[place] if isinstance(value, dict) else place
    if random.random() < 0.15:
        del value[key]
    else:
        value[key] = with_wild_value(value[key], random)
    return value


def tampered(stored, random):
    chance = random.random()
    if chance < 0.25:
        return "settings", stored._replace(settings=with_wild_value(stored.settings, random))
    if chance < 0.3:
        key = random.choice(list(stored.texts))
        text = stored.texts[key]
        texts = stored.texts | {key: text[random.integers(len(text)) :]}
        return key, stored._replace(texts=texts)
    key, fault = random.choice(list(stored.arrays)), random.choice(list(ARRAY_FAULTS))
    with np.errstate(all="ignore"):
        arrays = stored.arrays | {key: ARRAY_FAULTS[fault](stored.arrays[key], random)}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    return f"{key} {fault}", stored._replace(arrays=arrays)


def stored_model(name, folder):
    if name not in ("convolutions", "whisper"):
        return read_model(MODELS / f"{name}.tiers")
    model = on_convolutions(tiers.load(MODELS / "format-2-default.tiers"), name == "whisper")
    model.save(folder / "whole.tiers")
    return read_model(folder / "whole.tiers")


def use(model, samples):
    with suppress(tiers.TiersError):
        model.decode(samples, 16000, phones=True)
    with suppress(tiers.TiersError):
        model.align(samples, next(iter(model.lexicon), "a"), sample_rate=16000, force=True)


@pytest.mark.filterwarnings("ignore::tiers.TiersWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "name", ["format-1-default", "format-2-gaussian", "format-2-paper", "convolutions"]
)
def test_tampering_gives_only_our_own_errors(name, tmp_path, trials=120, seed=0):
    stored, path = stored_model(name, tmp_path), tmp_path / "odd.tiers"
    samples = tiers.load_audio(RECORDING, rate=16000).samples[8000:16000]
    write_model(path, stored)
    use(tiers.load(path), samples)  # so that no kernel is compiled under the cap
    random, refused = np.random.default_rng(seed), 0
    for _ in range(trials):
        fault, odd = tampered(stored, random)
        print(fault)
        write_model(path, odd)
        tracemalloc.start()
        try:
            model = tiers.load(path)
        except tiers.TiersError as error:
            assert str(error).startswith(str(path))
            model, refused = None, refused + 1
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < MEMORY_CAP
        if model:
            use(model, samples)
    assert refused > trials / 2


@pytest.mark.parametrize("fault", ["missing", "shorter", "longer", "nan"])
def test_every_array_of_the_large_encoder_and_composer_is_checked(fault, tmp_path, monkeypatch):
    """Before any download, and before the runtime can read past the end of one."""
    monkeypatch.setattr("tiers.acoustic.whisper.weights_file", pytest.fail)
    stored, random = stored_model("whisper", tmp_path), np.random.default_rng(0)
    keys = [key for key in stored.arrays if key.startswith("encoder/")]
    for key in {*keys, "composer/vectors", "composer/biases0"} - {
        "encoder/dilations",
        "encoder/mel",
    }:
        arrays = stored.arrays | {key: ARRAY_FAULTS[fault](stored.arrays[key], random)}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        write_model(tmp_path / "odd.tiers", stored._replace(arrays=arrays))
        with pytest.raises(ModelError, match=r"odd\.tiers: .*damaged"):
            tiers.load(tmp_path / "odd.tiers")


def test_an_array_that_claims_terabytes_is_refused(tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    path = tmp_path / "odd.tiers"
    path.write_bytes((MODELS / "format-2-default.tiers").read_bytes())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("head/weights9.npy", header.getvalue())
    with pytest.raises(ModelError, match=r"odd\.tiers: .*damaged"):
        tiers.load(path)
