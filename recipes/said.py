"""Do the tiers follow the sound? Wrong lexicons, TIMIT's own phones, and voicing.

    python recipes/said.py CORPORA [--model MODEL]

For a wrong lexicon, one phone of a word is written as another. The tier that tells the two apart
must show the one that was said for most of that phone's time.
"""

import argparse
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import hand_labels
import numpy as np
from monos import print_table

import tiers
from tiers.measurement.pitch import track_pitch
from tiers.phonetics.phone_sets import ARPABET, IPA, is_pause
from tiers.util.clock import FRAMES
from tiers.util.edits import LEVENSHTEIN, align_labels, index_at

# What was said, what is written in its place, and the tier and element that should show.
SWAPS = [
    ("S", "SH", "place", "alveolar"),
    ("SH", "S", "place", "postalveolar"),
    ("N", "M", "place", "alveolar"),
    ("M", "N", "place", "bilabial"),
    ("F", "S", "place", "labiodental"),
    ("K", "T", "place", "velar"),
    ("M", "B", "manner", "nasal"),
    ("P", "B", "place", "bilabial"),
]
# The usual 39 classes (Lee and Hon, 1989), with the tap and the glottal stop.
FOLDS = "ao>aa ax>ah ax-h>ah axr>er hv>hh ix>ih el>l em>m en>n nx>n eng>ng zh>sh ux>uw"
CLASSES = dict(pair.split(">") for pair in FOLDS.split())


def shown(alignment, phone, tier):
    overlaps = Counter()
    for each in alignment[tier]:
        overlaps[each.label] += max(0, min(each.end, phone.end) - max(each.start, phone.start))
    return overlaps.most_common(1)[0][0]


def swap_rows(model, cases):
    """`cases` are sounds with their words. Each swap is tried once in each that allows it."""
    hits = defaultdict(list)
    for audio, text in cases:
        right = model.align(audio, text, force=True)
        words, phones = right["words"].labelled(), right["phones"].labelled()
        for said, written, tier, element in SWAPS:
            if not (places := [i for i, phone in enumerate(phones) if phone.label == said]):
                continue
            target = phones[place := places[len(text) % len(places)]]
            word = next(each for each in words if each.start <= target.start < each.end)
            own = [p for p in phones if word.start <= p.start < word.end]
            wrong = {"wrong": [written if p is target else p.label for p in own]}
            changed = " ".join("wrong" if each is word else each.label for each in words)
            result = model.align(audio, changed, lexicon=tiers.Lexicon.from_dict(wrong), force=True)
            word = result["words"].labelled()[words.index(word)]
            phone = [p for p in result["phones"] if p.start >= word.start][own.index(target)]
            listed = any(c.start < phone.end and c.end > phone.start for c in result.concerns)
            both = shown(result, phone, tier), shown(right, phones[place], tier)
            hits[f"{written} written for {said}"].append(
                [*(each == element for each in both), listed]
            )
    return [
        [name, str(len(rows)), *(f"{100 * x:.1f}" for x in np.mean(rows, 0))]
        for name, rows in sorted(hits.items())
    ]


def timit_classes(labels):
    """A closure counts only where no release of its own follows."""
    symbols = [each for each in labels if not is_pause(each)]
    return [
        CLASSES.get(this, this.removesuffix("cl"))
        for this, following in zip(symbols, [*symbols[1:], ""], strict=True)
        if not (this.endswith("cl") and following in (this[0], {"t": "ch", "d": "jh"}.get(this[0])))
    ]


def said_classes(tier):
    plain = (
        "".join(c for c in unicodedata.normalize("NFD", each.label) if not unicodedata.combining(c))
        for each in tier.labelled()
    )
    symbols = (ARPABET.symbol(IPA.phone(each)).lower() for each in plain)
    return [CLASSES.get(symbol, symbol) for symbol in symbols]


def errors(reference, ours):
    pairs = align_labels(reference, ours, costs=LEVENSHTEIN)
    return sum(i < 0 or j < 0 or reference[i] != ours[j] for i, j in pairs)


def said_row(model, sentences):
    totals = np.zeros(3, int)
    for sentence in sentences:
        result, reference = sentence.align(model, said=True), timit_classes(sentence.labels.labels)
        phones = timit_classes(ARPABET.bare(each).lower() for each in result["phones"].labels)
        totals += (
            len(reference),
            errors(reference, phones),
            errors(reference, said_classes(result["said"])),
        )
    return [*map(str, totals), f"{100 - 100 * totals[2] / totals[1]:.1f}"]


def voicing_row(model, name, sounds):
    ours, praats = [], []
    for audio in sounds:
        tier, pitch = model.decode(audio)["voicing"], track_pitch(audio).hertz
        ours += np.array(tier.labels)[index_at(tier, FRAMES.centres(len(pitch)))].tolist()
        praats += np.isfinite(pitch).tolist()
    voiced, sounding = np.equal(ours, "voiced"), np.not_equal(ours, "silence")
    shares = voiced == praats, voiced[sounding], np.array(praats)[sounding]
    return [name, *(f"{100 * np.mean(share):.1f}" for share in shares)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    model, corpora = tiers.load(options.model), options.corpora
    sentences = hand_labels.read_sentences(corpora / "timit-sample")
    pictures = tiers.read_corpus(corpora / "picture-words/all.tsv")
    header = ["lexicon", "tokens", "shown, %", "with the right lexicon, %", "listed to check, %"]
    print_table("TIMIT", header, swap_rows(model, [(s.audio, s.text) for s in sentences]))
    print_table("Picture words", header, swap_rows(model, [(r.load(), r.text) for r in pictures]))
    header = ["phones", "errors of `phones`", "errors of `said`", "fewer, %"]
    print_table("Against TIMIT's own phones", header, [said_row(model, sentences)])
    whispers = sorted((corpora / "conversation/voice-qualities").glob("*whisper*.opus"))
    rows = [
        voicing_row(model, "TIMIT", [each.audio for each in sentences]),
        voicing_row(model, "Whisper", [tiers.load_audio(each, rate=16000) for each in whispers]),
    ]
    header = ["speech", "frames as Praat's method, %", "sound voiced, %", "by that method, %"]
    print_table("Decoded voicing", header, rows)
