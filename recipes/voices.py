"""A model on isolated words in a voice that it has not heard, beside PocketSphinx.

    python recipes/voices.py MANIFEST [--model MODEL]

The vocabulary is the manifest's own words. The 8 kHz audio is resampled from it.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import peers
from monos import print_table

import tiers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifest", type=Path)
parser.add_argument("--model", help="a file, or `large`; by default the bundled model")
options = parser.parse_args()
recordings = tiers.read_corpus(options.manifest)
words = [str(recording.transcript()) for recording in recordings]
wide = [recording.load(rate=16000) for recording in recordings]
narrow = [tiers.load_audio(recording.load(rate=8000), rate=16000) for recording in recordings]

model = tiers.load(options.model)
systems = {"tiers": lambda audio: model.recognize(audio, words).word}
if find_spec("pocketsphinx"):
    sphinx = peers.Sphinx()
    sphinx.listen_for(words)
    systems["PocketSphinx"] = lambda audio: sphinx.recognize(audio.samples)


def percent(hits: np.ndarray | list[bool]) -> str:
    return f"{100 * np.mean(hits):.1f}"


rows = [
    [name, *(percent(np.equal([*map(recognize, sounds)], words)) for sounds in (wide, narrow))]
    for name, recognize in systems.items()
]
print_table(f"{len(words)} words correct, %", ["system", "16 kHz", "8 kHz"], rows)

# Lists the size of the digits': each word with the next nine of a shuffled order.
order = np.random.default_rng(0).permutation(len(words))
tens = [
    (n, [words[i] for i in ten]) for ten in np.array_split(order, len(words) // 10) for n in ten
]
hits = [model.recognize(narrow[n], listed).word == words[n] for n, listed in tens]
print(f"\nAmong about ten words, at 8 kHz: {percent(hits)}% correct.")
results = [model.recognize(audio, words) for audio in wide]
print(f"Mean confidence at 16 kHz: {np.mean([result.confidence for result in results]):.2f}.")
outside = [model.recognize(a, words[1 - n :: 2]).confidence for n in (0, 1) for a in wide[n::2]]
print(f"A word outside the list gets a confidence below 0.5 in {percent(np.less(outside, 0.5))}%.")
