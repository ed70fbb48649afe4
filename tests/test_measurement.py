from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from praat import run_praat
from scipy.signal import lfilter, resample_poly
from sounds import RATE, tier

import tiers
from tiers.annotation import Annotation
from tiers.errors import FormatError
from tiers.io.audio import load_audio
from tiers.measurement import COLUMNS, measure
from tiers.measurement.context import Speech
from tiers.measurement.formants import formants_at
from tiers.measurement.pitch import track_pitch

SILENCE = load_audio(np.zeros(RATE), sample_rate=RATE)
DEMO = Path(tiers.__file__).parent / "data" / "demo.flac"
IN_PRAAT = """
form Tracks
    sentence path
endform
sound = Read from file: path$
pitch = To Pitch: 0.01, 75, 600
selectObject: sound
formant = To Formant (burg): 0.01, 5, 5000, 0.025, 50
end = Get end time
for frame from 5 to end * 100 - 5
    time = (frame + 0.5) / 100
    selectObject: pitch
    f0 = Get value at time: time, "Hertz", "linear"
    appendInfo: time, " ", f0
    selectObject: formant
    for number to 3
        value = Get value at time: number, time, "hertz", "linear"
        appendInfo: " ", value
    endfor
    appendInfoLine: ""
endfor
"""


def vowel(seconds, f0=125):
    """A synthetic vowel with formants at 600, 1400, 2500, 3500 and 4500 Hz."""
    sound = lfilter([1], [1, -0.97], np.arange(int(seconds * RATE)) % (RATE // f0) == 0)
    for hertz in (600, 1400, 2500, 3500, 4500):
        sound = lfilter([1], [1, -2 * 0.98 * np.cos(2 * np.pi * hertz / RATE), 0.98**2], sound)
    sound -= sound.mean()
    return 0.5 * sound / np.abs(sound).max()


def test_f0_and_formants_agree_with_praat_on_real_speech(tmp_path):
    audio = load_audio(DEMO, rate=RATE)
    soundfile.write(tmp_path / "take.wav", audio.samples, RATE)
    printed = run_praat(IN_PRAAT, tmp_path / "take.wav").replace("--undefined--", "nan")
    times, *theirs = np.loadtxt(printed.splitlines()).T
    ours = [track_pitch(audio).at(times), *formants_at(audio, times, ceiling=5000).T]
    assert np.mean(np.isnan(ours[0]) == np.isnan(theirs[0])) > 0.95
    voiced = ~np.isnan(ours[0] + theirs[0])
    assert voiced.sum() > 150
    for mine, other in zip(ours, theirs, strict=True):
        errors = np.abs(mine / other - 1)[voiced]
        assert np.nanmedian(errors) < 0.01 and np.mean(errors < 0.05) > 0.9


@pytest.mark.parametrize("rate", [8000, 16_000, 48_000])
def test_a_synthetic_vowel_at_any_rate(rate):
    labels = Annotation([tier("phones", "0 a 300")], 0.3)
    (row,) = measure(labels, resample_poly(vowel(0.3), rate, RATE), sample_rate=rate)
    assert (row.f0, row.f0_20) == pytest.approx((125, 125), abs=0.5)
    assert (row.f1, row.f2, row.f3_80) == pytest.approx((600, 1400, 2500), rel=0.05)
    assert row.voiced_share > 0.8


def test_context():
    words = tier("words", "0 _ 100 A 200 cat 500 _ 600 [cough] 700")
    phones = tier("phones", "0 _ 100 AH0 200 K 300 AE1 400 T 500 sil 600 spn 700")
    phones.confidences = np.arange(7) / 10
    rows = measure(Annotation([words, phones], 1), SILENCE, speaker="ann")
    assert [row[:8] for row in rows] == [
        ("ann", "A", "AH0", "ə", 0, None, "K", "only"),
        ("ann", "cat", "K", "k", None, "AH0", "AE1", "initial"),
        ("ann", "cat", "AE1", "æ", 1, "K", "T", "medial"),
        ("ann", "cat", "T", "t", None, "AE1", None, "final"),
        ("ann", "[cough]", "spn", None, None, None, None, "only"),
    ]
    assert (rows[1].duration, rows[1].confidence, rows[2].f0, rows[2].f1) == (0.1, 0.2, None, None)
    assert tuple(rows.to_frame().columns) == COLUMNS


@pytest.mark.parametrize(
    ("voicing", "vot", "share"),
    [
        ("0 voiced 120 voiceless 215 voiced 400", 0.045, 0.2),  # voicing that dies in the closure
        ("0 silence 130 voiced 400", -0.04, 0.7),  # prevoicing
        ("0 silence 120 voiced 160 voiceless 180 voiced 400", -0.05, 0.6),  # that fades
        ("0 voiced 150 voiced 400", -0.065, 1),  # unbroken, so counted from the closure
        ("0 voiced 100 voiceless 400", None, 0),
    ],
)
def test_voice_onset_time_by_the_tiers(voicing, vot, share):
    manner = tier("manner", "0 vowel 105 closure 170 release 210 vowel 400")
    phones = tier("phones", "0 AA1 100 B 200 AA1 400")
    row = measure(
        Annotation([phones, manner, tier("voicing", voicing)], 1), SILENCE, timing="tiers"
    )[1]
    assert (row.closure, row.burst, row.burst_time) == (0.065, 0.04, 0.17)
    assert (row.vot, row.voiced_share, row.timing_source) == (vot, share, "tiers")


def test_unreleased_stops_and_affricates():
    phones = tier("phones", "0 AE1 100 K 150 T 250 CH 400 S 500")
    manner = tier("manner", "0 vowel 100 closure 220 release 255 closure 300 fricative 500")
    rows = measure(
        Annotation([phones, manner, tier("voicing", "0 voiced 100")], 1), SILENCE, timing="tiers"
    )
    timings = [(row.closure, row.burst, row.vot) for row in rows[1:4]]
    assert timings == [(0.05, None, None), (0.07, 0.035, None), (0.045, 0.1, None)]


def test_a_stop_is_timed_from_the_signal_where_there_are_only_phones():
    noise = np.random.default_rng(0).normal(size=RATE)
    parts = vowel(0.2), 1e-4 * noise[:1280], 0.02 * np.diff(noise[:801]), vowel(0.2)
    labels = Annotation([tier("phones", "0 AA1 200 T 340 AA1 530")], 0.53)
    row = measure(labels, np.concatenate(parts), sample_rate=RATE)[1]
    assert (row.burst_time, row.vot) == pytest.approx((0.28, 0.05), abs=0.004)
    assert row.timing_source == "signal"


def test_each_speaker_has_their_own_words():
    labels = [
        tier("Ann - phones", "0 _ 300 i 600"),
        tier("Ann - words", "0 _ 300 E 600"),
        tier("Bob - phones", "0 ɑ 300 _ 600"),
        tier("Cy - phones", "0 _ 600"),
    ]
    sound = np.concatenate([vowel(0.3, 100), vowel(0.3, 200)])
    rows = measure(Annotation(labels, 0.6), sound, sample_rate=RATE)
    found = [(row.speaker, row.word, round(row.f0)) for row in rows]
    assert found == [("Bob", None, 100), ("Ann", "E", 200)]


def test_labels_that_cannot_be_measured():
    with pytest.raises(FormatError, match="no tier named 'phones'"):
        measure(Annotation([tier("words", "0 a 100")], 1), SILENCE)
    with pytest.raises(FormatError, match="another recording"):
        measure(Annotation([tier("phones", "0 a 5000")], 5), SILENCE)


def test_ipa_phones_take_their_stress_from_syllables():
    labels = [tier("phones", "0 ə 100 b 200 aʊ 300"), tier("syllables", "0 ə 100 ˈbaʊ 300")]
    assert [row.stress for row in measure(Annotation(labels, 1), SILENCE)] == [0, None, 1]


def test_a_bang_does_not_silence_a_quiet_voice():
    sound = 0.01 * vowel(2)
    sound[8000:8040] = 1
    pitch = track_pitch(load_audio(sound, sample_rate=RATE))
    assert pitch.hertz[60:-5] == pytest.approx(125, abs=1)


QUALITIES_IN_PRAAT = """
form Qualities
    sentence path
    real start
    real finish
endform
sound = Read from file: path$
whole = Extract part: start, finish, "rectangular", 1, "no"
Subtract mean
intensity = Get intensity (dB)
selectObject: sound
quarter = (finish - start) / 4
Extract part: start + quarter, finish - quarter, "Hanning", 1, "no"
To Spectrum: "yes"
Formula: "if x < 300 then 0 else self fi"
centre = Get centre of gravity: 2
spread = Get standard deviation: 2
skewness = Get skewness: 2
kurtosis = Get kurtosis: 2
selectObject: sound
middle = (start + finish) / 2
Extract part: middle - 0.1, middle + 0.1, "rectangular", 1, "yes"
part = selected()
To PowerCepstrogram: 60, 0.002, 5000, 50
To PowerCepstrum (slice): middle
cpp = Get peak prominence: 75, 600, "parabolic", 0.001, 0.05, "Straight", "Least squares"
selectObject: part
To Formant (burg): 0.002, 5, 5000, 0.025, 50
b1 = Get bandwidth at time: 1, middle, "hertz", "linear"
b2 = Get bandwidth at time: 2, middle, "hertz", "linear"
writeInfo: intensity, " ", centre, " ", spread, " ", skewness, " ", kurtosis, " ", cpp
appendInfo: " ", b1, " ", b2
"""


def test_the_other_measures_agree_with_praat_on_real_speech(tmp_path):
    path = tmp_path / "take.wav"
    soundfile.write(path, load_audio(DEMO, rate=RATE).samples, RATE, "FLOAT")
    edges = np.arange(0.3, 3.9, 0.12)
    ours = {}
    for label in ("S", "AA1"):
        phones = tiers.Tier.from_edges("phones", edges, [label] * (len(edges) - 1))
        labels = Annotation([phones], 4)
        ours[label] = measure(labels, path, formant_ceiling=5000, phone_set="arpabet").to_frame()
    printed = [run_praat(QUALITIES_IN_PRAAT, path, *span) for span in pairwise(edges)]
    intensity, centre, spread, skewness, kurtosis, cpp, b1, b2 = np.loadtxt(printed).T
    fricatives, vowels = ours["S"], ours["AA1"]
    assert np.median(abs(fricatives.intensity - intensity)) < 0.05
    assert list(fricatives.centre_of_gravity) == pytest.approx(centre, rel=0.05)
    assert list(fricatives.spectral_sd) == pytest.approx(spread, rel=0.08)
    assert np.median(abs(fricatives.skewness / skewness - 1)) < 0.02
    assert np.median(abs(fricatives["kurtosis"] / kurtosis - 1)) < 0.03
    assert np.median(abs(vowels.cpp - cpp)) < 1 and np.corrcoef(vowels.cpp, cpp)[0, 1] > 0.93
    assert np.median(abs(vowels.b1 / b1 - 1)) < 0.1 and np.median(abs(vowels.b2 / b2 - 1)) < 0.1


def test_moments_reach_above_8_khz():
    spectrum = np.exp(2j * np.pi * np.random.default_rng(0).random(44_101))
    spectrum[:12_000] = spectrum[20_000:] = 0  # Flat from 6 to 10 kHz.
    labels = Annotation([tier("phones", "0 s 2000")], 2)
    (row,) = measure(labels, np.fft.irfft(spectrum), sample_rate=44_100)
    assert (row.centre_of_gravity, row.spectral_sd) == pytest.approx((8000, 1155), rel=0.02)
    assert (row.skewness, row.kurtosis) == pytest.approx((0, -1.2), abs=0.1)


@pytest.mark.parametrize("f0", [85, 140, 300])
def test_h1_h2_of_known_harmonics(f0):
    phase = 2 * np.pi * f0 * np.arange(RATE) / RATE
    sound = 0.2 * np.sin(phase) + 0.1 * np.sin(2 * phase) + 0.05 * np.sin(3 * phase)
    (row,) = measure(Annotation([tier("phones", "0 a 1000")], 1), sound, sample_rate=RATE)
    assert row.h1_h2 == pytest.approx(6.02, abs=0.3)


def test_corrected_h1_h2_is_the_sources():
    labels = Annotation([tier("phones", "0 a 300")], 0.3)
    (row,) = measure(labels, vowel(0.3, 200), sample_rate=RATE)
    assert row.h1_h2 < 3.5 and row.h1_h2_corrected == pytest.approx(5.6, abs=1)


def test_nothing_is_measured_in_the_sliver_of_a_deleted_phone():
    phones = tier("phones", "0 AA1 200 T 205 AH0 210 S 215 AA1 400")
    rows = measure(Annotation([phones], 0.4), vowel(0.4), sample_rate=RATE)
    table = rows.to_frame()
    measures = table.loc[:, "voiced_share":"kurtosis"]
    assert measures.notna().any(axis=1).tolist() == [True, False, False, False, True]
    assert table.duration[1:4].tolist() == [0.005] * 3
    assert {point.phone for point in rows.tracks} == {"AA1"}


def test_a_stop_before_a_deleted_vowel_is_before_what_follows_that():
    def after_p(text):
        return Speech(Annotation([tier("phones", text)], 1), None).stops()[0].next_sonorant

    assert after_p("0 P 100 AH0 105 T 200 EY1 300") is None
    assert after_p("0 P 100 AH0 105 L 200 IY1 300") == (0.105, 0.2)


def test_nothing_is_measured_in_a_word_that_was_only_given_room():
    phones = tiers.Tier.from_edges("phones", [0, 0.1, 0.2, 0.3], ["AA1"] * 3, [0, 0.9, 0])
    labels = Annotation([tier("words", "0 heard 200 not 300"), phones], 0.3)
    rows = measure(labels, vowel(0.3), sample_rate=RATE)
    assert [row.f1 is not None for row in rows] == [True, True, False]


def test_words_syllables_and_tempo():
    words = tier("words", "0 a 100 _ 200 extra 800 _ 1200 no 1600")
    phones = tier(
        "phones", "0 AH0 100 _ 200 EH1 300 K 400 S 500 T 600 R 700 AH0 800 _ 1200 N 1400 OW1 1600"
    )
    said = tier("said", "0 ə 100 _ 200 ʔ 230 ɛ 300 _ 400 s 500 _ 1600")
    rows = measure(Annotation([words, phones, said], 2), np.zeros(2 * RATE), sample_rate=RATE)
    table = rows.to_frame().astype(object).fillna("").to_dict("list")
    assert table["said"][:4] == ["ə", "ʔ ɛ", "", "s"]
    assert table["word_number"] == [1, *[2] * 6, 3, 3]
    assert table["utterance_number"] == [*[1] * 7, 2, 2]
    assert table["previous_word"] == ["", *["a"] * 6, "", ""]
    assert table["next_word"] == ["extra", *[""] * 8]
    assert table["syllable_number"] == [1, 1, 1, 2, 2, 2, 2, 1, 1]
    assert table["syllable_count"] == [1, *[2] * 6, 1, 1]
    assert "".join(part[0] for part in table["syllable_position"]) == "nncooonon"
    assert table["speech_rate"] == [round(3 / 0.7, 2)] * 7 + [2.5] * 2
    assert set(table["intensity"]) == set(table["cpp"]) == set(table["vot"]) == {""}


def test_overlap_with_any_other_speaker():
    labels = [
        tier("Ann - phones", "0 a 400 m 600"),
        tier("Bob - phones", "0 _ 100 i 300"),
        tier("Cy - phones", "0 _ 150 u 200 _ 350 s 400"),
    ]
    rows = measure(Annotation(labels, 1), SILENCE)
    assert [row.overlap for row in rows if row.speaker == "Ann"] == [0.625, 0]


def test_overlapping_speakers_are_measured_on_their_own_channels():
    labels = [tier("Ann - phones", "0 a 500"), tier("Bob - phones", "0 a 500")]
    labels[0].channel, labels[1].channel = 2, 1
    sound = np.column_stack([vowel(0.5, 100), vowel(0.5, 160)])
    rows = measure(Annotation(labels, 0.5), sound, sample_rate=RATE)
    assert {row.speaker: round(row.f0) for row in rows} == {"Ann": 160, "Bob": 100}


def test_f0_under_another_voice_that_leaks_into_the_microphone():
    labels = [tier("Ann - phones", "0 a 1000 a 2000"), tier("Bob - phones", "1000 a 2000 a 3000")]
    ann, bob = np.pad(0.5 * vowel(2, 160), (0, RATE)), np.pad(vowel(2, 100), (RATE, 0))
    sound = np.column_stack([bob + 0.3 * ann, ann + 0.3 * bob])
    rows = measure(Annotation(labels, 3), sound, sample_rate=RATE)
    assert {(row.speaker, round(row.f0)) for row in rows} == {("Ann", 160), ("Bob", 100)}
