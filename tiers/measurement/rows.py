"""The rows of the two tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tiers.files import PathLike
from tiers.io.tables import write_table

if TYPE_CHECKING:
    from pandas import DataFrame


class Measurement(NamedTuple):
    """One phone, in seconds and hertz. None stands for what does not apply or was not found."""

    speaker: str | None
    word: str | None
    phone: str
    ipa: str | None
    stress: int | None
    previous: str | None
    next: str | None
    position: str | None
    start: float
    end: float
    duration: float
    confidence: float | None
    voiced_share: float | None
    closure: float | None = None
    burst: float | None = None
    burst_time: float | None = None
    vot: float | None = None
    f0: float | None = None
    f1: float | None = None
    f2: float | None = None
    f3: float | None = None
    f0_20: float | None = None
    f1_20: float | None = None
    f2_20: float | None = None
    f3_20: float | None = None
    f0_80: float | None = None
    f1_80: float | None = None
    f2_80: float | None = None
    f3_80: float | None = None
    formant_ceiling: float | None = None
    timing_source: str | None = None
    formant_doubt: str | None = None
    b1: float | None = None
    b2: float | None = None
    b3: float | None = None
    f1_lobanov: float | None = None
    f2_lobanov: float | None = None
    f0_semitones: float | None = None
    intensity: float | None = None
    h1_h2: float | None = None
    h1_h2_corrected: float | None = None
    cpp: float | None = None
    centre_of_gravity: float | None = None
    spectral_sd: float | None = None
    skewness: float | None = None
    kurtosis: float | None = None
    said: str | None = None
    utterance_number: int | None = None
    word_number: int | None = None
    previous_word: str | None = None
    next_word: str | None = None
    syllable_number: int | None = None
    syllable_count: int | None = None
    syllable_position: str | None = None
    speech_rate: float | None = None
    overlap: float | None = None


class TrackPoint(NamedTuple):
    """One moment of the vowel that begins at `start`."""

    speaker: str | None
    word: str | None
    phone: str
    start: float
    percent: int
    time: float
    f0: float | None
    f1: float | None
    f2: float | None
    f3: float | None
    b1: float | None
    b2: float | None
    b3: float | None
    f1_lobanov: float | None
    f2_lobanov: float | None
    f0_semitones: float | None


COLUMNS, TRACK_COLUMNS = Measurement._fields, TrackPoint._fields


class _Table(list):
    columns: tuple[str, ...]

    def to_frame(self) -> DataFrame:
        from pandas import DataFrame

        return DataFrame(self, columns=self.columns)

    def save(self, path: PathLike) -> None:
        """Write a table: with commas for `.csv`, and otherwise with tabs."""
        write_table(path, self.columns, self)


class Tracks(_Table, list[TrackPoint]):
    """A recording's formant and F0 tracks, vowel by vowel."""

    columns = TRACK_COLUMNS


class Measurements(_Table, list[Measurement]):
    """A recording's rows, in time order, and its `tracks`."""

    columns = COLUMNS
    tracks: Tracks
