"""Find words in recordings with no lexicon, and measure them against TIMIT's word times.

    python recipes/sound_to_words.py CORPORA [--model MODEL]

CORPORA holds timit-sample/. A boundary is right if it is within the tolerance of a word's start or
end, each of which may be claimed once, and a word if both its edges are those of one word. The
start and end of the sentence are not counted as boundaries.
"""

import argparse
from pathlib import Path

import numpy as np

import tiers
from tiers.phonetics.phone_sets import fold_timit
from tiers.segmentation import RandomSegmenter, RecurrentSegmenter, Tally, UtteranceSegmenter
from tiers.segmentation.speech import find_words, score_times

TOLERANCES = (0.02, 0.05)
CHANCE_DRAWS = 10

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path)
parser.add_argument("--model", help="a file, or `large`; by default the bundled model")
options = parser.parse_args()

model = tiers.load(options.model)
recordings = [each.audio for each in tiers.read_corpus(options.corpora / "timit-sample")]
words = [tiers.read_annotation(path.with_suffix(".wrd"))["words"] for path in recordings]
sources = {
    "decoded": [model.decode(path, phones=True)["phones"] for path in recordings],
    "TIMIT's": [
        fold_timit(tiers.read_annotation(path.with_suffix(".phn"))["phones"]) for path in recordings
    ],
}
# Every speaker reads the two `sa` sentences, and repeats are easier to segment.
unshared = [index for index, path in enumerate(recordings) if not path.stem.startswith("sa")]


def figures(found: list[tiers.Tier]) -> list[float]:
    tallies: list[Tally] = [
        t for tolerance in TOLERANCES for t in score_times(words, found, tolerance)
    ]
    once = [words[i] for i in unshared], [found[i] for i in unshared]
    return [tally.f for tally in (*tallies, score_times(*once, TOLERANCES[0])[0])]


columns = [f"{unit} F, {1000 * t:.0f} ms" for t in TOLERANCES for unit in ("word", "boundary")]
print(f"| phones | method | {' | '.join(columns)} | {columns[0]}, without `sa` |")
print("| --- " * 7 + "|")
for source, phones in sources.items():
    found, stretches = find_words(phones), find_words(phones, segmenter=UtteranceSegmenter())
    # Chance cuts the same phones as often as the default segmenter did.
    pauses, spoken = sum(map(len, stretches)), sum(len(tier.labelled()) for tier in phones)
    rate = (sum(map(len, found)) - pauses) / (spoken - pauses)
    draws = (RandomSegmenter(probability=rate, seed=seed) for seed in range(CHANCE_DRAWS))
    for method, numbers in {
        "collocations": figures(found),
        "srn": figures(find_words(phones, segmenter=RecurrentSegmenter())),
        "chance": np.mean([figures(find_words(phones, segmenter=d)) for d in draws], axis=0),
        "pauses only": figures(stretches),
    }.items():
        print(f"| {source} | {method} | {' | '.join(f'{number:.1f}' for number in numbers)} |")
