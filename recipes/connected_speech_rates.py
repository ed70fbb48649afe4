"""Check the synthetic coarticulation against real spoken forms.

    python recipes/connected_speech_rates.py CORPORA

CORPORA holds timit-sample/ and child-directed/. Each TIMIT word's phones are aligned with its first
pronunciation in CMUdict, and a rule counts as applied where the spoken phone is the rule's.
"""

import argparse
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

import tiers
from tiers.phonetics.lexicon import cmudict
from tiers.phonetics.phone_sets import ARPABET, is_pause
from tiers.segmentation import Utterances
from tiers.segmentation.connected_speech import RULES, coarticulate, first_rule, in_ipa, sites

# TIMIT's distinctions that neither CMUdict nor the rules make.
FOLDS = {"ux": "uw", "ax-h": "ax", "axr": "er", "hv": "hh", "nx": "n"}
FOLDS |= {"el": "ax l", "em": "ax m", "en": "ax n", "eng": "ax ng"}
RELEASES = {"tcl": ("t", "ch"), "dcl": ("d", "jh")} | {f"{stop}cl": (stop,) for stop in "pbkg"}

Words = list[tuple[str, ...]]


def spoken_words(labels: Path) -> tuple[list[str], Words]:
    """The words of a sentence, and their phones in IPA. A shared phone goes to the later word."""
    words = tiers.read_annotation(labels)["words"].labelled()
    phones = tiers.read_annotation(labels.with_suffix(".phn"))["phones"]
    spoken: list[list[str]] = [[] for _ in words]
    for phone, following in zip(phones, [*phones.labels[1:], ""], strict=True):
        middle = (phone.start + phone.end) / 2
        owners = [i for i, word in enumerate(words) if word.start <= middle < word.end]
        if not owners or is_pause(phone.label) or following in RELEASES.get(phone.label, ()):
            continue
        label = FOLDS.get(phone.label, phone.label.removesuffix("cl"))
        if label != "q" or spoken[owners[-1]]:  # A glottal onset is no phone of the word.
            spoken[owners[-1]] += map(ARPABET.ipa, label.split())
    return [word.label for word in words], list(map(tuple, spoken))


def realisations(cited: tuple[str, ...], spoken: tuple[str, ...]) -> list[str]:
    """What became of each phone of a citation form; "" if it was dropped."""
    result = []
    for _, start, stop, first, last in SequenceMatcher(None, cited, spoken).get_opcodes():
        result += [*spoken[first:last], *[""] * len(cited)][: stop - start]
    return result


def changes(cited: list[Words], spoken: list[Words]) -> str:
    """The shares of words changed, of phones changed or dropped, and of phones dropped."""
    pairs = [pair for both in zip(cited, spoken, strict=True) for pair in zip(*both, strict=True)]
    fates = [fate for a, b in pairs for fate in zip(a, realisations(a, b), strict=True)]
    shares = [a != b for a, b in pairs], [a != b for a, b in fates], [not b for _, b in fates]
    return " | ".join(f"{100 * np.mean(share):.1f}" for share in shares)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path)
corpora = parser.parse_args().corpora

lexicon = cmudict()
sentences = [spoken_words(path) for path in sorted(corpora.glob("timit-sample/*/*.wrd"))]
sentences = [(words, spoken) for words, spoken in sentences if all(w in lexicon for w in words)]
citation = in_ipa(
    Utterances.from_words(
        ([lexicon.pronunciations(word)[0] for word in words] for words, _ in sentences), ARPABET
    )
)
real = [spoken for _, spoken in sentences]

contexts: Counter[str] = Counter()
applied: Counter[str] = Counter()
for index, (cited, spoken) in enumerate(zip(citation.words(), real, strict=True)):
    fates = [fate for pair in zip(cited, spoken, strict=True) for fate in realisations(*pair)]
    places = sites(cited, citation[index].stressed.tolist())
    for site, fate, next_fate in zip(places, fates, [*fates[1:], ""], strict=True):
        if found := first_rule(site):
            rule, expected = found
            contexts[rule.name] += 1
            coalesced = site.after == "j" and next_fate == expected != ""
            applied[rule.name] += fate == expected or coalesced or (expected, fate) == ("ə", "ɨ")

print(f"{len(sentences)} TIMIT sentences\n")
print("| rule | our probability | rate in TIMIT | contexts in TIMIT |\n| --- | --- | --- | --- |")
for name, probability, _ in RULES:
    print(
        f"| {name} | {probability:.2f} | {applied[name] / contexts[name]:.2f} | {contexts[name]} |"
    )

folder = corpora / "child-directed"
brent = tiers.read_utterances(
    folder / "br-phono-modified.txt", stress=folder / "br-phono-modified.txt.stress2"
)
print("\n| % | words changed | phones changed or dropped | phones dropped |")
print("| --- | --- | --- | --- |")
print(f"| TIMIT, as spoken | {changes(citation.words(), real)} |")
for name, corpus in ("TIMIT's sentences", citation), ("Brent corpus", brent):
    synthetic = coarticulate(corpus).words()
    print(f"| {name}, by the rules | {changes(in_ipa(corpus).words(), synthetic)} |")
