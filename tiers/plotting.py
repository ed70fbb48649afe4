"""A waveform, a spectrogram and every tier, on one time axis."""

from __future__ import annotations

import os
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from tiers.annotation import Annotation, Tier
from tiers.errors import TiersError
from tiers.files import PathLike
from tiers.formats import read_annotation
from tiers.io.audio import Audio, AudioSource, load_audio
from tiers.measurement.figures import PLAIN_TEXT, Picture
from tiers.measurement.formants import formants_at
from tiers.measurement.pitch import track_pitch
from tiers.measurement.spectra import power_spectra
from tiers.measurement.voices import ceiling_for
from tiers.phonetics.phone_sets import is_pause
from tiers.util.clock import FRAMES

if TYPE_CHECKING:
    from tiers.model import Model

_RATE = 16_000
_DPI = 130
# Inches.
_WAVEFORM, _SPECTROGRAM, _TIER, _ELEMENT = 0.9, 2.6, 0.56, 0.13
_TOP, _BOTTOM, _RIGHT = 0.35, 0.55, 0.65
_PER_SECOND, _WIDTHS = 4.0, (8.0, 22.0)

_WINDOW_SECONDS = 0.010  # a Gaussian with the 260 Hz bandwidth of a wide-band spectrogram
_DYNAMIC_RANGE = 55.0
_HEARD_BESIDE = 5.0  # seconds around the picture that a model also hears
_VISIBLE = 0.25  # the probability that an element must reach to get a row
_FONT_SIZES = (10.0, 8.0, 6.0)
_INK, _PITCH_INK, _FORMANT_INK, _ALARM = "#22303c", "#0b6fd6", "#d62718", "#f4a6a0"
_PLAIN = dict.fromkeys(("words", "phones", "syllables", "said"), "#f3efe4") | {"mismatch": _ALARM}
_PASTELS = [tuple(0.55 + 0.45 * np.array(colormaps["tab20"](i)[:3])) for i in range(20)]


def plot(
    annotation: Annotation | PathLike,
    audio: AudioSource | None = None,
    *,
    sample_rate: int | None = None,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    tiers: list[str] | tuple[str, ...] | None = None,
    f0: bool = False,
    formants: bool = False,
    max_frequency: float = 8000.0,
    title: str | None = None,
    posteriorgram: bool = False,
    model: Model | PathLike | None = None,
) -> Figure:
    """Draw an annotation from `start` to `end` seconds, under its recording if there is one.

    `tiers` chooses the tiers and their order. `f0` and `formants` go on the spectrogram. With
    `posteriorgram`, each tier that the `model` has is followed by its elements' probabilities.
    """
    if not isinstance(annotation, Annotation):
        annotation = read_annotation(annotation)
    source = annotation.audio if audio is None else audio
    sound = None
    if source is not None:
        sound = load_audio(source, sample_rate=sample_rate, rate=_RATE, channel=channel)
    duration = max(annotation.duration, sound.duration if sound else 0)
    start, end = max(start or 0.0, 0.0), min(duration if end is None else end, duration)
    if not start < end:
        raise TiersError(f"nothing to draw from {start:g} to {end:g} s of {duration:g} s")
    if not 0 < max_frequency <= _RATE / 2:
        raise TiersError(f"the highest frequency must be from 1 to {_RATE // 2} Hz")
    if missing := [name for name in tiers or () if not annotation.called(name)]:
        raise TiersError(f"no tier {missing[0]!r}; the tiers are {', '.join(annotation.names)}")
    shown = (
        [tier for name in tiers for tier in annotation.called(name)] if tiers else annotation.tiers
    )
    rows: list[Tier | _Degrees] = list(shown)
    if posteriorgram:
        rows = _with_degrees(shown, model, sound, start, end, every=not tiers)
    heights = [_WAVEFORM, _SPECTROGRAM] * bool(sound)
    heights += [
        _TIER if isinstance(row, Tier) else _ELEMENT * (len(row.elements) + 1) for row in rows
    ]
    width = float(np.clip(_PER_SECOND * (end - start), *_WIDTHS))
    figure, panels = _panels(heights or [_TIER], width, [row.name for row in rows], start, end)
    if sound:
        _draw_waveform(panels[0], sound, start, end, round(width * _DPI))
        _draw_spectrogram(panels[1], sound, start, end, round(width * _DPI), max_frequency)
        if f0 or formants:
            _draw_tracks(panels[1], sound, start, end, f0, formants)
    hidden = 0
    for panel, row in zip(panels[2 * bool(sound) :], rows, strict=False):
        if isinstance(row, Tier):
            hidden += _draw_tier(panel, row, start, end, width)
        else:
            _draw_degrees(panel, row)
    name = Path(sound.name).name if sound and sound.name != "audio" else ""
    panels[0].set_title(name if title is None else title, loc="left", fontsize=10, **PLAIN_TEXT)
    if hidden:
        note = f"{hidden:,} of the labels did not fit; a shorter time range shows them"
        panels[0].set_title(note, loc="right", fontsize=8, color="grey")
    return figure


class _Degrees(NamedTuple):
    """A tier's posteriorgram from `start` to `end`, with the elements that show in it."""

    name: str
    elements: list[str]
    probabilities: np.ndarray
    start: float
    end: float


def _with_degrees(
    shown: list[Tier],
    model: Model | PathLike | None,
    sound: Audio | None,
    start: float,
    end: float,
    *,
    every: bool,
) -> list[Tier | _Degrees]:
    """Each posteriorgram under its tier. With `every`, those that have no tier here come last."""
    from tiers.alignment.posteriorgram import posteriorgram
    from tiers.loading import load

    if sound is None:
        raise TiersError("a posteriorgram needs the recording; give the audio too")
    first, last = (
        max(min(start, sound.duration) - _HEARD_BESIDE, 0),
        min(end + _HEARD_BESIDE, sound.duration),
    )
    ready = load(model) if model is None or isinstance(model, str | os.PathLike) else model
    found, degrees = posteriorgram(ready, sound.between(first, last)), {}
    visible = (first + found.times >= start) & (first + found.times <= end)
    last = first + float(FRAMES.seconds(len(found.times)))
    for name, (elements, probabilities) in found.items():
        kept = np.flatnonzero(probabilities[visible].max(0, initial=0) > _VISIBLE)
        # Consonants first: the names of vowel qualities are their letters.
        kept = np.array(sorted(kept, key=lambda index: len(elements[index]) < 4), int)
        if len(kept) and (name != "phones" or len(found) == 1):
            names = [elements[index] for index in kept]
            degrees[name] = _Degrees(name, names, probabilities[:, kept], first, last)
    lowest = {tier.kind: tier for tier in shown}
    rows: list[Tier | _Degrees] = []
    for tier in shown:
        rows.append(tier)
        if lowest[tier.kind] is tier and tier.kind in degrees:
            rows.append(degrees.pop(tier.kind))
    return rows + list(degrees.values()) * (every or len(rows) == len(shown))


def _draw_degrees(panel: Axes, degrees: _Degrees) -> None:
    count, limits = len(degrees.elements), panel.get_xlim()
    panel.imshow(
        degrees.probabilities.T,
        cmap="Blues",
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
        extent=(degrees.start, degrees.end, count - 0.5, -0.5),
    )
    panel.set(xlim=limits, ylim=(count, -1))
    panel.hlines(range(count), *limits, color="grey", linewidth=0.2)
    panel.set_yticks(range(count), degrees.elements, fontsize=7, **PLAIN_TEXT)


def _panels(
    heights: list[float], width: float, names: list[str], start: float, end: float
) -> tuple[Figure, list[Axes]]:
    left = max(0.9, 0.3 + 0.075 * max(map(len, names), default=0))
    across, down = left + width + _RIGHT, _TOP + sum(heights) + _BOTTOM
    figure = Picture(figsize=(across, down), dpi=_DPI)
    panels = []
    for height, bottom in zip(heights, down - _TOP - np.cumsum(heights), strict=True):
        panel = figure.add_axes((left / across, bottom / down, width / across, height / down))
        panel.set(xlim=(start, end))
        panel.tick_params(labelsize=8)
        panels.append(panel)
    for panel in panels[:-1]:
        panel.sharex(panels[-1])
        panel.xaxis.set_visible(False)
    panels[-1].ticklabel_format(axis="x", useOffset=False)
    panels[-1].set_xlabel("time (s)", fontsize=9)
    return figure, panels


def _draw_waveform(panel: Axes, sound: Audio, start: float, end: float, pixels: int) -> None:
    first = int(start * sound.rate)
    samples = sound.samples[first : int(end * sound.rate) + 1]
    panel.set_yticks([])
    if len(samples) <= 4 * pixels:
        panel.plot((first + np.arange(len(samples))) / sound.rate, samples, c=_INK, linewidth=0.6)
        return
    cuts = np.linspace(0, len(samples), 2 * pixels, endpoint=False).astype(int)
    lows, highs = np.minimum.reduceat(samples, cuts), np.maximum.reduceat(samples, cuts)
    panel.fill_between((first + cuts) / sound.rate, lows, highs, color=_INK, linewidth=0.4)


def _draw_spectrogram(
    panel: Axes, sound: Audio, start: float, end: float, pixels: int, max_frequency: float
) -> None:
    # Where a pixel spans more than a window, it is the mean of several.
    repeats = int(np.clip((end - start) / pixels / 0.003, 1, 12))
    times = start + (end - start) * (np.arange(pixels * repeats) + 0.5) / (pixels * repeats)
    power = sum(
        power_spectra(sound, times[offset::repeats], _WINDOW_SECONDS, 512)
        for offset in range(repeats)
    )
    kilohertz = np.fft.rfftfreq(512, 1000 / sound.rate)
    decibels = 10 * np.log10(power * (kilohertz**2 + 0.1) + 1e-20)  # 6 dB an octave
    top = max(np.percentile(decibels, 99.9), -120)
    panel.imshow(
        decibels.T,
        cmap="Greys",
        vmin=np.clip(np.percentile(decibels, 20), top - _DYNAMIC_RANGE, top - 25),  # noise is white
        vmax=top,
        origin="lower",
        aspect="auto",
        extent=(start, end, 0, kilohertz[-1]),
    )
    panel.set_ylim(0, max_frequency / 1000)
    panel.set_ylabel("frequency (kHz)", fontsize=9)


def _draw_tracks(
    panel: Axes, sound: Audio, start: float, end: float, f0: bool, formants: bool
) -> None:
    pitch = track_pitch(sound)
    inside = (pitch.times >= start) & (pitch.times <= end)
    step = int(inside.sum()) // 6000 + 1
    times, hertz = pitch.times[inside][::step], pitch.hertz[inside][::step]
    voiced = ~np.isnan(hertz)
    if formants and voiced.any():
        # Creaky vowels have formants but no F0, so loudness below 1.5 kHz counts too.
        power = power_spectra(sound, times, 0.030, 512)[:, 6:48].sum(axis=1)
        clear = times[voiced | (power > 0.3 * np.median(power[voiced]))]
        found = formants_at(sound, clear, ceiling=ceiling_for(hertz))
        panel.plot(clear, found / 1000, ".", color=_FORMANT_INK, markersize=3)
    if f0:
        scale = panel.twinx()
        scale.plot(times, hertz, color="white", linewidth=3.2)
        scale.plot(times, hertz, color=_PITCH_INK, linewidth=1.6)
        usual, high = np.percentile(hertz[voiced], [50, 98]) if voiced.any() else (150, 250)
        scale.set_ylim(0, min(1.3 * high, 3 * usual))  # a stray high F0 must not flatten the rest
        scale.set_ylabel("F0 (Hz)", color=_PITCH_INK, fontsize=9)
        scale.tick_params(labelsize=8, colors=_PITCH_INK)


def _draw_tier(panel: Axes, tier: Tier, start: float, end: float, inches: float) -> int:
    """Draw a tier as a row of boxes. Returns how many labels had no room."""
    panel.set(ylim=(0, 1), yticks=[])
    panel.set_ylabel(tier.name, rotation=0, ha="right", va="center", fontsize=9, **PLAIN_TEXT)
    visible = np.flatnonzero((tier.ends > start) & (tier.starts < end))
    starts, ends = np.maximum(tier.starts[visible], start), np.minimum(tier.ends[visible], end)
    labels = [" ".join(tier.labels[index].split()) for index in visible]
    points_per_second = 72 * inches / (end - start)
    if tier.points:
        panel.vlines(starts, 0.75, 1, color=_INK, linewidth=1)
        gaps = np.diff(starts, prepend=-np.inf, append=np.inf)
        rooms = np.minimum(gaps[:-1], gaps[1:])
    else:
        rooms = ends - starts
        corners = np.stack([starts, starts, ends, ends], axis=1)
        boxes = np.stack([corners, np.broadcast_to([0, 1, 1, 0], corners.shape)], axis=2)
        fills = _fills(tier)
        crowded = len(labels) > 20 * inches
        panel.add_collection(
            PolyCollection(
                list(boxes),
                facecolors=[fills[tier.labels[index]] for index in visible],
                edgecolors=_INK,
                linewidths=0 if crowded else 0.6,
                rasterized=crowded,
            ),
            autolim=False,
        )
    middles = ((starts + ends) / 2).tolist()
    rooms = (rooms * points_per_second).tolist()
    return sum(not _write(panel, *each) for each in zip(labels, middles, rooms, strict=True))


def _fills(tier: Tier) -> dict[str, str | tuple]:
    """A colour for each label, the same in any time range; white for a pause."""
    plain = _PLAIN.get(tier.kind)
    return {
        label: "white" if is_pause(label) else plain or _PASTELS[2 * n % 20 + n // 10 % 2]
        for n, label in enumerate(sorted(set(tier.labels)))
    }


def _write(panel: Axes, label: str, middle: float, room: float) -> bool:
    """Write a label level if it fits in `room` points, or else upright and perhaps cut short."""
    if not label:
        return True
    if room < 0.85 * _FONT_SIZES[-1]:
        return False
    ems = sum(map(_width, label))
    size, rotation = next((size for size in _FONT_SIZES if ems * size < room - 1), 0.0), 0
    if not size:
        size, height = _FONT_SIZES[-1], 72 * _TIER - 2
        rotation, length = (90, height) if room < height else (0, room)
        if ems * size > length:
            label = label[: max(1, int(len(label) * (length / size - 1) / ems))] + "…"
    panel.text(
        middle, 0.47, label, size=size, rotation=rotation, ha="center", va="center", **PLAIN_TEXT
    ).set_clip_on(True)
    return True


def _width(character: str) -> float:
    """Roughly, in ems: measuring every label would take longer than the rest of the drawing."""
    if unicodedata.combining(character):
        return 0.0
    if character in "mwMW" or unicodedata.east_asian_width(character) == "W":
        return 0.95
    return 0.33 if character in "iljtfrI .,'-ːɪ" else 0.7 if character.isupper() else 0.6
