"""Words kept, wrong transcripts refused, boundaries and phone errors, on speech that is hard.

    python recipes/hard_speech.py CORPORA [--model MODEL]

A refused transcript loses all its words, and a lost phone counts as misplaced. TIMIT's boundaries
use, for each speaker, weights chosen on the other speakers.
"""

import argparse
from pathlib import Path

import hand_labels
import numpy as np
import soxr
from monos import print_table
from shipped.speech import is_held_out

import tiers
from tiers.frontend.log_mel import HOP, RATE, frame_count
from tiers.phonetics.phone_sets import fold_timit
from tiers.scoring import phone_start_errors
from tiers.training.augmentation import retimed, telephone
from tiers.util.edits import LEVENSHTEIN, align_labels

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("corpora", type=Path)
parser.add_argument("--model")
options = parser.parse_args()
model, random = tiers.load(options.model), np.random.default_rng(0)
sentences = hand_labels.read_sentences(options.corpora / "timit-sample")


def babble(sentence, _):
    return hand_labels.in_babble(sentence, sentences, random).audio.samples


def at_tempo(samples, tempo):
    return retimed(
        samples, (np.arange(frame_count(len(samples)) / tempo) * HOP * tempo).astype(int)
    )


# How each copy is made, and by how much that speeds it up.
COPIES = {
    "TIMIT": (lambda _, x: x, 1),
    "TIMIT in babble at 5 dB": (babble, 1),
    "TIMIT by telephone": (lambda _, x: telephone(x, random), 1),
    "TIMIT at twice the tempo": (lambda _, x: at_tempo(x, 2), 2),
    "TIMIT 7 semitones higher": (
        lambda _, x: soxr.resample(at_tempo(x, 2 / 3), 1.5 * RATE, RATE),
        1,
    ),
}


def attempt(own, audio, text):
    try:
        return own.align(audio, text)
    except tiers.TiersError:
        return None


def n_words(text):
    return sum(not token.noise for token in model.aligner().tokens(text))


def kept(alignment):
    tiers_of_words = [tier for tier in alignment or () if tier.kind == "words"]
    return sum(word.confidence is not None for tier in tiers_of_words for word in tier.labelled())


def percent(part, whole=None):
    return f"{100 * (np.mean(part) if whole is None else part / whole):.1f}"


def refusals(cases):
    """Each sound with the nearest in length of the other transcripts of 8 words or more."""
    long = [(audio, text) for audio, text in cases if n_words(text) >= 8]
    refused = []
    for audio, text in long:
        own = set(text.lower().split())
        others = [t for _, t in long if len(own & set(t.lower().split())) < len(own) / 2]
        refused.append(
            not attempt(model, audio, min(others, key=lambda t: abs(len(t) - len(text))))
        )
    return percent(refused) if refused else ""


def phone_errors(sentence, audio):
    """Among CMUdict's phones, with AO and ZH folded into AA and SH as is usual."""
    said, heard = (
        [
            {"AO": "AA", "ZH": "SH"}.get(each.label, each.label)
            for each in fold_timit(tier).labelled()
        ]
        for tier in (sentence.labels, model.decode(audio, phones=True)["phones"])
    )
    pairs = align_labels(said, heard, costs=LEVENSHTEIN)
    return sum(i < 0 or j < 0 or said[i] != heard[j] for i, j in pairs)


def timit_row(name, change, tempo):
    cases = [
        (tiers.load_audio(change(s, s.audio.samples), sample_rate=RATE), s.text) for s in sentences
    ]
    results = [
        attempt(held_out[s.speaker], *case) for s, case in zip(sentences, cases, strict=True)
    ]
    near = []
    for sentence, result in zip(sentences, results, strict=True):
        labels = sentence.labels
        labels = tiers.Tier.from_columns(
            "phones", labels.starts / tempo, labels.ends / tempo, labels.labels
        )
        errors = phone_start_errors(labels, result["phones"]) if result else []
        near += [error <= 0.02 for error in errors] or [False] * len(sentence.reference())
    errors = sum(phone_errors(s, audio) for s, (audio, _) in zip(sentences, cases, strict=True))
    words, phones = (
        sum(n_words(s.text) for s in sentences),
        sum(len(s.reference()) for s in sentences),
    )
    figures = percent(sum(map(kept, results)), words), refusals(cases), percent(near)
    return [name, str(words), *figures, percent(errors, phones)]


def untimed_row(name, cases):
    words = sum(n_words(text) for _, text in cases)
    found = sum(kept(attempt(model, *case)) for case in cases)
    return [name, str(words), percent(found, words), refusals(cases), "", ""]


def turns(recording):
    audio, text = recording.load(rate=RATE), recording.transcript()
    if isinstance(text, str):
        return [(audio, text)]
    return [(audio.between(t.start, t.end), t.label) for tier in text for t in tier.labelled()]


held_out = hand_labels.held_out_models(model, hand_labels.with_noisy_copies(sentences))
rows = [timit_row(name, *copy) for name, copy in COPIES.items()]
talk = tiers.read_corpus(options.corpora / "conversation")
rows.append(untimed_row("Conversation, turn by turn", [c for each in talk for c in turns(each)]))
voices = tiers.read_corpus(options.corpora / "english-voices/all.tsv")
for name, folder in (
    ("Learners, half of them children", "learners"),
    ("Many accents", "common-voice"),
):
    own = [r for r in voices if r.audio.parent.name == folder and is_held_out(r.speaker, "en")]
    rows.append(untimed_row(name, [case for each in own for case in turns(each)]))
header = ["speech", "words", "kept, %", "wrong refused, %", "within 20 ms, %", "phone errors, %"]
print_table(f"The model {options.model or 'bundled'}", header, rows)
