"""Everything that the paper's training learns, and its form in a model file."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.io.archive import Stored, checked
from tiers.paper.finite_state import EDGE, Grammar
from tiers.paper.hmm import STATES, Hmms
from tiers.paper.inventory import LINEAR, LabelInventory
from tiers.paper.perceptron import CONTEXT, Perceptron
from tiers.paper.vocoder import DIMENSIONS, Vocoder
from tiers.phonetics.phones import describe

_ANNOTATOR = "annotator"
_LARGEST = 1e12


class Systems(NamedTuple):
    """`hmms` and `pair_counts` have an entry for each tier, and one for the linear labels."""

    vocoder: Vocoder
    inventory: LabelInventory
    grammar: Grammar  # of the linear labels
    annotator: Hmms  # labelled the training data, and labels references
    hmms: dict[str, Hmms]
    mlps: dict[str, Perceptron]  # empty unless they were asked for
    pair_counts: dict[str, NDArray[np.int64]]

    def settings(self) -> dict[str, Any]:
        return {
            "phones": [phone.ipa for phone in self.inventory.phones],
            "labels": self.inventory.names[LINEAR],
            "mlps": list(self.mlps),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        """A part's arrays are numbered, in an order that is part of the model format."""
        parts: dict[str, Iterable[Any]] = {
            "vocoder": (self.vocoder.bands, self.vocoder.smoothing),
            "grammar": (self.grammar.symbols, self.grammar.arcs),
        }
        for name, hmms in (self.hmms | {_ANNOTATOR: self.annotator}).items():
            own = hmms.gaussians
            parts[f"hmm/{name}"] = own.means, own.variances, own.weights, hmms.stay
        for name, mlp in self.mlps.items():
            hidden = mlp.hidden_weights, mlp.hidden_biases
            parts[f"mlp/{name}"] = *hidden, mlp.output_weights, mlp.output_biases
        parts |= {f"pairs/{name}": [counts] for name, counts in self.pair_counts.items()}
        return {f"{key}/{n}": array for key, part in parts.items() for n, array in enumerate(part)}

    @classmethod
    def from_stored(cls, stored: Stored) -> Systems:
        """The kernels check no bounds, so every array must have its shape and type."""

        def part(key: str, kind: str, *shapes: tuple[int | None, ...]) -> list[NDArray[Any]]:
            return [checked(stored.arrays, f"{key}/{n}", kind, s) for n, s in enumerate(shapes)]

        def hmms(name: str, n_elements: int) -> Hmms:
            states = n_elements * STATES
            moments = states, None, DIMENSIONS
            shapes = moments, moments, (states, None), (states,)
            means, variances, weights, stay = part(f"hmm/{name}", "f8", *shapes)
            if not 0 < stay.min() <= stay.max() < 1 or variances.min() <= 0 or weights.min() < 0:
                raise ValueError(f"the HMMs of {name} have impossible parameters")
            return Hmms(Gaussians(means, variances, weights), stay)

        def perceptron(name: str) -> Perceptron:
            hidden, outputs = 2 * sizes[name], sizes[name]
            shapes = (CONTEXT * DIMENSIONS, hidden), (hidden,), (hidden, outputs), (outputs,)
            first, first_biases, second, second_biases = part(f"mlp/{name}", "f4", *shapes)
            return Perceptron(
                hidden_weights=first,
                hidden_biases=first_biases,
                output_weights=second,
                output_biases=second_biases,
            )

        inventory = LabelInventory(map(describe, stored.settings["phones"]))
        if inventory.names[LINEAR] != stored.settings["labels"]:
            raise ValueError("its labels are not those of its phones")
        sizes = {name: len(symbols) for name, symbols in inventory.names.items()}
        if any(np.abs(array).max() > _LARGEST for array in stored.arrays.values()):
            raise ValueError("it has numbers that are out of range")
        bands, smoothing = part("vocoder", "f8", (DIMENSIONS, 2, 6), (1, 6))
        symbols, arcs = part("grammar", "i4", (None,), (None, 2))
        pairs = {n: part(f"pairs/{n}", "i8", (size + 1,) * 2)[0] for n, size in sizes.items()}
        if (
            not 0 <= symbols.min() <= symbols.max() < sizes[LINEAR]
            or not EDGE == arcs.min() <= arcs.max() < len(symbols)
            or any(counts.min() < 0 for counts in pairs.values())
        ):
            raise ValueError("its grammar does not fit its labels")
        return cls(
            Vocoder(bands=bands, smoothing=smoothing),
            inventory,
            Grammar(symbols=symbols, arcs=arcs),
            hmms(_ANNOTATOR, sizes[LINEAR]),
            {name: hmms(name, size) for name, size in sizes.items()},
            {name: perceptron(name) for name in stored.settings["mlps"]},
            pairs,
        )
