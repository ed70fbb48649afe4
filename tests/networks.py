"""Small encoders and heads with random weights."""

from dataclasses import replace

import numpy as np
from needs import need

from tiers.acoustic import whisper
from tiers.acoustic.calibration import Calibration
from tiers.acoustic.encoders import Convolutions, MelBands, WhisperConvolutions
from tiers.acoustic.network import Network, context_window
from tiers.acoustic.runtime import Dense
from tiers.errors import ModelError
from tiers.frontend.log_mel import LogMel
from tiers.model.composition import Composer
from tiers.phonetics.terms import element_terms

FINE, WIDTH, FEATURES = 12, 16, 10
DILATIONS = (1, 3)


def layer(random, n_inputs, n_outputs):
    weights = random.normal(0, n_inputs**-0.5, (n_inputs, n_outputs))
    return weights.astype("f4"), random.normal(0, 0.3, n_outputs).astype("f4")


def convolutions(with_whisper=False):
    random = np.random.default_rng(0)
    arrays = MelBands(LogMel.design()).arrays() | {"dilations": np.array(DILATIONS)}
    arrays["stem/weights"], arrays["stem/biases"] = layer(random, 5 * 33, FINE)
    sizes = {"down": (2 * FINE, WIDTH), "up": (WIDTH, 2 * FEATURES), "beside": (FINE, FEATURES)}
    for block in range(len(DILATIONS)):
        sizes |= {f"block {block}/in": (3 * WIDTH, WIDTH), f"block {block}/out": (WIDTH, WIDTH)}
    if with_whisper:
        sizes["whisper"], arrays["whisper mel"] = (whisper.WIDTH, WIDTH), whisper.design_mel()
    for name, size in sizes.items():
        rounded = Dense.rounded(*layer(random, *size))
        arrays |= {f"{name}/{part}": array for part, array in rounded._asdict().items()}
    return (WhisperConvolutions if with_whisper else Convolutions)(arrays)


def perceptron(width, *sizes, edges=(1, 2, 4)):
    random, window = np.random.default_rng(1), context_window(edges)
    inputs = [len(window) * width, *sizes[:-1]]
    layers = [layer(random, *size) for size in zip(inputs, sizes, strict=True)]
    network = Network(window, *map(list, zip(*layers, strict=True)))
    return Network.from_arrays(network.arrays())  # rounded as a model file rounds it


def on_convolutions(model, with_whisper=False):
    """The model's phones and lexicon, with all the parts that a shipped model has."""
    encoder, old = convolutions(with_whisper), model.decoder.acoustics
    acoustics = replace(old, encoder=encoder, head=perceptron(FEATURES, 8, len(old.log_priors)))
    terms = list(element_terms("voicing", "voiced", "centre"))
    vectors = np.ones((len(terms), 9), np.float32)
    hidden = perceptron(FEATURES, 8, edges=(1,))
    composer = Composer(encoder, hidden, terms, vectors, Calibration(), model.refiner)
    return replace(model, decoder=replace(model.decoder, acoustics=acoustics), composer=composer)


def need_whisper():
    try:
        whisper.weights_file()
    except ModelError as error:
        need(False, str(error))
