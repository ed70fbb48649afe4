"""Train the bundled English model.

    python recipes/english.py CORPORA -o english.tiers

CORPORA holds librispeech/all.tsv, british-words/all.tsv with its lexicon.txt, and
arctic-slt/all.tsv, which train the weights; and timit-sample, on which only the 36 boundary
settings are chosen. Every pass decodes the audio again, so WAV copies train faster than Opus.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import timit

import tiers
from tiers.training.settings import LARGE_CORPUS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path)
parser.add_argument("-o", "--output", type=Path, required=True)
options = parser.parse_args()

british = tiers.read_corpus(options.corpora / "british-words/all.tsv")
accent = tiers.read_lexicon(options.corpora / "british-words/lexicon.txt")
american = [options.corpora / name / "all.tsv" for name in ("librispeech", "arctic-slt")]

corpus, accents = [*american, *british], {recording.speaker: accent for recording in british}

model = tiers.train(corpus, speaker_lexicons=accents)
# One more round, on labels from the finished model, without the stretches that it finds misread.
polish = replace(tiers.Settings.for_corpus(LARGE_CORPUS), frames=10_000_000, rate=5e-4)
model = tiers.adapt(model, corpus, speaker_lexicons=accents, settings=polish)
sentences = timit.read_sentences(options.corpora / "timit-sample")
timit.timed(model, [timit.observe(model, sentence) for sentence in sentences]).save(options.output)
