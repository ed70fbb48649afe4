"""Each tier's probabilities over time, from the sound alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import WINDOW, Decoder
from tiers.errors import ModelError
from tiers.frontend.log_mel import RATE
from tiers.io.audio import AudioSource, load_audio
from tiers.util.clock import FRAMES

if TYPE_CHECKING:
    from pandas import DataFrame

    from tiers.alignment.aligner import Setup


class HasSetup(Protocol):
    @property
    def setup(self) -> Setup: ...


class TierPosteriors(NamedTuple):
    """One tier's elements, and (frames, elements) probabilities whose rows add up to 1."""

    elements: list[str]
    probabilities: NDArray[np.float32]

    def of(self, element: str) -> NDArray[np.float32]:
        if element not in self.elements:
            raise KeyError(f"no element {element!r}; there are {', '.join(self.elements)}")
        return self.probabilities[:, self.elements.index(element)]


@dataclass(frozen=True, eq=False)
class Posteriorgram(Mapping[str, TierPosteriors]):
    """`phones` and each of the model's tiers, by name. `times` are the middles of the frames."""

    tiers: dict[str, TierPosteriors]
    times: NDArray[np.float64]

    def __getitem__(self, name: str) -> TierPosteriors:
        return self.tiers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tiers)

    def __len__(self) -> int:
        return len(self.tiers)

    def __repr__(self) -> str:
        return f"<Posteriorgram of {len(self.times)} frames: {', '.join(self)}>"

    def to_frame(self) -> DataFrame:
        """A pandas data frame with a row for each time, and a column for each (tier, element)."""
        from pandas import DataFrame, Index

        columns = {(name, e): tier.of(e) for name, tier in self.items() for e in tier.elements}
        return DataFrame(columns, index=Index(self.times, name="time"))


def posteriorgram(
    model: HasSetup,
    audio: AudioSource,
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
) -> Posteriorgram:
    """The probability of every element of every tier, each 10 ms. No transcript sways it."""
    if not hasattr(model, "setup"):
        raise ModelError("this model gives no posteriorgram; use one that can align")
    decoder = model.setup.decoder
    sound = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
    recording, tiers = decoder.acoustics.listen(sound.samples), {}
    for start in range(0, len(recording), WINDOW):
        scores = recording[start : start + WINDOW]
        for stream, name in enumerate(["phones", *decoder.inventory.tiers]):
            elements, piece = tier_posteriors(decoder, scores, stream)
            if name not in tiers:
                whole = np.empty((len(recording), len(elements)), np.float32)
                tiers[name] = TierPosteriors(elements, whole)
            tiers[name].probabilities[start : start + WINDOW] = piece
    return Posteriorgram(tiers, FRAMES.centres(len(recording)))


def tier_posteriors(decoder: Decoder, scores: NDArray[np.float32], stream: int) -> TierPosteriors:
    """Of one stream, given its frames' scores. A phone has the sum of its subphones'."""
    acoustics, topology, inventory = decoder.acoustics, decoder.topology, decoder.inventory
    pdfs = slice(*acoustics.edges[stream : stream + 2])
    names = np.array(inventory.elements)[topology.element[pdfs]]
    firsts = np.flatnonzero(np.append(True, names[1:] != names[:-1]))
    each = np.exp(scores[:, pdfs] / acoustics.stream_weights[stream] + acoustics.log_priors[pdfs])
    sums = np.add.reduceat(each, firsts, axis=1)
    return TierPosteriors(
        names[firsts].tolist(), np.divide(sums, sums.sum(1, keepdims=True), dtype=np.float32)
    )
