"""Everything that the paper's training learns, and its form in a model file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.io.archive import Stored
from tiers.paper.hmm import Hmms
from tiers.paper.inventory import LINEAR, Inventory
from tiers.paper.perceptron import Perceptron
from tiers.paper.vocoder import Vocoder
from tiers.phonetics.grammar import Grammar
from tiers.phonetics.phones import describe

_ANNOTATOR = "annotator"


class Systems(NamedTuple):
    """`hmms` and `pair_counts` have an entry for each tier, and one for the linear labels."""

    vocoder: Vocoder
    inventory: Inventory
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
        parts: dict[str, Iterable[Any]] = {"vocoder": self.vocoder, "grammar": self.grammar}
        for name, hmms in (self.hmms | {_ANNOTATOR: self.annotator}).items():
            own = hmms.gaussians
            parts[f"hmm/{name}"] = own.means, own.variances, own.weights, hmms.stay
        parts |= {f"mlp/{name}": mlp for name, mlp in self.mlps.items()}
        parts |= {f"pairs/{name}": [counts] for name, counts in self.pair_counts.items()}
        return {f"{key}/{n}": array for key, part in parts.items() for n, array in enumerate(part)}

    @classmethod
    def from_stored(cls, stored: Stored) -> Systems:
        def part(key: str, count: int) -> list[NDArray[Any]]:
            return [stored.arrays[f"{key}/{n}"] for n in range(count)]

        def hmms(name: str) -> Hmms:
            means, variances, weights, stay = part(f"hmm/{name}", 4)
            return Hmms(Gaussians(means, variances, weights), stay)

        inventory = Inventory(map(describe, stored.settings["phones"]))
        if inventory.names[LINEAR] != stored.settings["labels"]:
            raise ValueError("its labels are not those of its phones")
        return cls(
            Vocoder(*part("vocoder", 2)),
            inventory,
            Grammar(*part("grammar", 2)),
            hmms(_ANNOTATOR),
            {name: hmms(name) for name in inventory.names},
            {name: Perceptron(*part(f"mlp/{name}", 4)) for name in stored.settings["mlps"]},
            {name: part(f"pairs/{name}", 1)[0] for name in inventory.names},
        )
