import numpy as np
import pytest
from commands import SENTENCE, copy_demo
from sounds import RATE, synthesis, tier

import tiers
from tiers import Annotation, Tier
from tiers.io.tables import read_table


def labels(start, end):
    return Annotation([Tier.from_edges("phones", [start, end, end + 0.15], ["P", "AA1"])], 1)


@pytest.mark.parametrize("vot", [-0.12, -0.05, 0.005, 0.009, 0.02, 0.06, 0.1])
def test_synthetic_stops_whose_edges_are_20_ms_off(vot):
    random, errors = np.random.default_rng(1), []
    for shifts in [(-0.02, -0.02), (-0.02, 0.02), (0.02, -0.02), (0.02, 0.02)] * 3:
        sound, burst, onset = synthesis.stop(vot, random)
        rough = labels(*np.add(shifts, (burst - 0.07, onset)))
        row = tiers.measure(rough, sound, sample_rate=RATE)[0]
        errors.append(np.array([row.burst_time, row.vot], float) - (burst, vot))
    assert (np.median(np.abs(errors), axis=0) < 0.0035).all()
    assert np.mean(np.abs(errors) <= 0.005) > 0.9


def test_what_is_not_there_is_empty():
    random = np.random.default_rng(0)
    voice = synthesis.Voice("men")
    steady = synthesis.vowel(voice, voice.formants("AA1"), 120, 0.6, random)
    hiss = 0.01 * random.normal(size=RATE)
    for sound in (np.zeros(RATE), hiss, steady):
        row = tiers.measure(labels(0.2, 0.3), sound, sample_rate=RATE)[0]
        assert (row.burst_time, row.vot) == (None, None)
    hiss[:4000] *= 0.01
    whispered = tiers.measure(labels(0.18, 0.3), hiss, sample_rate=RATE)[0]
    assert whispered.burst_time == pytest.approx(0.25, abs=0.002) and whispered.vot is None


@pytest.mark.parametrize(
    ("release", "voiced", "vot", "source"),
    [
        ("285", "375", 0.06, "signal"),
        ("290.0137", "375", 0.07, "tiers"),
        ("285", "380.0421", 0.08, "tiers"),
        ("290.0137", "380.0421", 0.09, "tiers"),
    ],
)
def test_boundaries_that_were_dragged_are_followed(release, voiced, vot, source):
    sound, _, _ = synthesis.stop(0.06, np.random.default_rng(0))
    annotation = labels(0.23, 0.36)
    annotation.tiers += [
        tier("manner", f"0 silence 230 closure {release} release 360 vowel 510"),
        tier("voicing", f"0 voiceless {voiced} voiced 510"),
    ]
    row = tiers.measure(annotation, sound, sample_rate=RATE)[0]
    assert (row.vot, row.timing_source) == (pytest.approx(vot, abs=0.003), source)


@pytest.mark.parametrize("start", [None, 0.0123456789])
def test_the_aligners_boundaries_are_never_taken_for_a_persons(tmp_path, start):
    copy_demo(tmp_path / "take")
    audio = tiers.load_audio(tmp_path / "take.wav")
    turns = Tier.from_edges("Ann", [start or 0, audio.duration], [SENTENCE])
    transcript = Annotation([turns], audio.duration) if start else SENTENCE
    tiers.load().align(audio, transcript).save(tmp_path / "take.TextGrid")
    stops = [row for row in tiers.measure(tmp_path / "take.TextGrid", audio) if row.closure]
    assert len(stops) > 3 and {row.timing_source for row in stops} == {"signal"}


def test_hand_measured_stops(corpora):
    """The weights were fitted to these among others: this guards them, and proves nothing new."""
    model, folder, errors = tiers.load(), corpora / "voice-onset", []
    for _, hand in read_table(folder / "all.tsv", ["audio"])[::2]:
        rows = tiers.measure(model.align(folder / hand["audio"], hand["text"]))
        vot = next(row.vot for row in rows if row.word_number == 4) or np.nan
        errors.append(abs(vot - float(hand["voice_onset"]) + float(hand["burst"])))
    assert np.mean(np.array(errors) <= 0.005) > 0.7 and np.mean(np.array(errors) <= 0.01) > 0.85


def test_two_stops_do_not_share_a_burst():
    sound, burst, onset = synthesis.stop(0.05, np.random.default_rng(0))
    phones = Tier.from_edges("phones", [0.2, burst - 0.01, onset, 0.5], ["K", "T", "AA1"])
    first, second, _ = tiers.measure(Annotation([phones], 0.5), sound, sample_rate=RATE)
    assert first.burst_time is None and second.vot == pytest.approx(0.05, abs=0.003)
