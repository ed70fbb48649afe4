"""All that can be measured in one recording, before its speakers' other recordings are known."""

import os
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Annotation, Tier
from tiers.errors import FormatError, TiersError
from tiers.io.audio import Audio, AudioSource, load_audio, open_audio
from tiers.io.crosstalk import separated
from tiers.measurement import qualities
from tiers.measurement.context import Columns, Speech, cells
from tiers.measurement.formants import analyses, check_ceiling
from tiers.measurement.pitch import PITCH_RANGE, Pitch, track_pitch
from tiers.measurement.stops import Stretches, time_stops
from tiers.measurement.voices import CEILINGS, MIDDLE, POINTS, Vowels, charted
from tiers.phonetics.phone_sets import PhoneSet

RATE = 16_000
TIMINGS = ("signal", "tiers")
# Labels may run this far past the audio, as they do after MP3 coding or rounding to frames.
_OVERHANG = 0.25


@dataclass(frozen=True)
class Options:
    phone_set: str | PhoneSet | None = None
    pitch_range: tuple[float, float] = PITCH_RANGE
    formant_ceiling: float | None = None
    timing: str = "signal"

    def __post_init__(self) -> None:
        check_ceiling(self.formant_ceiling)
        if self.timing not in TIMINGS:
            raise TiersError(f"the timing must be {' or '.join(TIMINGS)}, not {self.timing!r}")

    @property
    def ceilings(self) -> tuple[float, ...]:
        return (self.formant_ceiling,) if self.formant_ceiling else CEILINGS


class Analysis(NamedTuple):
    """One speaker in one recording: the finished columns, and each vowel's candidate formants."""

    speaker: str | None
    columns: Columns
    vowels: Vowels
    rows: NDArray[np.intp]  # of the vowels
    f0: NDArray[np.float64]  # (vowels, points)


def useful_rate(source: AudioSource, sample_rate: int | None = None) -> int | None:
    """The recording's own rate, up to the one that fricatives need."""
    if isinstance(source, str | os.PathLike):
        with open_audio(source) as stream:
            sample_rate = stream.samplerate
    own = source.rate if isinstance(source, Audio) else sample_rate
    return own and min(own, 24_000)


def analyse(
    annotation: Annotation, audio: Audio, speaker: str | None, options: Options
) -> list[Analysis]:
    """`speaker` is whose the tiers are, unless they say."""
    speakers = {
        name: Speech(own, options.phone_set)
        for name, own in annotation.by_speaker().items()
        if any(tier.name == "phones" and not tier.points for tier in own)
    }
    if not speakers:
        raise FormatError(
            f"{audio.name}: its labels have no tier named 'phones', only "
            f"{', '.join(annotation.names)}; rename the tier of phones, or align first"
        )
    speakers = {name: speech for name, speech in speakers.items() if speech.phones}
    heard: dict[Audio, tuple[Audio, Pitch]] = {}
    found = []
    for (name, speech), wide in zip(speakers.items(), _own_sounds(audio, speakers), strict=True):
        if wide not in heard:
            sound = load_audio(wide, rate=RATE)
            heard[wide] = sound, track_pitch(sound, pitch_range=options.pitch_range)
        phones, (sound, pitch) = speech.phones, heard[wide]
        if phones.ends.max() > sound.duration + _OVERHANG:
            raise FormatError(
                f"{sound.name}: lasts {sound.duration:.2f} s, but its phones run to "
                f"{phones.ends.max():.2f} s; are these another recording's labels?"
            )
        columns = speech.columns([each.phones for each in speakers.values() if each is not speech])
        columns |= _timing_columns(speech, sound, pitch, options.timing)
        columns |= _noise_columns(speech, wide)
        rows = speech.vowels()
        times = phones.starts[rows, None] + np.outer((phones.ends - phones.starts)[rows], POINTS)
        f0 = pitch.at(times)
        middles = times[:, MIDDLE]
        tilt = qualities.harmonic_differences(sound, middles, f0[:, MIDDLE])
        prominence = qualities.cepstral_prominences(sound, middles, options.pitch_range)
        columns["h1_h2"] = spread(tilt, rows, len(phones), 2)
        columns["cpp"] = spread(prominence, rows, len(phones), 2)
        vowels = _vowels(speech, rows, analyses(sound, times.ravel(), options.ceilings), f0)
        found.append(Analysis(name or speaker, columns, vowels, rows, f0))
    return found


def _own_sounds(audio: Audio, speakers: dict[str, Speech]) -> list[Audio]:
    """Each speaker's channel: that which their tier names, or else the one that they fill."""
    channels = [speech.channel for speech in speakers.values()]
    if audio.mix is None:
        return [audio] * len(speakers)
    balance = audio.mix.balance
    sounds: dict[int | None, Audio] = {}
    if len(speakers) > 1 and balance.is_shifting:
        leanings = (balance.leaning(speech.phones) for speech in speakers.values())
        channels = [c or int(each.argmax()) + 1 for c, each in zip(channels, leanings, strict=True)]
        sounds |= separated(audio).items()
    sounds |= {each: load_audio(audio, channel=each) for each in set(channels) - set(sounds)}
    return [sounds[each] for each in channels]


def spread(values: NDArray, rows: NDArray, count: int, digits: int) -> list[float | None]:
    """A column of `count` cells, empty but for the `values` in these `rows`."""
    column = np.full(count, np.nan)
    column[rows] = values
    return cells(column, digits)


def _vowels(speech: Speech, rows: NDArray, found: NDArray, f0: NDArray) -> Vowels:
    phones = [speech.described[row] for row in rows]
    labels = (speech.phones.labels[row] for row in rows)
    kinds = [phone.ipa if phone else label for phone, label in zip(phones, labels, strict=True)]
    chart = np.array(list(map(charted, phones)), np.float32).reshape(-1, 3)
    tracks = found.reshape(len(rows), len(POINTS), *found.shape[1:]).swapaxes(1, 2)
    return Vowels(np.array(kinds, str), chart, f0[:, MIDDLE], np.ascontiguousarray(tracks))


def _noise_columns(speech: Speech, sound: Audio) -> Columns:
    phones, rows = speech.phones, speech.fricatives()
    moments = qualities.spectral_moments(sound, phones.starts[rows], phones.ends[rows])
    digits = {"centre_of_gravity": 1, "spectral_sd": 1, "skewness": 3, "kurtosis": 3}
    columns = {
        name: spread(values, rows, len(phones), digits[name])
        for name, values in zip(digits, moments.T, strict=True)
    }
    levels = qualities.intensities(sound, phones.starts, phones.ends)
    return columns | {"intensity": cells(np.where(speech.heard, levels, np.nan), 2)}


def _timing_columns(speech: Speech, sound: Audio, pitch: Pitch, timing: str) -> Columns:
    phones, stops = speech.phones, speech.stops()
    manner, voicing = (speech.tiers.get(name, Tier(name)) for name in ("manner", "voicing"))
    believed = {tier.name for tier in (manner, voicing) if tier and timing == "tiers"}
    believed |= {"manner"} if speech.is_timit else set()
    events = np.full((len(phones), 4), np.nan)
    sources = [("tiers" if voicing else "signal") if heard else None for heard in speech.heard]
    timed = time_stops(stops.values(), sound, pitch, manner, voicing, believed)
    for row, (found, followed) in zip(stops, timed, strict=True):
        events[row], sources[row] = found, "tiers" if followed else "signal"
    closed, burst, ended, voiced = events.T
    closure, release, vot = np.fmin(burst, ended) - closed, ended - burst, voiced - burst
    shares = Stretches(voicing or pitch.voicing(), "voiced").shares(phones.starts, phones.ends)
    return {
        "closure": cells(np.where(closure > 0, closure, np.nan), 6),
        "burst": cells(np.where(release > 0, release, np.nan), 6),
        "burst_time": cells(burst, 6),
        "vot": [each or None for each in cells(vot, 6)],
        "voiced_share": cells(np.where(speech.heard, shares, np.nan), 3),
        "timing_source": sources,
    }
