"""The pictures of Christiansen and Allen's paper, drawn from our results."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tiers.segmentation.srn import RecurrentSegmenter
from tiers.segmentation.utterances import Utterances

_SHADES = ("0.1", "0.7")

# Panel title -> series -> place on the axis -> a value for each seed.
Panels = Mapping[str, Mapping[str, Mapping[str, NDArray]]]


def boundary_unit(network: RecurrentSegmenter, corpus: Utterances, *, phones: int = 45) -> Figure:
    """The boundary unit after each of the first phones, dark where a word really ends."""
    activations = network.activations(corpus)
    shown = np.arange(min(phones, len(activations)))
    places = shown + np.cumsum(corpus.initial)[shown]
    ends_word, ends_utterance = (
        np.roll(corpus.starts, -1)[shown],
        np.roll(corpus.initial, -1)[shown],
    )
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    axes = figure.subplots()
    for label, shade, chosen in zip(
        ("end of a word", "inside a word"), _SHADES, (ends_word, ~ends_word), strict=True
    ):
        axes.bar(places[chosen], activations[shown][chosen], color=shade, label=label)
    axes.axhline(float(activations.mean()), color="tab:red", linewidth=1, label="mean")
    labels = [corpus.symbols[code] for code in corpus.codes[shown]] + ["#"] * ends_utterance.sum()
    axes.set_xticks([*places, *(places[ends_utterance] + 1)], labels, parse_math=False)
    axes.set(xlabel="phone just heard (# is a pause)", ylabel="boundary unit", xmargin=0.01)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def bars(panels: Panels, label: str) -> Figure:
    """Two series of percentages side by side: their means and standard deviations."""
    figure = Figure(figsize=(4.5 * len(panels), 3.2), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, series) in zip(row, panels.items(), strict=True):
        for (name, values), shade, shift in zip(series.items(), _SHADES, (-0.2, 0.2), strict=True):
            seeds, places = np.array(list(values.values())), np.arange(len(values))
            means, spreads = seeds.mean(axis=1), seeds.std(axis=1, ddof=1)
            axes.bar(
                places + shift, means, 0.4, yerr=spreads, color=shade, ecolor="0.45", label=name
            )
            axes.set_xticks(places, list(values))
        axes.set(title=title, xlabel=label)
    row[0].set_ylabel("percent of words")
    handles, names = row[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside upper center", ncols=2, frameon=False)
    return figure
