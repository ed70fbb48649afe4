"""Measure the pronunciation guesser on held-out CMUdict words, or make the bundled one.

    python recipes/guesser.py [--split dev] [--pruning NATS] [--lexicon FILE] [--save]

A word's split is fixed by a hash of its spelling. A guess is right if it is any of the word's
pronunciations, and its phone errors are the edits to the nearest of them.
"""

import argparse
import re
import time
import zlib
from collections.abc import Iterable

from tiers.phonetics.dictionary import Entry
from tiers.phonetics.guessing import ENGLISH_SPELLING, G2P, Guesser
from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon
from tiers.util.edits import LEVENSHTEIN, align_labels

PRUNING = 0.5  # chosen on the dev words
SPLITS = {"test": (0, 1), "dev": (2,)}  # twentieths


def edits(right: list[str], guess: list[str]) -> int:
    pairs = align_labels(right, guess, costs=LEVENSHTEIN).tolist()
    return sum(i < 0 or j < 0 or right[i] != guess[j] for i, j in pairs)


def report(name: str, guesser: Guesser, words: list[str], lexicon: Lexicon) -> None:
    guesser(words[0])
    started = time.process_time()
    guesses = list(map(guesser, words))
    milliseconds = 1000 * (time.process_time() - started) / len(words)
    cells = []
    for spell in (lexicon.phone_set.bare, str):
        wrong_words = wrong_phones = phones = 0
        for word, guess in zip(words, guesses, strict=True):
            errors, length = min(
                (edits([*map(spell, right)], [*map(spell, guess)]), len(right))
                for right in lexicon.pronunciations(word)
            )
            wrong_words += errors > 0
            wrong_phones += errors
            phones += length
        cells += [f"{wrong_words / len(words):.1%}", f"{wrong_phones / phones:.1%}"]
    print(f"| {name} | {len(words)} | {' | '.join(cells)} | {milliseconds:.2f} |")


def split(entries: Iterable[Entry], name: str) -> tuple[list[Entry], list[str]]:
    """The entries to learn from, and the words held out. Test words are never learned from."""
    parts = [(zlib.crc32(entry.word.encode()) % 20, entry) for entry in entries]
    known = [entry for part, entry in parts if part not in SPLITS["test"] + SPLITS[name]]
    return known, sorted({entry.word for part, entry in parts if part in SPLITS[name]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--split", choices=SPLITS, default="test", help="the words to hold out")
    parser.add_argument("--pruning", type=float, default=PRUNING, help="0 keeps every n-gram")
    parser.add_argument("--lexicon", help="measure the guesses for this lexicon instead")
    parser.add_argument("--save", action="store_true", help="learn from every word; bundle that")
    arguments = parser.parse_args()
    lexicon = read_lexicon(arguments.lexicon) if arguments.lexicon else cmudict()
    phones = lexicon.phone_set
    # Entries such as `a.m.` and `able-bodied` are never guessed whole.
    entries = [entry for entry in lexicon.entries() if not re.search(r"[-.\d]", entry.word)]
    if arguments.save and not arguments.lexicon:
        G2P.learn(entries, phones, arguments.pruning).model.save(ENGLISH_SPELLING)
        return
    known, words = split(entries, arguments.split)
    print("| guesser | words | word error | phone error | with stress: word | phone | ms a word |")
    print("| --- " * 7 + "|")
    if arguments.lexicon:
        report("spelling alone", G2P.learn(known, phones), words, lexicon)
        report("as chosen", Lexicon.from_entries(known, phones).guesser, words, lexicon)
    else:
        report("CMUdict", G2P.learn(known, phones, arguments.pruning), words, lexicon)


if __name__ == "__main__":
    main()
