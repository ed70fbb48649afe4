"""`tiers.measure` beside Praat itself: do F0 and formants agree, and how long do they take?

    python benchmarks/measurement.py TIMIT_FOLDER [FAVE_EXTRACT]

The folder holds recordings with .phn files. Both programs read the same WAV files and give F0 and
three formants at three points in every vowel, with the same settings. Times are processor time,
the best of three, without either program's start-up.

With the path of new-fave's `fave-extract`, installed apart as it is under the GPL, both commands
also measure the same TextGrids from start to finish, on one core.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import soundfile
from commands import spawn
from threadpoolctl import threadpool_limits

import tiers
from tiers.corpus import read_corpus
from tiers.io.audio import load_audio
from tiers.measurement import measure
from tiers.measurement.formants import formants_at
from tiers.measurement.pitch import track_pitch

ANALYSE = """
sound = Read from file: "{path}"
pitch = To Pitch: 0.01, 75, 600
selectObject: sound
formant = To Formant (burg): 0.01, 5, {ceiling}, 0.025, 50
times# = {{{times}}}
for i to size(times#)
    selectObject: pitch
    f0 = Get value at time: times#[i], "Hertz", "linear"
    selectObject: formant
    f1 = Get value at time: 1, times#[i], "hertz", "linear"
    f2 = Get value at time: 2, times#[i], "hertz", "linear"
    f3 = Get value at time: 3, times#[i], "hertz", "linear"
    appendInfoLine: f0, " ", f1, " ", f2, " ", f3
endfor
removeObject: sound, pitch, formant
"""
CEILING = 5500
POINTS = {"_20": 0.2, "": 0.5, "_80": 0.8}


def praat(script: str, folder: str) -> str:
    path = Path(folder, "measure.praat")
    path.write_text(script)
    command = ["praat", "--run", "--no-pref-files", str(path)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(3):
        before = used()
        work()
        times.append(used() - before)
    return min(times)


def whole_tracks(path: Path) -> None:
    audio = load_audio(path, rate=16_000)
    formants_at(audio, track_pitch(audio).times)


def print_agreement(ours: np.ndarray, theirs: np.ndarray) -> None:
    print(
        "| measure | points | median difference (Hz) | within 5% of Praat |\n| --- "
        + "| --- " * 3
        + "|"
    )
    for number, (mine, other) in enumerate(zip(ours.T, theirs.T, strict=True)):
        both = ~np.isnan(mine + other)
        differences = np.abs(mine - other)[both]
        close = np.mean(differences < 0.05 * other[both])
        print(f"| F{number} | {both.sum()} | {np.median(differences):.2f} | {close:.1%} |")
    same = np.mean(np.isnan(ours[:, 0]) == np.isnan(theirs[:, 0]))
    print(f"\nBoth agree on whether there is an F0 at {same:.1%} of the points.\n")


def tables(takes: dict[Path, tiers.Annotation]) -> None:
    for path, labels in takes.items():
        measure(labels, path, formant_ceiling=CEILING)


def beside_new_fave(corpus: str, folder: Path, fave_extract: str) -> None:
    """Each speaker's sentences make one recording, as new-fave takes a file for a speaker."""
    model, recordings, once = tiers.load(), read_corpus(corpus), folder / "1"
    for speaker in {each.speaker for each in recordings}:
        own = [each for each in recordings if each.speaker == speaker]
        samples = np.concatenate([each.load(rate=16_000).samples for each in own])
        text = " ".join(str(each.transcript()) for each in own)
        aligned = model.align(samples, text, sample_rate=16_000)
        aligned.tiers = [aligned["words"], aligned["phones"]]
        aligned.save(once / f"{speaker}.TextGrid")
        soundfile.write(once / f"{speaker}.wav", samples, 16_000)
    os.environ |= dict.fromkeys(["LOKY_MAX_CPU_COUNT", "POLARS_MAX_THREADS"], "1")
    print("| command | copies of the corpus | processor seconds | peak MB |\n" + "| --- " * 4 + "|")

    def report(name: str, copies: int, *arguments: object) -> None:
        _, processor, megabytes, note = spawn(list(map(str, arguments)))
        print(f"| `{name}`{note} | {copies} | {processor:.2f} | {megabytes:.0f} |", flush=True)

    for copies in (1, 10, 40):
        many = folder / f"copies-{copies}"
        many.mkdir()
        for number, path in product(range(copies), once.iterdir()):
            os.link(path, many / f"{number}-{path.name}")
        outputs = "-o", folder / "table.csv", "--tracks", folder / "tracks.csv"
        command = "-m", "tiers", "measure", many, "--textgrids", many, "-j", 1, *outputs
        report("tiers measure --tracks", copies, *command)
    launch = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
    outputs = "--which", "points", "--which", "tracks", "--destination", folder / "fave"
    report("fave-extract corpus", 1, "-c", launch, fave_extract, "corpus", once, *outputs)


def main(corpus: str, folder: str) -> None:
    takes, script, values, duration = {}, "", [], 0.0
    for number, recording in enumerate(read_corpus(corpus)):
        path, audio = Path(folder, f"{number}.wav"), recording.load()
        soundfile.write(path, audio.samples, audio.rate)
        takes[path] = recording.read_labels(recording.audio.with_suffix(".phn"))
        duration += audio.duration
        vowels = [
            row
            for row in measure(takes[path], path, formant_ceiling=CEILING)
            if row.formant_ceiling
        ]
        times = [row.start + point * row.duration for row in vowels for point in POINTS.values()]
        values += [[getattr(row, f"f{n}{at}") for n in range(4)] for row in vowels for at in POINTS]
        listed = ", ".join(map(str, times))
        script += ANALYSE.format(path=path, ceiling=CEILING, times=listed)
    printed = praat(script, folder).replace("--undefined--", "nan")
    print_agreement(np.array(values, float), np.loadtxt(printed.splitlines()))

    start_up = seconds(lambda: praat("x = 1", folder))
    no_queries = script.replace("size(times#)", "0")
    print(
        f"| work on {duration:.0f} s of speech | Praat (s) | tiers (s) | ratio |\n"
        + "| --- " * 4
        + "|"
    )
    for name, their_script, work in (
        ("the table, with one ceiling", script, lambda: tables(takes)),
        ("F0 and formants every 10 ms", no_queries, lambda: list(map(whole_tracks, takes))),
    ):
        theirs = seconds(lambda text=their_script: praat(text, folder)) - start_up  # type: ignore[misc]
        ours = seconds(work)
        print(f"| {name} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f} |")
    print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(sys.argv[1], scratch)
        if len(sys.argv) > 2:
            beside_new_fave(sys.argv[1], Path(scratch), sys.argv[2])
