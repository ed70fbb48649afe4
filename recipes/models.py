"""Train the two shipped models.

    python recipes/models.py CORPORA WORK [--start MODEL]

CORPORA holds librispeech, english-voices, british-words, arctic-slt and world, which train the
weights; and timit-sample and field-words, on which only the boundary settings are chosen. WORK gets
large.tiers and bundled.tiers, and 6 GB of working files from which an interrupted run goes on.
It needs the extra [recipes], eSpeak NG, and a processor with bfloat16 arithmetic.

The first labels and the English states come from a small network trained from nothing, or --start.
The large model learns from those labels, and twice relabels the speech and learns on. The bundled
one learns what the large one hears in clean speech, from distorted copies. The large model's
scores are a mean of both networks'.
"""

import argparse
import pickle
from collections import Counter
from copy import deepcopy
from functools import partial
from pathlib import Path

import hand_labels
import numpy as np
import torch
from shipped.assembly import assemble
from shipped.finishing import finished
from shipped.labelling import features_file, label, relabel
from shipped.languages import count_priors, languages_of
from shipped.learning import DISTORTION, NOISIER, RATE, learn, rows
from shipped.networks import Both, Net
from shipped.speech import ENGLISH, read_speech

import tiers
from tiers.acoustic.encoders import MelBands

# Frames shown, in each round for the large model. The speech has 6.5 million.
LARGE_FRAMES, BUNDLED_FRAMES = (3.5e6, 12e6, 20e6), 75e6
NOISY_FRAMES = 13e6  # more for the bundled one, which is slow to learn to ignore other voices
COLOUR_SHARE, WHISPER_SHARE = 0.6, 0.7

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("corpora", type=Path)
parser.add_argument("work", type=Path)
parser.add_argument("--start", type=Path, help="an English model made with --base none")
options = parser.parse_args()
corpora, work = options.corpora, options.work
work.mkdir(parents=True, exist_ok=True)
torch.set_num_threads(1)
torch.manual_seed(0)


def step(name, make):
    """What `make` returns, unless an earlier run got that far."""
    if not (path := work / f"{name}.pickle").exists():
        print(name, flush=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def first_model():
    american = [corpora / name / "all.tsv" for name in ("librispeech", "arctic-slt")]
    return tiers.train(american, base="none")


start = tiers.load(options.start) if options.start else step("start", first_model)
mel_bands = start.decoder.acoustics.encoder
bands = MelBands(mel_bands.log_mel._replace(colour_share=COLOUR_SHARE))
sentences = hand_labels.read_sentences(corpora / "timit-sample")


def first_labels():
    utterances = read_speech(corpora, work, mel_bands)
    for each in utterances:
        if each.language == ENGLISH:
            label(each, start.setup, start.decoder.acoustics.listen(each.samples()))
    return utterances


speech = step("labels-0", first_labels)
languages = languages_of(speech, start.decoder)
count_priors(languages, speech)
terms = sorted({term for each in languages.values() for pdf in each.terms for term in pdf})


def trained(net, frames, number, teacher=None, distortion=DISTORTION, rate=RATE):
    def features(utterance):
        return np.load(features_file(work / "features", utterance))

    usable = [each for each in speech if each.pdfs is not None and not each.held_out]
    print("labelled:", dict(Counter(each.corpus for each in usable)), flush=True)
    seed = number, bool(teacher)
    source = rows(usable, languages, net.encoder(bands), teacher and features, seed, distortion)
    learn(
        net,
        source,
        languages,
        frames,
        lambda: torch.save(net, work / f"{net.size}.pt"),
        teacher,
        rate,
    )
    return net


def relabelled():
    model = assemble(large, bands, start, languages, speech, sentences)
    (work / "features").mkdir(exist_ok=True)
    relabel(model, languages, speech, work / "features")
    return speech


large = Net("large", terms)
for number, frames in enumerate(LARGE_FRAMES[:-1]):
    large = step(f"large-{number}", partial(trained, large, frames, number))
    speech = step(f"labels-{number + 1}", relabelled)
    count_priors(languages, speech)
number = len(LARGE_FRAMES) - 1
pupil = Net("bundled", terms)
pupil.vectors, pupil.layers["hidden"] = deepcopy((large.vectors, large.layers["hidden"]))
bundled = step("bundled", partial(trained, pupil, BUNDLED_FRAMES, number, large))
finale = partial(trained, bundled, NOISY_FRAMES, number + 1, large, NOISIER, RATE / 4)
bundled = step("bundled-in-babble", finale)
large = step(f"large-{number}", partial(trained, large, LARGE_FRAMES[-1], number))

field_words = hand_labels.read_field_words(corpora / "field-words")
for net in (Both(large, bundled, WHISPER_SHARE), bundled):
    model = assemble(net, bands, start, languages, speech, sentences)
    finished(model, speech, field_words).save(work / f"{net.size}.tiers")
