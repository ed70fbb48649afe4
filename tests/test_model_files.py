"""Model files: those of every released format still open, and bad ones are refused.

tests/models has tiny models trained on the demo sentence, each with the TextGrid that it gave.
"""

import errno
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiers
from tiers import limits
from tiers.batch.demonstration import RECORDING, TRANSCRIPT
from tiers.errors import LimitError, ModelError, OutputError
from tiers.io.archive import FORMAT_VERSION, read_model

MODELS = Path(__file__).parent / "models"
NETWORK = MODELS / "format-1-default.tiers"


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.tiers")), ids=lambda path: path.stem)
def test_a_released_model_gives_what_it_gave(path):
    alignment = tiers.load(path).align(RECORDING, TRANSCRIPT.read_text())
    stored = tiers.read_annotation(path.with_suffix(".TextGrid"))
    assert alignment.names == stored.names
    for tier in stored:
        ours, theirs = alignment[tier.name].labelled(), tier.labelled()
        assert [each.label for each in ours] == [each.label for each in theirs]
        times = ([(each.start, each.end) for each in side] for side in (ours, theirs))
        np.testing.assert_allclose(*times, atol=1e-4)


@pytest.mark.parametrize("preset", ["default", "linear", "gaussian", "paper"])
def test_saving_keeps_every_key_and_number(preset, tmp_path):
    path = MODELS / f"format-{FORMAT_VERSION}-{preset}.tiers"
    tiers.load(path).save(tmp_path / "again.tiers")
    np.testing.assert_equal(read_model(tmp_path / "again.tiers"), read_model(path))


def rewritten(path, name, change):
    with zipfile.ZipFile(NETWORK) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return path


def test_a_later_format_is_refused(tmp_path):
    def later(header):
        return json.dumps(json.loads(header) | {"version": FORMAT_VERSION + 1})

    with pytest.raises(ModelError, match=r"new\.tiers: .*format version.*upgrade"):
        tiers.load(rewritten(tmp_path / "new.tiers", "model.json", later))


@pytest.mark.parametrize(
    "name",
    ["topology/columns", "topology/stay", "network/weights1", "frontend/mel", "timing/kinds"],
)
def test_arrays_that_do_not_fit_are_refused(tmp_path, name):
    def shortened(content):
        np.save(buffer := io.BytesIO(), np.load(io.BytesIO(content))[:-1])
        return buffer.getvalue()

    with pytest.raises(ModelError, match=r"odd\.tiers: the model is damaged"):
        tiers.load(rewritten(tmp_path / "odd.tiers", f"{name}.npy", shortened))


@given(share=st.floats(0, 0.999), cut=st.booleans())
def test_a_cut_or_corrupted_file_is_refused_or_unharmed(tmp_path_factory, share, cut):
    content = bytearray(NETWORK.read_bytes())
    place = int(share * len(content))
    content[place] ^= 0x5A
    path = tmp_path_factory.mktemp("model") / "hurt.tiers"
    path.write_bytes(content[:place] if cut else content)
    try:
        tiers.load(path).save(path)
    except tiers.TiersError as error:
        assert "hurt.tiers" in str(error)
    else:
        tiers.load(NETWORK).save(whole := path.with_name("whole.tiers"))
        assert path.read_bytes() == whole.read_bytes()


def test_a_missing_or_oversized_file_is_refused(monkeypatch):
    with pytest.raises(ModelError, match=r"nowhere\.tiers: cannot read"):
        tiers.load("nowhere.tiers")
    monkeypatch.setattr(limits, "MODEL_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacked bytes"):
        tiers.load(NETWORK)


def test_a_full_disk_is_not_blamed_on_the_model(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tiers.acoustic.model._scale", full)  # as when numba stores it
    with pytest.raises(OutputError, match=r"No space left.*NUMBA_CACHE_DIR"):
        tiers.load(NETWORK)
