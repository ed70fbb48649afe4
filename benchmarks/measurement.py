"""`tiers.measure` beside Praat itself: do F0 and formants agree, and how long do they take?

    python benchmarks/measurement.py TIMIT_FOLDER

The folder holds recordings with .phn files. Both programs read the same WAV files and give F0 and
three formants at three points in every vowel, with the same settings. Times are processor time,
the best of three, without either program's start-up. The last table compares the bursts and
voice onsets that we find from phones alone with the folder's own labels.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from tiers.annotation import Annotation
from tiers.corpus import read_corpus
from tiers.io.audio import load_audio
from tiers.measurement import measure
from tiers.measurement.formants import formants_at
from tiers.measurement.pitch import track_pitch
from tiers.phonetics.phone_sets import fold_timit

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


def print_landmarks(takes: dict[Path, Annotation]) -> None:
    errors = []
    for path, labels in takes.items():
        phones_only = Annotation([fold_timit(labels["phones"])], labels.duration)
        for hand, found in zip(measure(labels, path), measure(phones_only, path), strict=True):
            if (
                hand.phone in ("P", "T", "K")
                and hand.burst_time
                and (hand.next or "-")[0] in "AEIOU"
            ):
                burst, vot = np.array([found.burst_time, found.vot], float)
                errors.append([burst - hand.burst_time, vot - (hand.end - hand.burst_time)])
    print("| /p t k/ before a vowel | stops | within 5 ms | within 10 ms |\n" + "| --- " * 4 + "|")
    for name, error in zip(("burst", "VOT"), np.abs(errors).T, strict=True):
        shares = " | ".join(f"{np.mean(error <= limit):.0%}" for limit in (0.005, 0.010))
        print(f"| {name} | {len(error)} | {shares} |")


def main(corpus: str, folder: str) -> None:
    takes, script, values, duration = {}, "", [], 0.0
    for number, recording in enumerate(read_corpus(corpus)):
        path, audio = Path(folder, f"{number}.wav"), recording.load()
        soundfile.write(path, audio.samples, audio.rate)
        takes[path] = recording.read_labels(recording.audio.with_suffix(".phn"))
        duration += audio.duration
        vowels = [row for row in measure(takes[path], path) if row.formant_ceiling]
        times = [row.start + point * row.duration for row in vowels for point in POINTS.values()]
        values += [[getattr(row, f"f{n}{at}") for n in range(4)] for row in vowels for at in POINTS]
        listed = ", ".join(map(str, times))
        script += ANALYSE.format(path=path, ceiling=vowels[0].formant_ceiling, times=listed)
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
        ("the table", script, lambda: [measure(labels, path) for path, labels in takes.items()]),
        ("F0 and formants every 10 ms", no_queries, lambda: list(map(whole_tracks, takes))),
    ):
        theirs = seconds(lambda text=their_script: praat(text, folder)) - start_up  # type: ignore[misc]
        ours = seconds(work)
        print(f"| {name} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f} |")
    print()
    print_landmarks(takes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(sys.argv[1], scratch)
