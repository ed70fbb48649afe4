"""Seeded damage to a sample of every kind of input gives a result or one of our errors."""

import random
import re
import tracemalloc
import warnings
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from test_other_tools import SAVED

from tiers import Annotation, Interval, Tier, TiersError, load_audio, read_corpus, score
from tiers.corpus import speaker_tiers
from tiers.formats import EXTENSIONS, read_annotations

ROUNDS = 100
MEMORY = 50e6
NUMBERS = [b"1e308", b"-1e308", b"nan", b"-1", b"0", b"9" * 400, b"9999999", b"", b"null", b"[]"]
PIECES = [b'"', b"'", b"\n", b"\t", b",", b":", b"<", b"&#0;", b"\\", b"-->", b"\r", b"\xc2\xb2"]
LABELS = Annotation(
    [
        Tier.from_edges("words", [0, 0.25, 1], ["", "she"]),
        Tier.from_edges("phones", [0, 0.25, 0.5, 1], ["", "SH", "IY1"]),
        Tier("Ann", [Interval(0, 1, "she said")], speaker="Ann"),
    ],
    1,
)
CORPUS = {
    "wav.scp": "r sph2pipe -f wav -c 1 a.wav |\ns a.wav\n",
    "segments": "u r 0 0.5 0\nv s 0.5 -1\n",
    "text": "u one\nv two\n",
    "utt2spk": "u ann\nv bo\n",
    "all.csv": "audio,start,end,channel,speaker,text\na.wav,0,0.5,1,ann,one\na.wav,0:01,,,bo,to\n",
}


def damaged(content, seed):
    draw = random.Random(seed)
    for _ in range(draw.randint(1, 3)):
        start = draw.randint(0, len(content))
        stop = start + draw.choice([0, 1, 5, 40, 10**6])
        numbers = list(re.finditer(rb"[\d.]+", content))
        new = draw.choice([*PIECES, draw.randbytes(2), content[start // 2 : start]])
        if numbers and draw.random() < 0.5:
            (start, stop), new = draw.choice(numbers).span(), draw.choice(NUMBERS)
        elif draw.random() < 0.1:
            new = new[:40] * 300
        content = content[:start] + new + content[stop:]
    return content


def fuzz(path, use, rounds=None):
    content = path.read_bytes()
    use()
    tracemalloc.start()
    try:
        for seed in range(rounds or ROUNDS):
            path.write_bytes(damaged(content, seed))
            with suppress(TiersError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                use()
        assert tracemalloc.get_traced_memory()[1] < MEMORY
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", [*EXTENSIONS, *SAVED])
def test_labels_and_transcripts(tmp_path, kind):
    if kind in SAVED:
        (path := tmp_path / kind).write_text(SAVED[kind], encoding="utf-8")
    else:
        LABELS.save(path := tmp_path / f"a{EXTENSIONS[kind]}", format=kind)

    def use():
        for annotation in read_annotations(path).values():
            speaker_tiers(annotation)
            for name in ("b.TextGrid", "b.vtt", "b.eaf"):
                annotation.save(tmp_path / name)
            score(annotation, annotation)

    fuzz(path, use)


@pytest.mark.parametrize("name", CORPUS)
def test_manifests_and_kaldi_folders(tmp_path, name):
    soundfile.write(tmp_path / "a.wav", np.zeros(8000), 8000)
    for each, text in CORPUS.items():
        (tmp_path / each).write_text(text)

    def use():
        for recording in read_corpus(tmp_path / name if name == "all.csv" else tmp_path):
            with suppress(TiersError):
                recording.transcript()
                recording.load()

    fuzz(tmp_path / name, use)


@pytest.mark.parametrize("format", ["WAV", "NIST", "FLAC", "MP3"])
def test_audio_headers(tmp_path, monkeypatch, format):
    monkeypatch.setenv("PATH", "")  # What we do not read is ffmpeg's, which is slow to start.
    soundfile.write(path := tmp_path / "a", np.ones((40, 2)) / 2, 8000, format=format)
    fuzz(path, lambda: load_audio(path, rate=16000))
