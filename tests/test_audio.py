import shutil
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile
from needs import need
from praat import run_praat

from tiers import limits, load_audio
from tiers.errors import AudioError, LimitError


def tone(rate, seconds=1.0, frequency=440):
    return 0.5 * np.sin(2 * np.pi * frequency * np.arange(round(rate * seconds)) / rate)


@pytest.mark.parametrize(
    ("format", "subtype", "rate", "error"),
    [
        ("WAV", "PCM_16", 8000, 1e-3),
        ("WAV", "PCM_24", 44100, 1e-3),
        ("WAV", "PCM_32", 96000, 1e-3),
        ("WAV", "FLOAT", 22050, 1e-3),
        ("FLAC", "PCM_16", 16000, 1e-3),
        ("AIFF", "PCM_16", 11025, 1e-3),
        ("NIST", "PCM_16", 16000, 1e-3),
        ("NIST", "ULAW", 8000, 0.03),
        ("MP3", "MPEG_LAYER_III", 44100, 0.03),
        ("OGG", "VORBIS", 32000, 0.03),
        ("OGG", "OPUS", 48000, 0.05),
    ],
)
def test_every_format_gives_the_same_tone_whatever_its_extension(
    tmp_path, format, subtype, rate, error
):
    soundfile.write(tmp_path / "a.wav", tone(rate), rate, subtype, format=format)
    audio = load_audio(tmp_path / "a.wav", rate=16000)
    assert (audio.duration, audio.rate, audio.samples.dtype) == (1, 16000, np.float32)
    assert np.abs(audio.samples - tone(16000))[800:-800].max() < error


@pytest.mark.parametrize("name", ["a.mp3", "a.flac"])
def test_block_edges_leave_no_trace(tmp_path, name):
    soundfile.write(tmp_path / name, tone(44100, 14), 44100)
    whole, _ = soundfile.read(tmp_path / name, dtype="float32")
    np.testing.assert_allclose(load_audio(tmp_path / name).samples, whole, atol=1e-6)


def test_other_projects_recordings_are_read_as_praat_reads_them(corpora):
    paths = [p for p in (corpora / "formats").rglob("*") if p.suffix in (".wav", ".sph", ".mp3")]
    assert len(paths) == 7
    script = """Read from file: "{}"
        Convert to mono
        duration = Get total duration
        level = Get root-mean-square: 0, 0
        value = Get value at sample number: 1, 5001
        writeInfo: duration, " ", level, " ", value"""
    for path in paths:
        duration, level, value = map(float, run_praat(script.format(path)).split())
        audio = load_audio(path)
        lossy = path.suffix == ".mp3"  # Decoders trim different amounts of padding.
        assert audio.duration == pytest.approx(duration, abs=0.06 if lossy else 1e-9)
        assert np.sqrt(np.mean(audio.samples**2)) == pytest.approx(
            level, rel=0.03 if lossy else 1e-4
        )
        assert lossy or audio.samples[5000] == pytest.approx(value, abs=1e-7)


def test_channels_are_mixed_or_chosen(tmp_path):
    left, right = tone(8000), tone(8000, frequency=300)
    soundfile.write(tmp_path / "a.wav", np.c_[left, right], 8000, "FLOAT")
    np.testing.assert_allclose(
        load_audio(tmp_path / "a.wav").samples, (left + right) / 2, atol=1e-6
    )
    np.testing.assert_allclose(load_audio(tmp_path / "a.wav", channel=2).samples, right, atol=1e-6)
    with pytest.raises(AudioError, match="no channel 0; choose from 1 to 2"):
        load_audio(tmp_path / "a.wav", channel=0)
    with pytest.raises(AudioError, match="cancel"):
        load_audio(np.c_[left, -left], sample_rate=8000)


def test_arrays_of_integers_and_either_orientation():
    expected = tone(8000)
    for array in (np.int16(expected * 2**15), np.stack([expected] * 2), np.c_[expected, expected]):
        np.testing.assert_allclose(load_audio(array, sample_rate=8000).samples, expected, atol=1e-4)
    with pytest.raises(AudioError, match="sample_rate"):
        load_audio(expected)
    with pytest.raises(AudioError, match="NaN"):
        load_audio(np.full(800, np.nan), sample_rate=8000)


def test_bad_files_are_named_with_their_cause(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "my take.m4a").write_bytes(b"\0\0\0 ftypM4A " + bytes(500))
    soundfile.write(tmp_path / "header.wav", np.empty(0), 8000)
    causes = {
        "empty.wav": "is empty",
        "my take.m4a": "damaged|install ffmpeg",
        "header.wav": "no samples",
        "missing.wav": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(AudioError, match=f"{name}.*({cause})"):
            load_audio(tmp_path / name)


@pytest.mark.parametrize(
    "format", ["wav", "aiff", "flac", "ogg", "mp3", "nist", "au", "w64", "rf64"]
)
def test_a_file_that_was_cut_short_is_refused(tmp_path, format):
    path = tmp_path / f"a.{format}"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, 64000), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match="cut short"):
        load_audio(path)


def test_an_mp3_with_no_length_header_is_read_to_its_end(tmp_path):
    path = tmp_path / "a.mp3"
    noise_then_silence = np.pad(np.random.default_rng(0).uniform(-0.5, 0.5, 44100), (0, 5 * 44100))
    soundfile.write(path, noise_then_silence, 44100)
    content = path.read_bytes()
    path.write_bytes(content[content.index(b"\xff\xfb", 100) :])
    assert soundfile.info(path).duration < 5
    assert load_audio(path).duration == pytest.approx(6, abs=0.1)


def test_a_wav_that_was_written_to_a_pipe_is_whole(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, tone(8000), 8000)
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert load_audio(path).duration == 1


def test_too_long_a_recording_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORDING_SECONDS", 2)
    soundfile.write(tmp_path / "a.wav", tone(8000, 3), 8000)
    with pytest.raises(LimitError, match="3 seconds is past the limit of 2"):
        load_audio(tmp_path / "a.wav")


def test_memory_is_that_of_the_result(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.ones((48000 * 120, 2), np.int16), 48000)
    tracemalloc.start()
    audio = load_audio(tmp_path / "a.wav", rate=16000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < audio.samples.nbytes + 10e6  # The file's own samples would take 46 MB.


def through_ffmpeg(folder, name, *options):
    need(shutil.which("ffmpeg"), "no ffmpeg")
    soundfile.write(folder / "in.wav", np.c_[tone(44100, 4), tone(44100, 4, 300)], 44100)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", folder / "in.wav", *options, folder / name], check=True
    )
    return folder / name


@pytest.mark.parametrize("name", ["-a: b.m4a", "a.mov", "a.webm"])
def test_phone_recordings_are_read_through_ffmpeg_with_no_shift(tmp_path, name):
    audio = load_audio(through_ffmpeg(tmp_path, name), rate=16000, channel=2)
    assert audio.duration == pytest.approx(4, abs=0.03)
    assert np.std((audio.samples[:60000] - tone(16000, 4, 300)[:60000])[800:]) < 0.05


@pytest.mark.parametrize("name", ["a.m4a", "a.mkv"])
def test_a_phone_recording_that_was_cut_short_is_refused(tmp_path, name):
    path = through_ffmpeg(tmp_path, name, "-c:a", "aac", "-movflags", "faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match="cut short"):
        load_audio(path)


def test_a_playlist_is_not_followed_and_a_missing_ffmpeg_is_explained(tmp_path, monkeypatch):
    path = through_ffmpeg(tmp_path, "a.m4a")
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.m4a\n")
    with pytest.raises(AudioError, match="not a recording"):
        load_audio(tmp_path / "list.m4a")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(AudioError, match="install ffmpeg"):
        load_audio(path)
