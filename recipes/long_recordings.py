"""An hour with one transcript and several voices: accuracy, time and memory.

    python recipes/long_recordings.py TIMIT_SAMPLE [--model MODEL]

The sample's sentences are joined end to end, again and again, each at a random gain within 20 dB.
Needs a Unix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import hand_labels
import numpy as np
import soundfile
from monos import print_table

import tiers
from tiers.scoring import phone_start_errors

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("timit", type=Path)
parser.add_argument("--model", default="bundled")
options = parser.parse_args()
sentences = hand_labels.read_sentences(options.timit)
model, random = tiers.load(options.model), np.random.default_rng(0)


def within_20_ms(errors: list[np.ndarray]) -> str:
    return f"{100 * np.mean(np.concatenate(errors) <= 0.02):.1f}"


def joined(minutes: int, folder: Path) -> list[str]:
    spoken, start = [], 0.0
    with soundfile.SoundFile(folder / "long.wav", "w", 16000, 1, "FLOAT") as sound:
        while start < 60 * minutes:
            sentence = sentences[len(spoken) % len(sentences)]
            sound.write(sentence.audio.samples * 10 ** -random.random())
            spoken.append((start, sentence))
            start += sentence.audio.duration
    (folder / "long.txt").write_text(" ".join(sentence.text for _, sentence in spoken))
    command = [sys.executable, "-m", "tiers", "align", folder / "long.wav", "-o", folder / "out"]
    command += ["--model", options.model]
    *_, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    phones, errors = tiers.read_annotation(folder / "out/long.TextGrid")["phones"], []
    for start, sentence in spoken:
        first, stop = phones.starts.searchsorted([start, start + sentence.audio.duration])
        own = phones[first:stop]
        moved = tiers.Tier.from_columns("phones", own.starts - start, own.ends - start, own.labels)
        errors.append(phone_start_errors(sentence.labels, moved))
    cost = f"{usage.ru_utime + usage.ru_stime:.1f}", str(usage.ru_maxrss // 1024)
    # Each sentence's words backwards: as long, and as plausible, as another recording's.
    (folder / "long.txt").write_text(" ".join(" ".join(s.text.split()[::-1]) for _, s in spoken))
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    refusal = f"{usage.ru_utime + usage.ru_stime:.1f}" if status else "not refused"
    return [f"{minutes} minutes", within_20_ms(errors), *cost, refusal]


alone = [phone_start_errors(s.labels, model.align(s.audio, s.text)["phones"]) for s in sentences]
rows = [["Sentences one by one", within_20_ms(alone), "", "", ""]]
for minutes in (6, 60):
    with tempfile.TemporaryDirectory() as name:
        rows.append(joined(minutes, Path(name)))
header = ["recording", "phone starts within 20 ms, %", "processor time, s", "peak memory, MB"]
print_table("One recording, one transcript", [*header, "refusing a wrong one, s"], rows)
