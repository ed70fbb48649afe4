"""Time and peak memory of every command and API call, on small and large inputs.

    python benchmarks/commands.py CORPUS [--model MODEL] [--recordings N] [--scaling COPIES]

CORPUS is transcribed English, such as LibriSpeech. The small input is the demo sentence; the large
ones are the first N recordings, and 60 of them joined into one. `--scaling` instead aligns so many
copies of the whole folder on one core and on two, and compares the results. Needs a Unix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import tiers
from tiers.batch.demonstration import RECORDING
from tiers.io.tables import write_table
from tiers.phonetics.lexicon import cmudict

# In order: later commands read what earlier ones wrote.
COMMANDS = [
    "--help",
    "demo",
    "check small.flac",
    "check large.tsv",
    "align small.flac -o small",
    "align large.tsv -o large --jobs 1",
    "align large.tsv -o large-2 --jobs 2",
    "align large.tsv -o large",
    "align long.wav -o long",
    "decode small.flac -o decoded",
    "decode large.tsv -o decoded",
    "recognize word.wav --vocabulary words-100.txt",
    "recognize word.wav --vocabulary words-10000.txt",
    "measure small.flac",
    "measure large.tsv --textgrids large",
    "score small/small.TextGrid small/small.TextGrid",
    "score large large-2",
    "plot small.flac small/small.TextGrid",
    "plot long.wav long/long.TextGrid",
    "convert small/small.TextGrid -o small.eaf",
    "convert large -o tables --to csv",
    "adapt few.tsv -o adapted.tiers",
    "train few.tsv -o paper.tiers --preset paper",
    "train small.flac -o trained.tiers",
    "segment phones-100.txt",
    "segment phones-2000.txt",
]
WITH_MODEL = ("check", "align", "decode", "recognize", "measure", "adapt")

CALLS = [
    "tiers.load_audio(audio, rate=8000)",
    "model.align(audio, text)",
    "model.decode(audio)",
    "tiers.measure(annotation, audio)",
    "tiers.score(annotation, annotation)",
    "tiers.read_annotation(grid)",
    "annotation.save('saved.TextGrid')",
    "annotation.to_frame()",
    "annotation.plot(audio)",
]
SINGLE_CALLS = [
    "tiers.load(name)",
    "model.save('saved.tiers')",
    "model.recognize('word.wav', vocabulary)",
    "tiers.read_corpus('large.tsv')",
]


# A process counts the memory of the one that started it, so a small one does the starting.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status)
"""


def spawn(arguments):
    """Wall seconds, processor seconds of all processes, the largest one's peak MB, and a note."""
    command = [sys.executable, "-c", LAUNCHER, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    wall, processor, peak, status = map(float, result.stdout.split())
    remarks = [
        line for line in result.stderr.splitlines() if not line.startswith((" ", "Check by"))
    ]
    note = f" ({remarks[-1]})" if status else ""
    return wall, processor, peak / (2**20 if sys.platform == "darwin" else 2**10), note


def report(title, arguments):
    wall, processor, megabytes, note = spawn(arguments)
    print(f"| `{title}`{note} | {wall:.2f} | {processor:.2f} | {megabytes:.0f} |", flush=True)
    return wall


def run_commands(commands, model):
    def arguments(command):
        words = command.split()
        return ["-m", "tiers", *words, *(["--model", model] if words[0] in WITH_MODEL else [])]

    print(
        "| command | seconds | processor seconds | peak MB a process |\n| --- | --- | --- | --- |"
    )
    report("python -c 'import numpy'", ["-c", "import numpy"])
    return [report(f"tiers {each}", arguments(each)) for each in commands]


def prepare(corpus, count):
    """Write the inputs into the current folder."""
    recordings = tiers.read_corpus(corpus)[:count]
    rows = [(each.audio, each.speaker, each.transcript()) for each in recordings]
    write_table("large.tsv", ["audio", "speaker", "text"], rows)
    write_table("few.tsv", ["audio", "speaker", "text"], rows[:3])
    Path("small.flac").write_bytes(RECORDING.read_bytes())
    Path("small.txt").write_bytes(RECORDING.with_suffix(".txt").read_bytes())
    durations = [each.load().duration for each in recordings]
    joined = np.concatenate([each.load(rate=16000).samples for each in recordings[:60]])
    soundfile.write("long.wav", joined, 16000)
    Path("long.txt").write_text(" ".join(text for *_, text in rows[:60]))
    soundfile.write("word.wav", tiers.load_audio(RECORDING).samples[44000:58000], 16000)
    lexicon = cmudict()
    for size in (100, 10000):
        Path(f"words-{size}.txt").write_text(
            "\n".join([w for w in lexicon if w.isalpha()][::11][:size])
        )
    said = [word for *_, text in rows for word in text.split() if word in lexicon]
    phones = [" ".join(lexicon.pronunciations(word)[0]) for word in said * 10]
    for size in (100, 2000):
        lines = (" ".join(phones[4 * line : 4 * line + 4]) for line in range(size))
        Path(f"phones-{size}.txt").write_text("\n".join(lines))
    print(
        f"small: 5 s; large: {len(rows)} recordings, {sum(durations) / 60:.0f} min; "
        f"few: 3 recordings; long: one of {len(joined) / 16000 / 60:.1f} min\n"
    )


def run_calls(name):
    def milliseconds(call, names):
        started = time.process_time()
        eval(call, names)
        return f"{1000 * (time.process_time() - started):.1f}"

    def inputs(stem, audio):
        grid = f"{stem}/{stem}.TextGrid"
        text = Path(f"{stem}.txt").read_text()
        annotation = tiers.read_annotation(grid)
        return common | {"audio": audio, "grid": grid, "text": text, "annotation": annotation}

    model = tiers.load(name)
    vocabulary = model.vocabulary("words-10000.txt")
    common = {"tiers": tiers, "name": name, "model": model, "vocabulary": vocabulary}
    small, long = inputs("small", "small.flac"), inputs("long", "long.wav")
    print("\n| call, after a first one | small, processor ms | long, processor ms |")
    print("| --- | --- | --- |")
    for call in CALLS + SINGLE_CALLS:
        eval(call, small)
        times = milliseconds(call, small), milliseconds(call, long) if call in CALLS else ""
        print(f"| `{call}` | {times[0]} | {times[1]} |", flush=True)


def run_scaling(corpus, copies, model):
    Path("corpus").mkdir()
    for copy in range(copies):
        Path("corpus", str(copy)).symlink_to(corpus)
    one, two = run_commands([f"align corpus -o {jobs} --jobs {jobs}" for jobs in (1, 2)], model)
    grids = [path.relative_to("1") for path in Path("1").rglob("*.TextGrid")]
    same = sum(("1" / each).read_bytes() == ("2" / each).read_bytes() for each in grids)
    print(f"\nTwo cores are {one / two:.2f}x one; {same} of {len(grids)} TextGrids are identical.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=lambda name: Path(name).resolve())
    parser.add_argument("--recordings", type=int, default=200)
    parser.add_argument("--scaling", type=int, metavar="COPIES")
    parser.add_argument("--model", default="bundled", help="a file, `bundled` or `large`")
    arguments = parser.parse_args()
    model = os.path.abspath(arguments.model) if os.path.isfile(arguments.model) else arguments.model
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        spawn(["-m", "tiers", "demo", "-o", "warm"])
        if arguments.scaling:
            run_scaling(arguments.corpus, arguments.scaling, model)
        else:
            prepare(arguments.corpus, arguments.recordings)
            run_commands(COMMANDS, model)
            run_calls(model)


if __name__ == "__main__":
    main()
