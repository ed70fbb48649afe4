"""Compare the pronunciations of `--language` with MFA's dictionaries, on Common Voice sentences.

    python recipes/pronunciations.py FOLDER

FOLDER has a manifest `all.tsv` with the columns `language` and `text`, and `lexicons/CODE.dict`.
The two sources transcribe with different detail, so phones are compared by broad class.
"""

import argparse
import csv
import warnings
from collections import defaultdict
from pathlib import Path

from tiers.errors import LexiconError, TiersWarning
from tiers.phonetics.lexicon import Lexicon, Pronunciation, read_lexicon
from tiers.phonetics.phones import describe, sonority
from tiers.phonetics.transcript import Token, tokenize
from tiers.util.edits import LEVENSHTEIN, align_labels


def classes(symbols: Pronunciation) -> list[str]:
    """Vowel or glide, liquid, nasal, and obstruents by manner and voicing. A diphthong is two."""
    found = []
    for phone in map(describe, symbols):
        rank = sonority(phone)
        name = f"{phone.manner} {phone.voiced}" if rank < 3 else str(min(rank, 5))
        found += [name] * (2 if phone.glide else 1)
    return found


def edits(right: list[str], said: list[str]) -> int:
    pairs = align_labels(right, said, costs=LEVENSHTEIN).tolist()
    return sum(i < 0 or j < 0 or right[i] != said[j] for i, j in pairs)


def agreement(tokens: list[Token], reference: Lexicon) -> str:
    """Over the distinct words that both have, with the pair of pronunciations that is nearest."""
    words = {t.text.lower(): t for t in tokens if t.pronunciations and t.text in reference}
    nearest = [
        min(
            (edits(classes(right), classes(said)), len(classes(right)))
            for right in reference.pronunciations(word)
            for said in token.pronunciations
        )
        for word, token in words.items()
        if word in reference
    ]
    errors, phones = map(sum, zip(*nearest, strict=True))
    return f"{len(nearest)} | {1 - errors / phones:.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore", TiersWarning)
    sentences = defaultdict(list)
    with (folder / "all.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            sentences[row["language"]].append(row["text"])
    print("| code | sentences | words with no phones | words compared | phones that agree |")
    print("| --- " * 5 + "|")
    for code, texts in sentences.items():
        try:
            lexicon = Lexicon.for_language(code)
        except LexiconError:
            print(f"| {code} | no voice | | | |")
            continue
        tokens = [token for text in texts for token in tokenize(text, lexicon)]
        path = folder / "lexicons" / f"{code}.dict"
        compared = agreement(tokens, read_lexicon(path)) if path.exists() else " | "
        print(f"| {code} | {len(texts)} | {sum(t.noise for t in tokens)} | {compared} |")


if __name__ == "__main__":
    main()
