import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile
from commands import run
from sounds import RATE, synthesis

import tiers


def vowel_list(kind, pitches=3, seed=0):
    random = np.random.default_rng(seed)
    return synthesis.vowel_list(synthesis.Voice.random(kind, random), pitches, random)


def save(path, vowels):
    vowels.labels.save(path.with_suffix(".TextGrid"))
    soundfile.write(path, vowels.samples, RATE)


@pytest.mark.parametrize("kind", ["men", "women", "children"])
@pytest.mark.parametrize(("channel", "least"), [(np.asarray, 0.93), (synthesis.telephone, 0.8)])
def test_synthetic_vowels_need_no_setting(kind, channel, least):
    right = []
    for samples, labels, truth in (vowel_list(kind, seed=seed) for seed in range(3)):
        rows = tiers.measure(labels, channel(samples), sample_rate=RATE)
        right += list(synthesis.are_right([(row.f1, row.f2) for row in rows], truth))
    assert np.mean(right) >= least


def test_a_vowel_that_is_not_as_expected_is_measured_as_it_is_and_flagged():
    samples, labels, truth = vowel_list("women", 6)
    labels["phones"].labels[2] = "UW1"  # It is an /i/.
    rows = tiers.measure(labels, samples, sample_rate=RATE)
    assert (rows[2].f2, rows[2].formant_doubt) == (pytest.approx(truth[2, 1], rel=0.05), "outlier")
    assert sum(bool(row.formant_doubt) for row in rows) < 6


def test_the_ceiling_in_the_table_gives_the_same_values_again():
    samples, labels, _ = vowel_list("children", 1)
    row = tiers.measure(labels, samples, sample_rate=RATE)[4]
    plain = tiers.measure(labels, samples, sample_rate=RATE, formant_ceiling=row.formant_ceiling)
    assert (plain[4].f1, plain[4].f2_80, plain[4].b3) == (row.f1, row.f2_80, row.b3)
    assert {each.formant_ceiling for each in plain} == {row.formant_ceiling}


def test_normalisation_and_tracks_use_all_of_a_speakers_files(tmp_path):
    for name, kind, pitches in [("ann/1", "women", 1), ("ann/2", "women", 3), ("bo/1", "men", 2)]:
        save(tmp_path / "corpus" / f"{name}.wav", vowel_list(kind, pitches))
    table, tracks = tmp_path / "table.csv", tmp_path / "tracks.csv"
    measure = "measure", tmp_path / "corpus", "--textgrids", tmp_path / "corpus"
    run(*measure, "-o", table, "--tracks", tracks)
    assert "both tables" in run(*measure, "-o", table, "--tracks", table, status=1).stderr
    table, tracks = pd.read_csv(table), pd.read_csv(tracks)
    for _, own in table.groupby("speaker"):
        for name in ("f1", "f2"):
            scores = (own[name] - own[name].mean()) / own[name].std()
            assert list(own[f"{name}_lobanov"]) == pytest.approx(list(scores), abs=0.002)
        semitones = 12 * np.log2(own.f0 / own.f0.median())
        assert list(own.f0_semitones) == pytest.approx(list(semitones), abs=0.02)
    assert len(tracks) == 9 * len(table)
    both = tracks[tracks.percent == 80].merge(table, on=["audio", "speaker", "start"])
    assert list(both.f2_x) == list(both.f2_80) and list(both.f0_x) == list(both.f0_80)
    assert list(both.time) == pytest.approx(list(both.start + 0.16))


def test_memory_does_not_grow_with_the_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr("tiers.measurement.speakers._SAMPLE", 50)
    vowels, peaks = vowel_list("men", 2), []
    for size in (1, 4, 40):
        for number in range(size):
            save(tmp_path / f"{size}" / f"{number}.wav", vowels)
        tracemalloc.start()
        folder = tmp_path / f"{size}"
        tiers.measure_corpus(folder, tmp_path / f"{size}.tsv", textgrids=folder, jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 500_000  # The candidates of 36 more files take 2.5 MB.
