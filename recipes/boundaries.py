"""Boundaries and tiers against TIMIT's hand labels, beside PocketSphinx and MFA.

    python recipes/boundaries.py TIMIT_SAMPLE [--mfa-model ZIP [--train-mfa LIBRISPEECH]]

Our rows use, for each speaker, boundary settings chosen on the other speakers.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import hand_labels
import numpy as np
import peers
from monos import print_table

import tiers
from tiers.phonetics.default_tiers import default_tier_set
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import ARPABET, IPA, is_pause
from tiers.phonetics.phones import describe
from tiers.scoring import phone_start_errors
from tiers.util.clock import FRAMES
from tiers.util.edits import index_at

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("timit", type=Path)
parser.add_argument("--model", help="by default, the bundled one")
parser.add_argument("--mfa-model", type=Path, help="adds a row for MFA, which must be on the path")
parser.add_argument("--train-mfa", type=Path, help="first train that model on this corpus")
options = parser.parse_args()

model = tiers.load(options.model)
sentences = hand_labels.read_sentences(options.timit)
held_out, untimed = (
    hand_labels.held_out_models(model, hand_labels.with_noisy_copies(sentences)),
    hand_labels.with_weights(model, None),
)
systems = {
    "tiers": held_out,
    "tiers, zero lag": {speaker: each.without_lags() for speaker, each in held_out.items()},
    "tiers, without those weights": dict.fromkeys(held_out, untimed),
}
aligned = {
    name: [models[s.speaker].align(s.audio, s.text) for s in sentences]
    for name, models in systems.items()
}

phones = {name: [each["phones"] for each in results] for name, results in aligned.items()}
if find_spec("pocketsphinx"):
    sphinx = peers.Sphinx()
    phones["PocketSphinx"] = [sphinx.align(s.audio.samples, s.text) for s in sentences]
if options.mfa_model:
    if options.train_mfa:
        peers.train_mfa(options.train_mfa, options.mfa_model)
    phones["MFA"] = peers.align_with_mfa([s.recording for s in sentences], options.mfa_model)


def percent(hits: np.ndarray) -> str:
    return f"{100 * np.mean(hits):.1f}"


rows = []
for name, results in phones.items():
    pairs = zip(sentences, results, strict=True)
    errors = np.concatenate([phone_start_errors(s.labels, tier) for s, tier in pairs if len(tier)])
    within = [percent(errors <= limit) for limit in (0.01, 0.02, 0.05)]
    rows.append([name, str(len(errors)), *within, f"{1000 * errors.mean():.1f}"])
header = ["aligner", "phones", "10 ms, %", "20 ms, %", "50 ms, %", "mean error, ms"]
print_table("Phone starts within so much of the hand labels", header, rows)


def stop_errors(
    sentence: hand_labels.Sentence, alignment: tiers.Annotation
) -> list[tuple[float, float]]:
    """For each stop, the errors of the nearest release and of the start of voicing after it."""
    releases = [i.start for i in alignment["manner"] if i.label == "release"] or [np.inf]
    voiced = [i.start for i in alignment["voicing"] if i.label == "voiced"]
    errors = []
    for burst, vowel in sentence.voiceless_stops():
        release = releases[np.abs(np.subtract(releases, burst)).argmin()]
        errors.append((release - burst, next((t for t in voiced if t > release), np.inf) - vowel))
    return errors


rows = []
for name, results in aligned.items():
    errors = [e for s, a in zip(sentences, results, strict=True) for e in stop_errors(s, a)]
    near = np.abs(errors).round(9) <= 0.01
    rows.append([name, str(len(near)), *map(percent, (near[:, 0], near[:, 1], near.all(1)))])
header = ["aligner", "stops", "release, %", "voicing, %", "both, %"]
print_table("/p t k/ before a vowel: within 10 ms of the hand labels", header, rows)

inventory = model.decoder.inventory.phones
tier_set = default_tier_set(map(describe, inventory[2:]))
spelling = PhoneMap(inventory, IPA, ARPABET)


def elements_of(label: str) -> tuple[str, ...]:
    """A hand label's manner and place. It does not say whether a /z/ was devoiced."""
    if is_pause(label):
        return ("silence",) * 2
    parts = tier_set.parts(inventory[spelling[label.removesuffix("cl")][-1]])
    return parts[0 if label.endswith("cl") or label == "dx" else -1][1:]


def frames_correct(results: list[tiers.Annotation]) -> list[str]:
    hits = []
    for sentence, result in zip(sentences, results, strict=True):
        times = FRAMES.centres(int(sentence.labels.ends[-1] * FRAMES.rate))
        found = [
            np.array(result[n].labels)[index_at(result[n], times)] for n in ("manner", "place")
        ]
        for frame, index in enumerate(index_at(sentence.labels, times)):
            if (label := sentence.labels.labels[index]) != "q":
                said = [tier[frame].replace("nasalised", "vowel") for tier in found]
                hits.append(np.equal(said, elements_of(label)))
    return [percent(column) for column in np.transpose(hits)]


decoded = [held_out[s.speaker].decode(s.audio) for s in sentences]
rows = [["align", *frames_correct(aligned["tiers"])], ["decode", *frames_correct(decoded)]]
print_table("Frames that agree with the hand labels, %", ["", "manner", "place"], rows)
