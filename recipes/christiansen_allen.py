"""Christiansen and Allen's experiments, printed beside the paper's figures.

    python recipes/christiansen_allen.py CORPORA [--figures DIR]
    python recipes/christiansen_allen.py --pair CITATION SPOKEN [--phone-set NAME]

CORPORA holds child-directed/, whose coarticulated version is synthetic. A pair of your own is two
files with the same utterances line for line, spaces between phones and ;eword after each word.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

import tiers
from tiers.segmentation import (
    RandomSegmenter,
    RecurrentSegmenter,
    SegmentationScores,
    Segmenter,
    Utterances,
    UtteranceSegmenter,
    chi_squared,
    figures,
)
from tiers.segmentation.connected_speech import coarticulate
from tiers.segmentation.variation import flip_features, share_of_words_changed, spread_features

TEST_SHARE = 0.1
FLIPS = (0.01, 0.05, 0.1)
NETS = ("coarticulation", "citation")
MEASURES = ("accuracy", "completeness")
# The paper's text gives no figures for the two smaller probabilities.
PAPER = {
    ("coarticulation", "clean"): (25.27, 37.05),
    ("citation", "clean"): (24.33, 40.24),
    ("coarticulation", "flips 0.1"): (23.99, 34.48),
    ("citation", "flips 0.1"): (23.25, 37.72),
}
PAPER_CHANGED = {"flips 0.01": 6, "flips 0.05": 26, "flips 0.1": 41}
# Pairs of conditions to compare, with the paper's chi-squared for each measure.
COMPARISONS = [
    (("coarticulation", "clean"), ("citation", "clean"), (0.42, 2.46)),
    (("coarticulation", "flips 0.1"), ("coarticulation", "clean"), (0.73, 1.62)),
    (("citation", "flips 0.1"), ("citation", "clean"), (0.60, 1.54)),
    (("coarticulation", "flips 0.1"), ("citation", "flips 0.1"), None),
    *(((net, "spreading in test"), (net, "clean"), None) for net in NETS),
    *(((net, "spreading throughout"), (net, "clean"), None) for net in NETS),
    *(((net, "no stress"), (net, "clean"), None) for net in NETS),
]

parser = argparse.ArgumentParser(description=__doc__)
source = parser.add_mutually_exclusive_group(required=True)
source.add_argument("corpora", type=Path, nargs="?")
source.add_argument("--pair", type=Path, nargs=2, metavar=("CITATION", "SPOKEN"))
parser.add_argument("--phone-set")
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--figures", type=Path, default=Path(), metavar="DIR")
options = parser.parse_args()
if options.seeds < 2:
    parser.error("--seeds must be at least 2")

options.figures.mkdir(parents=True, exist_ok=True)
spoken = None
if options.pair:
    citation, spoken = (tiers.read_utterances(p, phone_set=options.phone_set) for p in options.pair)
    if len(citation) != len(spoken) or not (citation.is_segmented and spoken.is_segmented):
        parser.error("the pair needs as many lines in each file, and ;eword after each word")
else:
    brent = options.corpora / "child-directed/br-phono-modified.txt"
    citation = tiers.read_utterances(brent, stress=f"{brent}.stress2")

results: dict[tuple[str, str], list[SegmentationScores]] = defaultdict(list)
changed: dict[tuple[str, str], list[float]] = defaultdict(list)


def trained(corpus: Utterances, held_out: np.ndarray, seed: int) -> RecurrentSegmenter:
    return RecurrentSegmenter(seed=seed).fit(corpus[~held_out])


# A seed sets the split, the initial weights and the noise, alike for both networks.
for seed in range(options.seeds):
    held_out = np.random.default_rng(seed).permutation(len(citation)) < TEST_SHARE * len(citation)
    versions = spoken or coarticulate(citation, seed=seed), citation
    for net, corpus in zip(NETS, versions, strict=True):
        network, test = trained(corpus, held_out, seed), corpus[held_out]
        spread = spread_features(corpus)
        unstressed = replace(corpus, stressed=np.zeros_like(corpus.stressed))
        true_rate = float(test.starts[~test.initial].mean())
        conditions: dict[str, tuple[Segmenter, Utterances]] = {
            "clean": (network, test),
            **{f"flips {p}": (network, flip_features(test, p, seed=seed)) for p in FLIPS},
            "spreading in test": (network, spread[held_out]),
            "spreading throughout": (trained(spread, held_out, seed), spread[held_out]),
            "no stress": (trained(unstressed, held_out, seed), unstressed[held_out]),
            "random baseline": (RandomSegmenter(probability=true_rate, seed=seed), test),
            "utterance baseline": (UtteranceSegmenter(), test),
        }
        for condition, (segmenter, heard) in conditions.items():
            results[net, condition].append(tiers.score_words(heard, segmenter.segment(heard)))
            changed[net, condition].append(share_of_words_changed(heard))
        if seed == 0 and net == "coarticulation":
            figures.boundary_unit(network, test).savefig(options.figures / "srn-figure-2.png")


def values(key: tuple[str, str], measure: str, unit: str = "tokens") -> np.ndarray:
    return np.array([getattr(getattr(scores, unit), measure) for scores in results[key]])


def table(*header: str) -> None:
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def beside(ours: str, papers: object) -> str:
    return ours if papers is None else f"{ours} ({papers})"


print(f"Mean ± standard deviation over {options.seeds} paired seeds; the paper's in brackets.")
table("corpus", "condition", "words with changed features", *MEASURES)
for key in results:
    cells = (
        beside(f"{values(key, m).mean():.1f} ± {values(key, m).std(ddof=1):.1f}", papers)
        for m, papers in zip(MEASURES, PAPER.get(key, (None, None)), strict=True)
    )
    row(*key, beside(f"{np.mean(changed[key]):.0f}", PAPER_CHANGED.get(key[1])), *cells)

table("corpus", "condition", "token P / R / F", "type P / R / F", "boundary P / R / F")
for key in results:
    if key[1] == "clean" or key[1].endswith("baseline"):
        means = (
            [values(key, m, u).mean() for m in ("precision", "recall", "f")]
            for u in SegmentationScores._fields
        )
        row(*key, *(" / ".join(f"{mean:.1f}" for mean in three) for three in means))

table(
    "this", "minus this", "measure", "difference, 95% interval", "median χ²", "seeds with p < .05"
)
for one, other, published in COMPARISONS:
    for measure, papers in zip(MEASURES, published or (None, None), strict=True):
        paired = stats.ttest_rel(values(one, measure), values(other, measure))
        low, high = paired.confidence_interval()
        pairs = zip(results[one], results[other], strict=True)
        statistics, p = np.transpose(
            [chi_squared(a.tokens, b.tokens, measure=measure) for a, b in pairs]
        )
        difference = f"{(low + high) / 2:+.1f} ± {(high - low) / 2:.1f}"
        median = beside(f"{np.median(statistics):.2f}", papers)
        row(", ".join(one), ", ".join(other), measure, difference, median, np.sum(p < 0.05))

clean = {net: {m: values((net, "clean"), m) for m in MEASURES} for net in NETS}
figures.bars({"": clean}, "").savefig(options.figures / "srn-figure-3.png")
levels = {"0": "clean"} | {str(p): f"flips {p}" for p in FLIPS}
noisy = {
    measure: {net: {p: values((net, c), measure) for p, c in levels.items()} for net in NETS}
    for measure in MEASURES
}
label = "probability that a peripheral feature flips"
figures.bars(noisy, label).savefig(options.figures / "srn-figure-4.png")
