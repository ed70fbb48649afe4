"""A small corpus made from the demo sentence, and ways to run commands on it."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from click.testing import CliRunner

from tiers.batch.demonstration import RECORDING, TRANSCRIPT
from tiers.cli import cli

ROOT = Path(__file__).resolve().parents[1]
SENTENCE = TRANSCRIPT.read_text().strip()


def make_corpus(folder, size=2, text=SENTENCE):
    """`ann/0.wav`, `bo/1.wav`, ...: the same sentence, each in its own faint noise."""
    samples, rate = soundfile.read(RECORDING)
    for index in range(size):
        path = Path(folder, ["ann", "bo"][index % 2], f"{index}.wav")
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(index).normal(0, 3e-4, len(samples))
        soundfile.write(path, samples + noise, rate)
        path.with_suffix(".txt").write_text(text, encoding="utf-8")
    return Path(folder)


def copy_demo(name):
    soundfile.write(f"{name}.wav", *soundfile.read(RECORDING))
    shutil.copy(TRANSCRIPT, f"{name}.txt")


def run(*arguments, status=0):
    """Run `tiers` in this process."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def start(*arguments, **options):
    """Start `tiers` as a process of its own."""
    command = [sys.executable, "-m", "tiers", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def visible_files(folder):
    """The content of each file in a folder, by its name there."""
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return {
        path.as_posix(): (Path(folder) / path).read_bytes()
        for path in paths
        if not any(part.startswith(".") for part in path.parts)
    }
