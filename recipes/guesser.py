"""Measure the pronunciation guesser on held-out CMUdict words, and make the bundled one.

python recipes/guesser.py [--split dev] [--save]
"""

import argparse
import re
import time
import zlib

from tiers.phonetics.guessing import ENGLISH_SPELLING, Spelling
from tiers.phonetics.lexicon import cmudict
from tiers.phonetics.phone_sets import ARPABET

PRUNING = 1.0  # chosen on the dev words
SPLITS = {"test": (0, 1), "dev": (2,)}  # twentieths, by a hash of the word

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--split", choices=SPLITS, default="test", help="the words to hold out")
parser.add_argument("--save", action="store_true", help="learn from every word and bundle that")
arguments = parser.parse_args()
entries = [entry for entry in cmudict().entries() if re.fullmatch("[a-z']+", entry.word)]
if arguments.save:
    Spelling.learn(entries, ARPABET, PRUNING).model.save(ENGLISH_SPELLING)
