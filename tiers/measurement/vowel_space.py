"""The vowel space as journals print it."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from tiers.errors import FormatError, TiersError
from tiers.io.tables import read_table
from tiers.measurement.figures import PLAIN_TEXT, Picture

_MOST_PANELS = 36
_PANEL = (4.4, 3.9)  # inches
_COVERAGE = 0.68
_FEWEST_FOR_ELLIPSE = 4
_INKS = [*colormaps["tab10"].colors, *colormaps["tab20b"].colors[::2]]  # type: ignore[attr-defined]

Cells = Mapping[str, Any]


class _Vowel(NamedTuple):
    speaker: str
    vowel: str
    f2: float
    f1: float


def plot_vowels(
    table: Any,
    *,
    normalised: bool = False,
    speakers: Collection[str] = (),
    vowels: Collection[str] = (),
    every_token: bool = False,
    points: bool = True,
    title: str | None = None,
) -> Figure:
    """Draw each vowel's mean and ellipse: a panel a speaker, or all in one if `normalised`.

    `table` is a file from `measure`, a data frame, or the result of `measure` or `measure_corpus`.
    Unstressed vowels and doubtful values are left out, but for `every_token`.
    """
    axes = ("f2_lobanov", "f1_lobanov") if normalised else ("f2", "f1")
    name = table if isinstance(table, str | os.PathLike) else "the table"
    rows = [(place, row) for place, row in _rows(table, axes) if all(_text(row, a) for a in axes)]
    for wanted, columns in ((speakers, ["speaker"]), (vowels, ["ipa", "phone"])):
        named = [_names(row, columns) for _, row in rows]
        if missing := sorted(set(wanted).difference(*named)):
            raise TiersError(f"{name}: has no formants for {missing[0]!r}")
        rows = [row for row, own in zip(rows, named, strict=True) if not wanted or own & {*wanted}]
    tokens = [
        _Vowel(
            _text(row, "speaker"),
            _text(row, "ipa") or _text(row, "phone"),
            *(_number(place, row, axis) for axis in axes),
        )
        for place, row in rows
        if every_token or not (_text(row, "formant_doubt") or _is_unstressed(row, vowels))
    ]
    if not tokens:
        rest = "; --every-token adds the unstressed and doubtful ones" * bool(rows)
        raise FormatError(f"{name}: has no vowel with values of {axes[1]} and {axes[0]}{rest}")
    panels: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for token in tokens:
        panels["" if normalised else token.speaker][token.vowel].append(token[2:])
    if len(panels) > _MOST_PANELS:
        raise TiersError(
            f"{name}: has {len(panels)} speakers, and a picture holds {_MOST_PANELS}; "
            "choose some with --speaker, or draw all in one with --normalised"
        )
    return _draw(panels, "Lobanov" if normalised else "Hz", points, title)


def _rows(table: Any, required: tuple[str, ...]) -> Iterator[tuple[str, Cells]]:
    if isinstance(table, str | os.PathLike):
        return iter(read_table(table, ["phone", *required], aliases={"vowel": "phone"}))
    frame = table if hasattr(table, "to_dict") else table.to_frame()
    return ((f"row {n}", row) for n, row in enumerate(frame.to_dict("records"), 1))


def _text(row: Cells, column: str) -> str:
    """A cell, or nothing where R, pandas or Praat mark it as missing."""
    text = str(row.get(column, ""))
    return "" if text in ("NA", "<NA>", "nan", "NaN", "None", "--undefined--") else text


def _names(row: Cells, columns: list[str]) -> set[str]:
    names = {_text(row, column) for column in columns}
    return names | {_text(row, "phone").rstrip("012")} if "phone" in columns else names


def _is_unstressed(row: Cells, asked_for: Collection[str]) -> bool:
    """Schwa is never stressed, and stays if it was asked for."""
    named = {_text(row, "phone")} | {_text(row, "ipa")} & {"ə", "ɚ"}
    return _text(row, "stress") in ("0", "0.0", "0,0") and named.isdisjoint(asked_for)


def _number(place: str, row: Cells, column: str) -> float:
    text = _text(row, column)
    # Many spreadsheets write a decimal comma. In 1,234 Hz it parts the thousands.
    thousands = column in ("f1", "f2") and re.fullmatch(r"\d[,.'\s]\d{3}([,.]\d+)?", text)
    with suppress(ValueError):
        value = float((text[0] + text[2:] if thousands else text).replace(",", "."))
        if math.isfinite(value):
            return value
    raise FormatError(f"{place}: {column} is {text!r}, which is not a number")


def _draw(
    panels: Mapping[str, Mapping[str, list]], unit: str, points: bool, title: str | None
) -> Figure:
    across = math.ceil(math.sqrt(len(panels)))
    down = math.ceil(len(panels) / across)
    scale = 1.4 if len(panels) == 1 else 1
    size = scale * _PANEL[0] * across, scale * _PANEL[1] * down
    figure = Picture(figsize=size, dpi=300 if len(panels) <= 4 else 150, layout="constrained")
    inks = dict(zip(sorted({v for own in panels.values() for v in own}), cycle(_INKS)))
    first = None
    for number, (speaker, own) in enumerate(sorted(panels.items()), 1):
        panel = figure.add_subplot(down, across, number, sharex=first, sharey=first)
        first = first or panel
        for vowel, values in sorted(own.items()):
            _draw_vowel(panel, vowel, np.array(values), inks[vowel], points)
        panel.set(xlabel=f"F2 ({unit})", ylabel=f"F1 ({unit})")
        panel.set_title(speaker, **PLAIN_TEXT)
        panel.grid(color="0.92", linewidth=0.5)
        panel.set_axisbelow(True)
    figure.axes[0].invert_xaxis()
    figure.axes[0].invert_yaxis()
    if title:
        figure.suptitle(title, **PLAIN_TEXT)
    return figure


def _draw_vowel(panel: Axes, vowel: str, values: NDArray, ink: Any, points: bool) -> None:
    mean, (f2, f1) = values.mean(axis=0), values.T
    if points:
        alpha = float(np.clip(4 / np.sqrt(len(values)), 0.05, 0.45))
        panel.scatter(f2, f1, s=7, color=ink, alpha=alpha, lw=0, rasterized=len(values) > 2000)
    if len(values) >= _FEWEST_FOR_ELLIPSE:
        variances, directions = np.linalg.eigh(np.cov(values.T))
        radii = np.sqrt(-2 * np.log(1 - _COVERAGE) * variances.clip(0))
        angles = np.linspace(0, 2 * np.pi, 100)
        outline = mean + np.column_stack([np.cos(angles), np.sin(angles)]) * radii @ directions.T
        panel.fill(*outline.T, facecolor=(*ink, 0.07), edgecolor=ink, linewidth=1)
    panel.update_datalim([mean])
    panel.autoscale_view()
    halo = [withStroke(linewidth=3, foreground="white")]
    panel.text(
        mean[0], mean[1], vowel, size=14, ha="center", va="center", path_effects=halo, **PLAIN_TEXT
    )
