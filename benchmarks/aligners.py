"""Speed beside PocketSphinx and, given a model for it, the Montreal Forced Aligner.

    python benchmarks/aligners.py WAV_CORPUS MONOSYLLABLES [--model MODEL]
        [--speaker-model FILE] [--mfa-model ZIP] [--minutes N]

WAV_CORPUS is LibriSpeech as 16 kHz WAV and .lab files in speakers' folders; `--make-from MANIFEST`
writes it. `--model` is the one to time, and `--speaker-model` one trained on the monosyllables.
recipes/boundaries.py trains MFA's.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import tiers
from tiers.phonetics.lexicon import cmudict

sys.path.append(str(Path(__file__).parents[1] / "recipes"))
import peers

# What a PocketSphinx user would run: it loads the model, aligns, and writes the phones.
SPHINX_COMMAND = """
import sys, wave, pathlib, pocketsphinx
decoder = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.wav")):
    pcm = wave.open(str(path)).readframes(-1)
    try:
        decoder.set_align_text(path.with_suffix(".lab").read_text().lower())
        for phones in (False, True):
            if phones:
                decoder.set_alignment()
            decoder.start_utt()
            decoder.process_raw(pcm, full_utt=True)
            decoder.end_utt()
    except RuntimeError:
        continue
    lines = [f"{p.start} {p.duration} {p.name}\\n" for p in decoder.get_alignment().phones()]
    path.with_suffix(".out").write_text("".join(lines))
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", type=Path)
parser.add_argument("monosyllables", type=Path)
parser.add_argument("--make-from", type=Path)
parser.add_argument("--model", default="bundled", help="a file, `bundled` or `large`")
parser.add_argument("--speaker-model", type=Path)
parser.add_argument("--minutes", type=float, default=20, help="of speech to align")
parser.add_argument("--mfa-model", type=Path)
options = parser.parse_args()
if options.make_from:
    peers.write_mfa_corpus(tiers.read_corpus(options.make_from), options.corpus)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def processor_seconds(work: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def align(*arguments: object) -> None:
    python("-m", "tiers", "align", *arguments, "--model", options.model)


def report(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {work} | {ours:.3g} | {peer} | {theirs:.3g} | {theirs / ours:.1f} |", flush=True)


def recognition(model: tiers.Model, name: str, words: list[str], takes: list[tiers.Audio]) -> None:
    sphinx, vocabulary = peers.Sphinx(), model.vocabulary(words)
    sphinx.listen_for(words)
    model.recognize(takes[0], vocabulary)
    ours = seconds(lambda: [model.recognize(take, vocabulary) for take in takes], 3)
    theirs = seconds(lambda: [sphinx.recognize(take.samples) for take in takes])
    work = f"Recognize {len(takes)} recordings among {len(words):,} words, {name}"
    report(work, ours, "PocketSphinx", theirs)


print("| work | tiers, s | peer | peer, s | times as fast |\n| --- | ---: | --- | ---: | ---: |")
model, sphinx = tiers.load(options.model), peers.Sphinx()
# PocketSphinx refuses a transcript with a word that it lacks.
recordings, sounds, texts = [], [], []
for recording in tiers.read_corpus(options.corpus)[::7]:
    text = str(recording.transcript())
    if all(map(sphinx.decoder.lookup_word, text.lower().split())):
        recordings.append(recording)
        sounds.append(recording.load(rate=16000))
        texts.append(text)
    if sum(sound.duration for sound in sounds) > 60 * options.minutes:
        break
pairs = list(zip(sounds, texts, strict=True))

with threadpool_limits(1):
    model.align(*pairs[0])
    ours = seconds(lambda: [model.align(sound, text) for sound, text in pairs], 3)
    theirs = seconds(lambda: [sphinx.align(sound.samples, text) for sound, text in pairs])
    report(
        f"Align {options.minutes:g} minutes, models loaded, one core", ours, "PocketSphinx", theirs
    )

    tested = tiers.read_corpus(options.monosyllables / "test.tsv")
    takes = [recording.load(rate=16000) for recording in tested]
    listed = [str(recording.transcript()) for recording in tested]
    others = [word for word in cmudict() if word.isalpha() and word not in listed][::12]
    large = [*listed, *others][:10_000]
    systems = {f"{options.model} model": model}
    if options.speaker_model:
        systems["the speaker's model"] = tiers.load(options.speaker_model).with_lexicon(cmudict())
    for name, system in systems.items():
        recognition(system, name, listed, takes)
        recognition(system, name, large, takes[::6])

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    peers.write_mfa_corpus(recordings, few := folder / "few")
    one = next(few.rglob("*.wav"))
    align(one, "-o", folder / "warm")
    ours = processor_seconds(lambda: align(few, "-o", folder / "a"))
    theirs = processor_seconds(lambda: python("-c", SPHINX_COMMAND, few))
    report(
        f"Align {options.minutes:g} minutes, whole command, processor time",
        ours,
        "PocketSphinx",
        theirs,
    )

    if options.mfa_model:
        peers.write_mfa_dictionary(words := folder / "words.dict")
        root, given = folder / "mfa", (words, options.mfa_model)
        files = one, one.with_suffix(".lab"), *given, folder / "one.TextGrid"
        ours = seconds(lambda: align(one, "-o", folder / "b"), 5)
        theirs = seconds(lambda: peers.mfa("align_one", *files, root=root), 3)
        report("Align one sentence, whole command", ours, "MFA", theirs)

        ours = seconds(lambda: align(options.corpus, "-o", folder / "c", "--jobs", 2))
        command = "align", options.corpus, *given, folder / "d", "-j", 2
        theirs = seconds(lambda: peers.mfa(*command, root=root))
        report("Align the corpus, whole command, two cores", ours, "MFA", theirs)
