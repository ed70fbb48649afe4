"""Speed beside PocketSphinx and, given a model for it, the Montreal Forced Aligner.

    python benchmarks/aligners.py WAV_CORPUS MONOSYLLABLES [--speaker-model FILE]
        [--mfa-model ZIP] [--minutes N]

WAV_CORPUS is LibriSpeech as 16 kHz WAV and .lab files in speakers' folders; `--make-from MANIFEST`
writes it. Both shipped models are timed; `--speaker-model` is one trained on the monosyllables.
recipes/boundaries.py trains MFA's.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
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


def compare(work: str, peer: str, theirs: float, ours: dict[str, float]) -> None:
    for name, own in ours.items():
        cells = work, peer, f"{theirs:.3g}", name, f"{own:.3g}", f"{theirs / own:.1f}"
        print("|", " | ".join(cells), "|", flush=True)


def aligning(model: tiers.Model) -> float:
    model.align(*pairs[0])
    return seconds(lambda: [model.align(sound, text) for sound, text in pairs], 3)


def recognizing(model: tiers.Model, words: list[str], takes: list[tiers.Audio]) -> float:
    vocabulary = model.vocabulary(words)
    model.recognize(takes[0], vocabulary)
    return seconds(lambda: [model.recognize(take, vocabulary) for take in takes], 3)


def sphinx_recognizing(words: list[str], takes: list[tiers.Audio]) -> float:
    sphinx = peers.Sphinx()
    sphinx.listen_for(words)
    return seconds(lambda: [sphinx.recognize(take.samples) for take in takes])


def commands(timer: Callable[..., float], source: Path, *more: object) -> dict[str, float]:
    """Each run has a new output folder, or it would find its work done."""

    def align(name: str) -> None:
        output = tempfile.mkdtemp(dir=folder)
        python("-m", "tiers", "align", source, "-o", output, "--model", name, *more)

    return {name: timer(partial(align, name)) for name in models}


print("| work | peer | peer, s | our model | tiers, s | times as fast |")
print("| --- | --- | ---: | --- | ---: | ---: |")
models, sphinx = {name: tiers.load(name) for name in ("bundled", "large")}, peers.Sphinx()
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
    theirs = seconds(lambda: [sphinx.align(sound.samples, text) for sound, text in pairs])
    ours = {name: aligning(model) for name, model in models.items()}
    work = f"Align {options.minutes:g} minutes, models loaded, one core"
    compare(work, "PocketSphinx", theirs, ours)

    tested = tiers.read_corpus(options.monosyllables / "test.tsv")
    takes = [recording.load(rate=16000) for recording in tested]
    listed = [str(recording.transcript()) for recording in tested]
    others = [word for word in cmudict() if word.isalpha() and word not in listed][::12]
    systems = dict(models)
    if options.speaker_model:
        systems["the speaker's"] = tiers.load(options.speaker_model).with_lexicon(cmudict())
    for words, some in ((listed, takes), ([*listed, *others][:10_000], takes[::6])):
        theirs = sphinx_recognizing(words, some)
        ours = {name: recognizing(model, words, some) for name, model in systems.items()}
        work = f"Recognize {len(some)} recordings among {len(words):,} words"
        compare(work, "PocketSphinx", theirs, ours)

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    peers.write_mfa_corpus(recordings, few := folder / "few")
    one = next(few.rglob("*.wav"))
    commands(seconds, one)
    theirs = processor_seconds(lambda: python("-c", SPHINX_COMMAND, few))
    work = f"Align {options.minutes:g} minutes, whole command, processor time"
    compare(work, "PocketSphinx", theirs, commands(processor_seconds, few))

    if options.mfa_model:
        peers.write_mfa_dictionary(dictionary := folder / "words.dict")
        root, given = folder / "mfa", (dictionary, options.mfa_model)
        files = one, one.with_suffix(".lab"), *given, folder / "one.TextGrid"
        theirs = seconds(lambda: peers.mfa("align_one", *files, root=root), 3)
        ours = commands(partial(seconds, repeats=5), one)
        compare("Align one sentence, whole command", "MFA", theirs, ours)

        command = "align", options.corpus, *given, folder / "aligned", "-j", 2
        theirs = seconds(lambda: peers.mfa(*command, root=root))
        ours = commands(seconds, options.corpus, "--jobs", 2)
        compare("Align the corpus, whole command, two cores", "MFA", theirs, ours)
