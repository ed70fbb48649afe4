"""Labelled stretches of time: intervals, tiers of them, and a recording's annotation."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from tiers.files import PathLike
    from tiers.io.audio import Audio

COLUMNS = ("tier", "start", "end", "label", "confidence")

_STANDARD_KINDS = dict.fromkeys(["phone", "phones", "phoneme", "phonemes"], "phones")
_STANDARD_KINDS |= dict.fromkeys(["word", "words"], "words")


@dataclass(frozen=True, order=True, slots=True)
class Interval:
    """A label from `start` to `end` seconds. A point starts and ends at the same time."""

    start: float
    end: float
    label: str
    confidence: float | None = field(default=None, compare=False)

    @property
    def duration(self) -> float:
        return self.end - self.start


class Tier(Sequence[Interval]):
    """A named sequence of intervals in time order, stored as columns.

    There may be gaps between intervals. `confidences` is None, or has NaN where one is missing.
    With `points`, the tier marks instants, as Praat's point tiers do. Where they are known,
    `speaker` is whose tier it is, `channel` the one that carries their voice (from 1; None is the
    mix), and `parent` the tier that it depends on in ELAN.
    """

    def __init__(
        self,
        name: str,
        intervals: Iterable[Interval] = (),
        *,
        points: bool = False,
        speaker: str | None = None,
        channel: int | None = None,
        parent: str | None = None,
    ):
        intervals = list(intervals)
        self.name = name
        self.points = points
        self.speaker = speaker
        self.channel = channel
        self.parent = parent
        self.starts: NDArray[np.float64] = np.array([each.start for each in intervals], float)
        self.ends: NDArray[np.float64] = np.array([each.end for each in intervals], float)
        self.labels = [each.label for each in intervals]
        self.confidences: NDArray[np.float64] | None = None
        if any(each.confidence is not None for each in intervals):
            self.confidences = np.array([each.confidence for each in intervals], float)

    @classmethod
    def from_columns(
        cls,
        name: str,
        starts: ArrayLike,
        ends: ArrayLike,
        labels: Iterable[str],
        confidences: ArrayLike | None = None,
        *,
        points: bool = False,
    ) -> Tier:
        """A tier from columns of equal length, with no object made per interval."""
        tier = cls(name, points=points)
        tier.starts, tier.ends = np.asarray(starts, float), np.asarray(ends, float)
        tier.labels = list(labels)
        tier.confidences = None if confidences is None else np.asarray(confidences, float)
        for column in (tier.starts, tier.ends, tier.confidences):
            if column is not None and column.shape != (len(tier),):
                raise ValueError(f"tier {name}: {len(tier)} labels but a column of {column.shape}")
        return tier

    @classmethod
    def from_edges(
        cls,
        name: str,
        edges: ArrayLike,
        labels: Iterable[str],
        confidences: ArrayLike | None = None,
    ) -> Tier:
        """A tier with no gaps, from n + 1 edges and n labels."""
        times = np.asarray(edges, float)
        return cls.from_columns(name, times[:-1], times[1:], labels, confidences)

    @property
    def kind(self) -> str:
        """What the tier holds, whoever speaks: `phones` for `Ann - phones` and for `Phone`."""
        return self.speaker_and_kind()[1]

    def speaker_and_kind(self) -> tuple[str, str]:
        """A TextGrid has no field for a speaker, so MFA, FAVE and we put it in the name."""
        speaker, _, kind = self.name.rpartition(" - ")
        return self.speaker or speaker, _STANDARD_KINDS.get(kind.strip().lower(), kind)

    def renamed(self, name: str) -> Tier:
        """The same intervals under another name."""
        tier = copy(self)
        tier.name, tier.labels = name, list(self.labels)
        return tier

    def of_speaker(self, speaker: str | None, *, named: bool) -> Tier:
        """The tier as this speaker's; with `named`, its name says so, as a TextGrid needs."""
        tier = self.renamed(f"{speaker} - {self.name}" if named and speaker else self.name)
        tier.speaker = speaker or None
        return tier

    def with_intervals(self, intervals: Iterable[Interval]) -> Tier:
        """A tier like this one that holds other intervals."""
        tier, new = copy(self), Tier(self.name, intervals)
        tier.starts, tier.ends, tier.labels = new.starts, new.ends, new.labels
        tier.confidences = new.confidences
        return tier

    def labelled(self) -> list[Interval]:
        """The intervals whose label is not empty."""
        return [interval for interval in self if interval.label.strip()]

    def rows(self) -> Iterator[tuple[float, float, str, float | None]]:
        """Each interval as a plain tuple: start, end, label and confidence."""
        confidences: list[float | None] = [None] * len(self)
        if self.confidences is not None:
            confidences = np.where(np.isnan(self.confidences), None, self.confidences).tolist()  # type: ignore[call-overload]
        return zip(self.starts.tolist(), self.ends.tolist(), self.labels, confidences, strict=True)

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Interval]:
        return (Interval(*row) for row in self.rows())

    @overload
    def __getitem__(self, index: int) -> Interval: ...
    @overload
    def __getitem__(self, index: slice) -> Tier: ...
    def __getitem__(self, index: int | slice) -> Interval | Tier:
        if isinstance(index, slice):
            part = copy(self)
            part.starts, part.ends = self.starts[index], self.ends[index]
            part.labels = self.labels[index]
            part.confidences = None if self.confidences is None else self.confidences[index]
            return part
        confidence = np.nan if self.confidences is None else float(self.confidences[index])
        start, end = float(self.starts[index]), float(self.ends[index])
        return Interval(
            start, end, self.labels[index], None if np.isnan(confidence) else confidence
        )

    def __eq__(self, other: object) -> bool:
        """Tiers are equal when their names, times and labels are."""
        return (
            isinstance(other, Tier)
            and (self.name, self.points, self.labels) == (other.name, other.points, other.labels)
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.ends, other.ends)
        )

    def __repr__(self) -> str:
        shown = " ".join(label or "_" for label in self.labels[:12]) + " ..." * (len(self) > 12)
        return (
            f"<Tier {self.name!r}, {len(self)} {'points' if self.points else 'intervals'}: {shown}>"
        )


class Annotation:
    """The tiers of one recording. Where two tiers share a name, `[name]` gives the first.

    Time runs from `start`, which is 0 but in some TextGrids, to `duration`. If `rough`, the
    times are no more than hints, as those of subtitles are.
    """

    def __init__(
        self,
        tiers: Iterable[Tier],
        duration: float,
        audio: PathLike | Audio | None = None,
        *,
        start: float = 0.0,
        rough: bool = False,
    ):
        self.rough = rough
        self.start = float(start)
        self.tiers = list(tiers)
        self.duration = float(duration)
        self.audio = audio

    @property
    def names(self) -> list[str]:
        return [tier.name for tier in self.tiers]

    def called(self, name: str) -> list[Tier]:
        """The tier of this name, or else every speaker's of this kind."""
        return [self[name]] if name in self else [t for t in self.tiers if t.kind == name]

    def by_speaker(self) -> dict[str, Annotation]:
        """Each speaker's tiers, named by their kind, as in `by_speaker()["Ann"]["phones"]`.

        Tiers that are no one's in particular are under the empty name.
        """
        speakers: dict[str, Annotation] = {}
        for tier in self.tiers:
            speaker, kind = tier.speaker_and_kind()
            empty = Annotation([], self.duration, self.audio, start=self.start)
            own = tier.renamed(kind).of_speaker(speaker, named=False)
            speakers.setdefault(speaker, empty).tiers.append(own)
        return speakers

    def __getitem__(self, name: str) -> Tier:
        if name not in self:
            raise KeyError(f"no tier {name!r}; the tiers are {', '.join(self.names)}")
        return self.tiers[self.names.index(name)]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[Tier]:
        return iter(self.tiers)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Annotation):
            return NotImplemented
        return self.duration == other.duration and self.tiers == other.tiers

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.duration:.2f} s: {', '.join(self.names)}>"

    def rows(self) -> Iterator[tuple[str, float, float, str, float | None]]:
        """Every interval of every tier, in the order of `COLUMNS`."""
        return ((tier.name, *row) for tier in self.tiers for row in tier.rows())

    def save(self, path: PathLike, **options: Any) -> None:
        """Write the format that the extension names; see `tiers.formats.write_annotation`."""
        from tiers.formats import write_annotation

        write_annotation(self, path, **options)

    def plot(self, audio: PathLike | Audio | None = None, **options: Any) -> Figure:
        """Draw the tiers under the waveform and spectrogram; see `tiers.plotting.plot`."""
        from tiers.plotting import plot

        return plot(self, self.audio if audio is None else audio, **options)

    def to_frame(self) -> DataFrame:
        """A pandas data frame with one row per interval."""
        from pandas import DataFrame

        return DataFrame(self.rows(), columns=COLUMNS).astype({"confidence": float})

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.plot().savefig(picture, format="png")
        return picture.getvalue()
