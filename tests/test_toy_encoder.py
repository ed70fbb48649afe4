"""An encoder that the package has never heard of, with its own hop, context and weights."""

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d
from test_paper_model import LEXICON, RATE, WORDS, say, write_corpus

import tiers
from tiers.acoustic.interfaces import Encoder
from tiers.errors import ModelError


class Toy(Encoder):
    """Log spectra every 20 ms, less the mean level of the second on either side."""

    name = "toy"
    hop = RATE // 50
    context = RATE

    def __init__(self, bands=None):
        self.bands = np.eye(20).repeat(8, axis=0) if bands is None else bands

    def encode(self, samples):
        rows = np.pad(samples, (0, -len(samples) % self.hop)).reshape(-1, self.hop)
        power = np.abs(np.fft.rfft(rows * np.hanning(self.hop))[:, 1:]) ** 2
        logs = np.log(power @ self.bands + 1e-4)
        level = uniform_filter1d(logs.mean(1), 2 * self.context // self.hop - 1)
        return (logs - level[:, None]).astype(np.float32) / 4

    def arrays(self):
        return {"bands": self.bands}

    @classmethod
    def from_arrays(cls, arrays):
        return cls(arrays["bands"])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    corpus = write_corpus(tmp_path_factory.mktemp("words"), [*WORDS])
    settings = tiers.Settings(frames=60_000, hidden=(48,), components=48)
    return tiers.train(corpus, base=Toy(), lexicon=LEXICON, settings=settings, jobs=1)


def test_it_aligns(model):
    assert isinstance(model.decoder.acoustics.encoder, Toy)
    samples, phones, edges = say("shahm sees", 100)
    aligned = model.align(samples, "shahm sees", sample_rate=RATE)["phones"]
    assert aligned.labels == phones
    np.testing.assert_allclose(aligned.starts, edges[:-1], atol=0.04)


def test_it_decodes_more_than_one_piece_of_sound(model):
    samples, phones, _ = say("sahsh soom", 101)
    decoded = model.decode(np.tile(samples, 60), RATE, phones=True)["phones"]
    assert decoded.ends[-1] > 61
    assert [each.label for each in decoded.labelled()] == [*filter(None, phones)] * 60


def test_it_is_saved_and_opens_where_its_code_is(model, tmp_path, monkeypatch):
    model.save(path := tmp_path / "toy.tiers")
    samples = say("moosh", 102)[0]
    assert tiers.load(path).decode(samples, RATE) == model.decode(samples, RATE)
    monkeypatch.delitem(Encoder.registered, "toy")
    with pytest.raises(ModelError, match=r"toy\.tiers: its encoder 'toy' is unknown"):
        tiers.load(path)
