"""Word recognition on the monosyllables: tiers against linear phones, and the paper's tiers.

    python recipes/words.py MONOSYLLABLES [--words dev.tsv] [--base MODEL] [--no-curve]
        [--first-row]

Every system is trained on train.tsv and picks from the list of the words that it is tested on.
The networks start from nothing, as the other systems do, unless they are given a `--base`.
"""

import argparse
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from monos import print_table
from scipy.stats import binomtest

import tiers
from tiers.model.recognition import SILENCE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", type=Path, help="holds train.tsv, test.tsv and lexicon.txt")
parser.add_argument("--words", default="test.tsv", help="the manifest to report on")
parser.add_argument("--no-curve", action="store_true", help="skip the learning curve")
parser.add_argument("--base", default="none", help="the model whose encoder the networks are on")
parser.add_argument("--first-row", action="store_true", help="only the default tiers' network")
options = parser.parse_args()

training = tiers.read_corpus(options.corpus / "train.tsv")
tested = tiers.read_corpus(options.corpus / options.words)
sounds = [recording.load(rate=16000) for recording in tested]
words = [str(recording.transcript()) for recording in tested]
shuffled = np.random.default_rng(0).permutation(len(training))
sizes = [
    len(training) // share
    for share in ((1,) if options.no_curve or options.first_row else (1, 2, 4))
]


def train(preset: str, size: int) -> tiers.Model:
    some = [training[index] for index in sorted(shuffled[:size])]
    base = options.base if preset in ("default", "linear") else "none"
    lexicon, jobs = options.corpus / "lexicon.txt", None if options.first_row else 1
    return tiers.train(some, preset=preset, base=base, lexicon=lexicon, jobs=jobs)


def right(model: tiers.Model) -> np.ndarray:
    return np.array([model.recognize(sound, words).word for sound in sounds]) == words


def interval(hits: np.ndarray) -> str:
    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return f"{100 * hits.mean():.1f} ({100 * low:.1f} to {100 * high:.1f})"


def paired(hits: np.ndarray, others: np.ndarray) -> str:
    """McNemar's exact test."""
    wins, losses = int((hits & ~others).sum()), int((~hits & others).sum())
    return f"{binomtest(wins, wins + losses).pvalue:.2g}" if wins + losses else "1"


runs = [(preset, size) for size in sizes for preset in ("default", "linear")]
runs += [("gaussian", sizes[0]), ("paper", sizes[0])]
if options.first_row:
    models = {runs[0]: train(*runs[0])}
else:
    models = dict(zip(runs, Parallel(-1)(delayed(train)(*run) for run in runs), strict=True))
hits = {run: right(model) for run, model in models.items()}

best, ours = models["default", sizes[0]], hits["default", sizes[0]]
systems = {"Default tiers, network": ours}
if not options.first_row:
    systems |= {
        "The same, zero lag": right(best.without_lags()),
        "Linear phones, network": hits["linear", sizes[0]],
        "Default tiers, Gaussian mixtures": hits["gaussian", sizes[0]],
        "The paper's tiers and HMMs, joint search": hits["paper", sizes[0]],
    }
rows = [[name, str((~h).sum()), interval(h), paired(ours, h)] for name, h in systems.items()]
header = ["system", "errors", "words correct, % (95% interval)", "p against the first row"]
print_table(f"{len(words)} words", header, rows)

if len(sizes) > 1:
    curve = [(size, hits["default", size], hits["linear", size]) for size in reversed(sizes)]
    rows = [[str(size), interval(a), interval(b), paired(a, b)] for size, a, b in curve]
    print_table("Learning curve", ["training words", "tiers", "linear", "p"], rows)

results = [best.recognize(sound, words) for sound in sounds]
confidences = np.array([result.confidence for result in results])
bins = np.digitize(confidences, [0.5, 0.8, 0.95])
rows = [
    [
        name,
        str((bins == n).sum()),
        f"{confidences[bins == n].mean():.2f}",
        f"{ours[bins == n].mean():.2f}",
    ]
    for n, name in enumerate(["below 0.5", "0.5 to 0.8", "0.8 to 0.95", "0.95 and above"])
    if n in bins
]
print_table("Calibration", ["confidence", "words", "mean confidence", "share right"], rows)

# Each half of the list serves as the vocabulary for the recordings of the other half.
outside = np.array(
    [best.recognize(t, words[1 - n :: 2]).confidence for n in (0, 1) for t in sounds[n::2]]
)
print(
    f"\nConfidence below 0.5: {100 * np.mean(outside < 0.5):.1f}% of words outside the list, ",
    end="",
)
print(f"{100 * np.mean(confidences < 0.5):.1f}% of words in it.")

vocabulary = best.vocabulary(words)
padded = (np.pad(sound.samples, len(SILENCE)) for sound in sounds)
exact = [
    vocabulary.recognize_exactly(vocabulary.decoder.acoustics.listen(p)[:]).word for p in padded
]
differing = sum(result.word != word for result, word in zip(results, exact, strict=True))
print(f"The pruned search and the exact one differ on {differing} of {len(words)} words.")
