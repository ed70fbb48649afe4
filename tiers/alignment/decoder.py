"""An acoustic model and a topology, and what they make of a stretch of sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.calibration import Calibration
from tiers.acoustic.durations import Durations
from tiers.acoustic.model import AcousticModel, FrameScores
from tiers.alignment import departures
from tiers.alignment.hypothesis import Hypothesis, TieredHypothesis
from tiers.search.joint import MAX_SHIFT, Product, StatePath, pdfs_of, run_edges, timed_path
from tiers.search.lattice import BETWEEN_WORDS, ORIGIN, Variant, phone_loop
from tiers.search.medians import Chain, lengths_within_reach, median_edges
from tiers.search.product import Steps
from tiers.search.topology import CENTRE, GARBAGE_PHONE, HURRY, PAUSE_PHONE, Inventory, Topology
from tiers.util.jit import kernel

WINDOW = 3000  # frames searched at a time, which bounds the memory of a long recording
_LOOKAHEAD = 150  # frames at a window's end that the search cannot be sure of
_FREE_BEAM = 16.0
_RAISING = 1.0  # chosen on the TIMIT sample


@dataclass(frozen=True, eq=False)
class Decoder:
    acoustics: AcousticModel
    topology: Topology
    inventory: Inventory
    bigram: NDArray[np.float32]  # (phones, phones) log weights, for decoding with no transcript
    lags: bool = True
    durations: Durations | None = None
    # (phones, phones): log odds that a phone is said as another, or at PAUSE_PHONE, not at all.
    variant_odds: NDArray[np.float32] | None = None

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def calibration(self) -> Calibration:
        return self.acoustics.calibration

    def decode(self, recording: FrameScores) -> TieredHypothesis:
        """The likeliest phones and tiers, with no transcript."""
        pieces, start = [], 0
        while start < len(recording):
            scores = recording[start : start + WINDOW]
            origin = np.full(len(self.bigram), np.array((0, BETWEEN_WORDS, 0), ORIGIN))
            phones = np.arange(len(self.bigram), dtype=np.int32)
            first = self.hypothesis(scores, self._free_path(scores), phones, origin)
            if self.variant_odds is not None and (raised := self.raised(scores)) is not None:
                schwas = first.phones == self.inventory.phones.index("ə")
                first.phones[schwas & (first.sums(raised) > 0)] = self.inventory.phones.index("ɪ")
            stop = len(scores) if start + len(scores) == len(recording) else safe_cut(first)
            pieces.append(self.second_pass(scores[:stop], first.between(0, stop)))
            start += stop
        return TieredHypothesis.joined(pieces)

    def hypothesis(
        self,
        scores: NDArray[np.float32],
        path: StatePath,
        phones: NDArray[np.int32],
        origin: NDArray[np.void],
    ) -> Hypothesis:
        """A path through nodes that have these `phones` and `origin`."""
        nodes, edges = path.visits()
        fit = self._llr(scores, path.steps), self.acoustics.ceiling(scores)
        return Hypothesis(phones[nodes], np.diff(edges), origin[nodes], path.steps, *fit)

    def second_pass(self, scores: NDArray[np.float32], first: Hypothesis) -> TieredHypothesis:
        """Let the tiers find their own timing, and the phones depart from the dictionary."""
        variants: Sequence[Variant] = ()
        if self.variant_odds is not None and (weight := self.calibration.variant_weight):
            variants = departures.proposals(
                first, self.phone_llrs(scores), -weight * self.variant_odds
            )
        return self.timed(scores, first.phones, first.edges, first.origin, variants=variants)

    def timed(
        self,
        scores: NDArray[np.float32],
        phones: NDArray[np.int32],
        edges: NDArray[np.int64],
        origin: NDArray[np.void],
        *,
        shift: int = MAX_SHIFT,
        variants: Sequence[Variant] = (),
    ) -> TieredHypothesis:
        """The second pass over a phone string whose frame edges are known to within `shift`."""
        topology, posteriors = self.topology, self.acoustics.posteriors
        path, said = timed_path(
            phones, edges, topology, scores, lags=self.lags, shift=shift, variants=variants
        )
        visited, edges = path.visits()
        lengths, said, expected = np.diff(edges), said[edges[:-1]], phones[visited]
        fit = self._llr(scores, path.steps), self.acoustics.ceiling(scores)
        shifts = self._shifts(scores, path.steps, fit[0], edges)
        for garbage in np.flatnonzero(said == GARBAGE_PHONE):
            inside = slice(edges[garbage], edges[garbage + 1])
            path.steps[inside] = self._free_path(scores[inside]).steps
        elements = topology.element[pdfs_of(path.steps, topology)]
        if self._voicing and (cost := self.calibration.voicing_cost) is not None:
            stream, choices = self._voicing
            heard = [posteriors(scores, stream, self._pdfs[[c] * len(scores)]) for c in choices]
            elements[:, stream] = departures.voicing(elements[:, stream], choices, heard, cost)
        spans = self._rivals[elements[:, : len(self.acoustics.stream_weights)]]
        sure = np.stack([posteriors(scores, k, spans[:, k]) for k in range(spans.shape[1])], 1)
        said_sure = sure[:, 0].copy()
        if (changed := np.repeat(said != expected, lengths)).any():
            spans = self._phone_pdfs[np.repeat(expected, lengths)[changed]]
            sure[changed, 0] = posteriors(scores[changed], 0, spans)
        return TieredHypothesis(
            *(said, lengths, origin[visited], path.steps, *fit),
            *(expected, elements, sure, said_sure, shifts),
        )

    def phone_llrs(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, phones): the LLR of each phone's best pdf. Garbage has the pause's."""
        return _maxima(scores, self._phone_pdfs) / self.acoustics.stream_weights[0]

    def raised(self, scores: NDArray[np.float32]) -> NDArray[np.float32] | None:
        """Above 0 on the frames where a schwa would be a high one, if the phones can show it.

        A network learns which reduced vowel the dictionary writes, so it is asked about two others.
        """
        phones = self.inventory.phones
        if not {"ə", "ɪ", "ʌ"} <= set(phones):
            return None
        llrs = self.phone_llrs(scores)
        return llrs[:, phones.index("ɪ")] - llrs[:, phones.index("ʌ")] + _RAISING

    def _llr(self, scores: NDArray[np.float32], steps: Steps) -> NDArray[np.float32]:
        return np.take_along_axis(scores, pdfs_of(steps, self.topology), axis=1).sum(1)

    def _shifts(
        self,
        scores: NDArray[np.float32],
        steps: Steps,
        llr: NDArray[np.float32],
        phone_edges: NDArray[np.int64],
    ) -> NDArray[np.float64]:
        """How far each frame moves when every subphone starts at the median of where it may."""
        if (scale := self.calibration.timing_scale) is None:
            return np.zeros(len(scores))
        topology = self.topology
        units = np.where(steps["crossed"] & 1, steps["right"], steps["left"])
        edges = np.union1d(phone_edges, run_edges(units))
        units = units[edges[:-1]]
        before, after = np.append(PAUSE_PHONE, units[:-1]), np.append(units[1:], PAUSE_PHONE)
        states = (before, units, 1), (units, CENTRE, 0), (units, after, 0)
        pdfs = np.stack([topology.pdfs[state] for state in states], axis=1)
        skipped = np.stack((topology.has_head[units], topology.has_tail[units]), axis=1)
        lengths = lengths_within_reach(edges)
        weights = np.ones(lengths.shape, np.float32)
        if self.durations:
            subphones = np.where(units == GARBAGE_PHONE, 0, topology.unit_elements[units, 0])
            weights = self.durations.densities(subphones, np.diff(edges), lengths)
        chain = Chain(edges, pdfs, np.exp(scale * HURRY * skipped), weights)
        medians = median_edges(chain, scores, llr, scale)
        return np.interp(np.arange(len(scores)), edges, medians - edges)

    def _free_path(self, scores: NDArray[np.float32]) -> StatePath:
        return self._loop.paths(scores, beam=_FREE_BEAM)[0]

    @cached_property
    def _loop(self) -> Product:
        return Product(phone_loop(self.bigram), self.topology, lags=False)

    @cached_property
    def _pdfs(self) -> NDArray[np.int64]:
        """(elements + 1, 2): the range of each element's pdfs."""
        edges = np.searchsorted(self.topology.element, range(len(self.inventory.elements) + 2))
        return np.stack((edges[:-1], edges[1:]), axis=1)

    @cached_property
    def _phone_pdfs(self) -> NDArray[np.int64]:
        """(phones, 2): and of each phone's."""
        subphones, units = self.topology.unit_elements[:, 0].copy(), self.topology.first_unit
        subphones[GARBAGE_PHONE] = subphones[PAUSE_PHONE]
        ends = self._pdfs[subphones[units[:-1]], 0], self._pdfs[subphones[units[1:] - 1], 1]
        return np.stack(ends, axis=1)

    @cached_property
    def _rivals(self) -> NDArray[np.int64]:
        """For each element, the pdfs whose probability is its own: a subphone has its phone's."""
        spans, topology = self._pdfs.copy(), self.topology
        spans[topology.unit_elements[:, 0]] = self._phone_pdfs[topology.unit_phone]
        return spans

    @cached_property
    def _voicing(self) -> tuple[int, list[int]] | None:
        """The stream that has the elements `voiced` and `voiceless`, and their numbers."""
        names = self.inventory.elements
        for stream, own in enumerate(self.topology.unit_elements.T):
            found = {names[n]: int(n) for n in own if n < len(names)}
            if stream and found.keys() >= {"voiced", "voiceless"}:
                return stream, [found["voiced"], found["voiceless"]]
        return None


def safe_cut(hypothesis: Hypothesis) -> int:
    """Where a window may end: late, and if possible in a pause, or else between two words."""
    edges = hypothesis.edges
    latest = int(edges[-1]) - _LOOKAHEAD
    middles = np.minimum((edges[:-1] + edges[1:]) // 2, latest)
    middles = np.maximum(middles, np.minimum(edges[1:] - _LOOKAHEAD, latest))
    idle = (hypothesis.phones <= GARBAGE_PHONE) & ~hypothesis.in_word & (middles >= edges[:-1] + 5)
    starts = edges[:-1][(hypothesis.origin["position"] == 0) & (edges[:-1] <= latest)]
    for cuts in (middles[idle], starts):
        if len(cuts) and cuts[-1] > latest // 2:
            return int(cuts[-1])
    return int(starts[-1]) or int(edges[-1])


@kernel
def _maxima(scores: NDArray[np.float32], spans: NDArray[np.int64]) -> NDArray[np.float32]:
    maxima = np.empty((len(scores), len(spans)), np.float32)
    for t in range(len(scores)):
        for i in range(len(spans)):
            best = scores[t, np.uint32(spans[i, 0])]
            for pdf in range(np.uint32(spans[i, 0] + 1), np.uint32(spans[i, 1])):
                best = max(best, scores[t, pdf])
            maxima[t, i] = best
    return maxima
