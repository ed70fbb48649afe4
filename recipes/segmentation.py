"""Score the segmenters on the Brent corpus, and the default one under variation and elsewhere.

    python recipes/segmentation.py CORPORA [--seeds N]

CORPORA holds child-directed/ and librispeech/all.tsv. Every run learns from the whole of its
corpus, without the boundaries.
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import tiers
from tiers.phonetics.phone_sets import CUSTOM
from tiers.segmentation import METHODS, Utterances, parse_utterances
from tiers.segmentation.connected_speech import coarticulate
from tiers.segmentation.variation import flip_features, spread_features

TUNING_LINES = 2000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path)
parser.add_argument("--seeds", type=int, default=3, help="for the first table")
options = parser.parse_args()
warnings.simplefilter("ignore", tiers.TiersWarning)  # Guessed pronunciations are expected.


def scores(corpus: Utterances, found: Utterances) -> list[float]:
    tokens, types, boundaries = tiers.score_words(corpus, found)
    return [tokens.precision, tokens.recall, tokens.f, types.f, boundaries.f]


def row(name: str, numbers: list[float], *more: str) -> None:
    print("|", " | ".join([name, *(f"{number:.1f}" for number in numbers), *more]), "|", flush=True)


brent = tiers.read_utterances(options.corpora / "child-directed/br-phono.txt")
columns = "token P | token R | token F | type F | boundary F"
print(f"| method | {columns} | token F, first {TUNING_LINES:,} | token F, rest | token F by seed |")
print("| --- " * 9 + "|")
for method in METHODS:
    runs = []
    for seed in range(options.seeds):
        found = tiers.segment(brent, method=method, seed=seed)
        parts = slice(TUNING_LINES), slice(TUNING_LINES, None)
        runs.append(scores(brent, found) + [scores(brent[p], found[p])[2] for p in parts])
    row(method, np.mean(runs, axis=0).tolist(), ", ".join(f"{run[2]:.1f}" for run in runs))

read_aloud = [
    str(r.transcript()) for r in tiers.read_corpus(options.corpora / "librispeech/all.tsv")
]
conditions = {
    "coarticulated": coarticulate(brent),
    **{f"features flipped, {p}": flip_features(brent, p) for p in (0.01, 0.05, 0.1)},
    "features spread": spread_features(brent),
    "symbols with no features": replace(brent, phone_set=CUSTOM),
    **{f"last {count:,} lines alone": brent[-count:] for count in (100, 1000)},
    "spelling through CMUdict": tiers.read_utterances(
        options.corpora / "child-directed/br-text.txt", format="text"
    ),
    "LibriSpeech through CMUdict": parse_utterances(read_aloud, format="text"),
}
print(f"\n| corpus | {columns} | token F of srn |\n" + "| --- " * 7 + "|")
for name, corpus in conditions.items():
    network = scores(corpus, tiers.segment(corpus, method="srn"))[2]
    row(name, [*scores(corpus, tiers.segment(corpus)), network])
