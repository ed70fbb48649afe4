import numpy as np
import pytest
import soundfile
from commands import SENTENCE, copy_demo, run

import tiers
from tiers.batch.demonstration import RECORDING


@pytest.fixture(scope="module")
def model():
    return tiers.load()


def test_probabilities_add_up_and_follow_the_sound(model):
    found, alignment = tiers.posteriorgram(model, RECORDING), model.align(RECORDING, SENTENCE)
    assert list(found) == ["phones", *model.tier_names]
    for elements, probabilities in found.values():
        assert probabilities.shape == (len(found.times), len(set(elements)))
        assert np.allclose(probabilities.sum(1), 1, atol=1e-4)
    [sh] = [phone for phone in alignment["phones"] if phone.label == "SH"]
    inside = (found.times > sh.start) & (found.times < sh.end)
    for tier, element in (("phones", "ʃ"), ("voicing", "voiceless"), ("manner", "fricative")):
        assert found[tier].of(element)[inside].mean() > 0.5
    assert found.to_frame()["manner"].idxmax(axis=1).iloc[0] == "silence"


def test_a_long_recording_has_every_frame(model):
    samples, rate = soundfile.read(RECORDING)
    found = tiers.posteriorgram(model, np.tile(samples, 7), rate)
    first, *_, last = np.array_split(found["manner"].of("fricative"), 7)
    assert np.corrcoef(first[: len(last)], last)[0, 1] > 0.9


def test_the_plot_has_it_under_each_tier(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_demo("take")
    alignment = model.align("take.wav", SENTENCE)
    figure = alignment.plot(posteriorgram=True, model=model, start=1, end=2, tiers=["voicing"])
    panel = figure.axes[-1]
    assert {"voiced", "voiceless"} <= {label.get_text() for label in panel.get_yticklabels()}
    assert panel.get_xlim() == (1, 2)
    alignment.save("take.TextGrid")
    run("plot", "take.wav", "take.TextGrid", "--posteriorgram", "--model", "bundled", "--end", 1)
    assert (tmp_path / "take.png").stat().st_size
