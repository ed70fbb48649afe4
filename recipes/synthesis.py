"""Synthetic vowels and stops whose formants and voice onsets are known: a source and a cascade."""

from typing import NamedTuple

import numpy as np
import soxr
from scipy.signal import butter, lfilter, sosfilt

from tiers.annotation import Annotation, Tier

RATE = 16_000
_FINE = 48_000

VOWELS = ("IY1", "IH1", "EH1", "AE1", "AA1", "AO1", "UH1", "UW1", "AH1", "ER1")
# Peterson and Barney's (1952) mean F1, F2 and F3 of those vowels.
MEANS = {
    "men": [
        (270, 390, 530, 660, 730, 570, 440, 300, 640, 490),
        (2290, 1990, 1840, 1720, 1090, 840, 1020, 870, 1190, 1350),
        (3010, 2550, 2480, 2410, 2440, 2410, 2240, 2240, 2390, 1690),
    ],
    "women": [
        (310, 430, 610, 860, 850, 590, 470, 370, 760, 500),
        (2790, 2480, 2330, 2050, 1220, 920, 1160, 950, 1400, 1640),
        (3310, 3070, 2990, 2850, 2810, 2710, 2680, 2670, 2780, 1960),
    ],
    "children": [
        (370, 530, 690, 1010, 1030, 680, 560, 430, 850, 560),
        (3200, 2730, 2610, 2320, 1370, 1060, 1410, 1170, 1590, 1820),
        (3730, 3600, 3570, 3320, 3170, 3180, 3310, 3260, 3360, 2160),
    ],
}
SPACING = {"men": 1000, "women": 1160, "children": 1350}  # of the higher formants
PITCHES = {"men": (85, 170), "women": (160, 270), "children": (230, 340)}


class Voice(NamedTuple):
    kind: str
    scale: float = 1.0
    open_share: float = 0.6  # of each period; 0 gives bare pulses
    damping: float = 1.0
    breath: float = 0.0

    @classmethod
    def random(cls, kind: str, random: np.random.Generator) -> Voice:
        share = random.choice([0, 0.5, 0.6, 0.75])
        return cls(kind, random.uniform(0.93, 1.08), share, random.uniform(0.8, 1.5), 0.02)

    def formants(self, vowel: str) -> np.ndarray:
        low = np.array(MEANS[self.kind])[:, VOWELS.index(vowel)]
        return self.scale * np.append(low, SPACING[self.kind] * np.arange(3.5, 9))


class VowelList(NamedTuple):
    samples: np.ndarray
    labels: Annotation
    truth: np.ndarray  # F1 and F2


def _source(voice: Voice, seconds: float, f0: float, random: np.random.Generator) -> np.ndarray:
    """Rosenberg's pulses as the lips radiate them, falling in pitch. One closes at the start."""
    count = round(seconds * _FINE)
    cycles = np.cumsum(np.linspace(1.03, 0.97, count) * f0 / _FINE)
    if not voice.open_share:
        pulses = lfilter([1, -1], [1, -1.98, 0.9801], np.diff(np.floor(cycles), prepend=-1))
    else:
        phase = (cycles + 0.9 * voice.open_share) % 1 / voice.open_share
        opening = 0.5 - 0.5 * np.cos(np.pi * phase / 0.7)
        closing = np.cos(np.pi / 2 * (phase.clip(0.7, 1) - 0.7) / 0.3)
        pulses = np.gradient(np.where(phase < 0.7, opening, closing))
    return pulses / pulses.std() + voice.breath * random.normal(size=count)


def _tract(source: np.ndarray, formants: np.ndarray, damping: float) -> np.ndarray:
    # An even tube's resonances go on for ever; without them the spectrum would fall too fast.
    step = formants[-1] - formants[-2]
    for hertz in np.append(formants, np.arange(formants[-1] + step, _FINE / 2, step)):
        radius = np.exp(-np.pi * damping * (50 + 0.03 * hertz) / _FINE)
        poles = [1, -2 * radius * np.cos(2 * np.pi * hertz / _FINE), radius**2]
        source = lfilter([sum(poles)], poles, source)
    sound = soxr.resample(source, _FINE, RATE)
    return sound / sound.std()


def vowel(
    voice: Voice, formants: np.ndarray, f0: float, seconds: float, random: np.random.Generator
) -> np.ndarray:
    return 0.05 * _tract(_source(voice, seconds, f0, random), formants, voice.damping)


def stop(vot: float, random: np.random.Generator) -> tuple[np.ndarray, float, float]:
    """A pause, a stop and a vowel; with the times of the burst and of the vowel's first pulse."""
    kind = random.choice(list(MEANS))
    voice, f0 = Voice.random(kind, random), random.uniform(*PITCHES[kind])
    formants = voice.formants(random.choice(VOWELS))
    burst, lag = 0.3, vot if vot > 0 else random.uniform(0.004, 0.012)
    sound = 10 ** random.uniform(-4.3, -3.5) * random.normal(size=round((burst + lag + 0.2) * RATE))

    def add(time: float, part: np.ndarray) -> None:
        sound[round(time * RATE) :][: len(part)] += part[: len(sound) - round(time * RATE)]

    def level(low: float, high: float) -> float:
        return 0.05 * 10 ** (random.uniform(low, high) / 20)

    click = random.normal(size=320) * np.exp(-np.arange(320) / random.uniform(20, 70))
    add(burst, level(-12, 0) * lfilter([1, random.uniform(-0.9, 0.9)], [1], click))
    breath = _tract(np.diff(random.normal(size=round(lag * _FINE) + 9)), formants, 3)
    add(burst, level(-26, -14) * breath)
    voiced = vowel(voice, formants, f0, 0.2, random)
    add(burst + lag, voiced * np.interp(np.arange(len(voiced)), [0, 300], [0.5, 1]))
    if vot < 0:
        bar = soxr.resample(_source(voice, lag - vot, f0, random), _FINE, RATE)
        bar = sosfilt(butter(4, 350, fs=RATE, output="sos"), bar)
        add(burst + vot, level(-18, -8) * bar / bar.std())
    return sound.astype(np.float32), burst, burst + lag


def telephone(samples: np.ndarray) -> np.ndarray:
    band = sosfilt(butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), samples)
    return soxr.resample(soxr.resample(band, RATE, 8000), 8000, RATE).astype(np.float32)


def noisy(samples: np.ndarray, decibels: float, random: np.random.Generator) -> np.ndarray:
    """With white noise, that many decibels below the sound."""
    noise = random.normal(size=len(samples)) * samples.std() * 10 ** (-decibels / 20)
    return (samples + noise).astype(np.float32)


def vowel_list(voice: Voice, pitches: int, random: np.random.Generator) -> VowelList:
    """Each vowel for 200 ms at several pitches, a little off its mean."""
    sounds, labels, truth = [], [], []
    for label in VOWELS:
        for f0 in np.linspace(*PITCHES[voice.kind], pitches):
            formants = voice.formants(label)
            formants[:2] *= random.normal(1, 0.04, 2)
            formants.sort()
            sounds.append(vowel(voice, formants, f0, 0.2, random))
            labels.append(label)
            truth.append(formants[:2])
    phones = Tier.from_edges("phones", 0.2 * np.arange(len(labels) + 1), labels)
    samples = noisy(np.concatenate(sounds), 60, random)
    return VowelList(samples, Annotation([phones], len(samples) / RATE), np.array(truth))


def are_right(found: object, truth: np.ndarray) -> np.ndarray:
    """For each row of F1 and F2, whether both are within 10% or 75 Hz."""
    return (abs(np.array(found, float) - truth) <= np.maximum(0.1 * truth, 75)).all(axis=1)
