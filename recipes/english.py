"""Train the bundled English model.

    python recipes/english.py CORPORA -o english.tiers

CORPORA holds librispeech/all.tsv, british-words/all.tsv with its lexicon.txt, and
arctic-slt/all.tsv, which train the weights; and timit-sample, on which only the 36 boundary
settings are chosen. Every pass decodes the audio again, so WAV copies train faster than Opus.
"""

import argparse
from pathlib import Path

import timit

import tiers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path)
parser.add_argument("-o", "--output", type=Path, required=True)
options = parser.parse_args()

british = tiers.read_corpus(options.corpora / "british-words/all.tsv")
accent = tiers.read_lexicon(options.corpora / "british-words/lexicon.txt")
american = [options.corpora / name / "all.tsv" for name in ("librispeech", "arctic-slt")]

model = tiers.train(
    [*american, *british],
    speaker_lexicons={recording.speaker: accent for recording in british},
)
sentences = timit.read_sentences(options.corpora / "timit-sample")
timit.timed(model, [timit.observe(model, sentence) for sentence in sentences]).save(options.output)
