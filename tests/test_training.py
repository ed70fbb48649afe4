"""Parts of training that need no corpus."""

import numpy as np
import pytest
import soundfile

import tiers
from tiers import Annotation, Interval, Tier
from tiers.acoustic.network import Network
from tiers.batch.demonstration import RECORDING, TRANSCRIPT
from tiers.paper.training import train_paper
from tiers.training import Settings
from tiers.training.whitening import Whitening

QUICK = Settings(frames=4000, hidden=(16,))


def interview(folder, second_turn):
    """The sentence three times over; the second interval is given."""
    samples, rate = soundfile.read(RECORDING)
    soundfile.write(folder / "interview.wav", np.tile(samples, 3), rate)
    length, text = len(samples) / rate, TRANSCRIPT.read_text().strip()
    seconds, label = second_turn
    turns = [
        Interval(0, length, text),
        Interval(length, length + seconds, label),
        Interval(2 * length, 3 * length, text),
    ]
    Annotation([Tier("Ann", turns)], 3 * length).save(folder / "interview.TextGrid")
    return folder


@pytest.mark.parametrize("turn", [(1.0, "..."), (0.05, "far too many words for this " * 5)])
def test_one_unusable_interval_costs_a_recording_nothing_else(tmp_path, turn):
    failures = []
    options = {"settings": QUICK, "jobs": 1, "on_failure": lambda *each: failures.append(each)}
    trained = tiers.train(interview(tmp_path, turn), **options)
    assert trained.tier_names == tiers.load().tier_names
    assert failures == []


@pytest.mark.parametrize("paper", [False, True])
def test_ctrl_c_stops_the_training_of_a_network(monkeypatch, paper):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network._multilayer_perceptron.gen_batches", interrupted)
    model, recordings = tiers.load(), tiers.read_corpus(RECORDING)
    with pytest.raises(KeyboardInterrupt):
        if paper:
            train_paper(recordings, model.lexicon, jobs=1, mlps=True)
        else:
            tiers.adapt(model, recordings, settings=QUICK, jobs=1)


def test_a_whitening_folded_into_a_network_gives_the_same_outputs():
    random = np.random.default_rng(0)
    inputs = (random.normal(size=(500, 12)).cumsum(1) + 3).astype(np.float32)
    whitening = Whitening.fit(inputs, 5)
    whitened = whitening.applied(inputs)
    assert np.allclose(np.corrcoef(whitened.T), np.eye(5), atol=1e-3)
    weights = [random.normal(size=shape).astype(np.float32) for shape in [(5, 7), (7, 3)]]
    network = Network(np.array([[0, 1]]), weights, [w[0] for w in weights])
    folded = whitening.folded_into(network)
    assert np.allclose(folded.outputs(inputs), network.outputs(whitened), atol=1e-3)


@pytest.mark.parametrize("bias", [-6.0, 0.0])  # few of the units are active, or half of them
def test_a_network_gives_what_plain_products_give(bias):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(50, 20)).astype(np.float32)
    first, second = (random.normal(size=shape).astype(np.float32) for shape in [(20, 37), (37, 9)])
    network = Network(np.array([[0, 1]]), [first, second], [np.full(37, bias, "f4"), second[0]])
    expected = np.maximum(inputs @ first + bias, 0) @ second + second[0]
    assert np.allclose(network.outputs(inputs), expected, atol=1e-4)
