"""Whether what a model file holds can be used. The kernels check no bounds, so this must."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiers import limits
from tiers.acoustic.calibration import Calibration
from tiers.alignment.decoder import Decoder
from tiers.alignment.junctions import KINDS
from tiers.alignment.refiner import PREDICTORS, BoundaryRefiner
from tiers.frontend.log_mel import HOP
from tiers.model.composition import Composer
from tiers.phonetics.default_tiers import FURTHER_TIERS
from tiers.search.topology import FIRST_SPEECH_PHONE, GARBAGE_PHONE, Topology

_LARGEST = 1e6  # of a weight, a cost or a score


def check_parts(decoder: Decoder, refiner: BoundaryRefiner, composer: Composer | None) -> None:
    if not _shapes_fit(decoder, refiner, composer) or not _indices_fit(decoder.topology):
        raise ValueError("its arrays do not fit one another")
    if not _in_range(decoder, refiner, composer):
        raise ValueError("it has numbers that are out of range")


def try_out(decoder: Decoder, composer: Composer | None) -> None:
    """Only running them shows that an encoder and a head of any kind fit, and give numbers."""
    samples, acoustics = np.sin(np.arange(2 * HOP, dtype=np.float32)), decoder.acoustics
    outputs = [acoustics.listen(samples)[:]]
    if composer:
        frames = acoustics.encoder.frames(samples, composer.hidden.context)
        outputs.append(np.empty((1, len(composer.hidden.biases[-1])), np.float32))
        composer.hidden.log_joint(frames.astype(np.float32), outputs[-1])
    if not all(np.abs(each).max() < _LARGEST**2 for each in outputs):
        raise ValueError("its scores are out of range")


def _shapes_fit(decoder: Decoder, refiner: BoundaryRefiner, composer: Composer | None) -> bool:
    topology, acoustics = decoder.topology, decoder.acoustics
    phones, tiers, elements = map(len, decoder.inventory)
    units, pdfs = len(topology.has_head), len(topology.element)
    subphones = int(topology.element[topology.stream_edges[1]])
    shapes: list[tuple[NDArray[Any] | None, tuple[int, ...]]] = [
        (topology.first_unit, (phones + 1,)),
        (topology.has_head, (units,)),
        (topology.has_tail, (units,)),
        (topology.within, (units, units)),
        (topology.across, (units, units)),
        (topology.pdfs, (units, units + 1, 2, tiers + 1)),
        (topology.stay, (pdfs,)),
        (topology.leave, (pdfs,)),
        (topology.lag_cost, (elements + 1, elements + 1, 2)),
        (acoustics.log_priors, (pdfs - 1,)),
        (acoustics.voicing, (pdfs - 1,)),
        (acoustics.stream_weights, (tiers + 1,)),
        (decoder.bigram, (phones, phones)),
        (decoder.variant_odds, (phones, phones)),
        (refiner.kinds, (subphones, subphones)),
        (refiner.offsets, (subphones, 2)),
        *zip(decoder.durations or (), [(subphones,) * 2] * 2 + [(subphones,)], strict=False),
    ]
    for each in [refiner, composer.refiner] if composer else [refiner]:
        shapes += [(each.weights, (len(KINDS), len(PREDICTORS))), (each.bands, (7, 2, 6))]
    if composer:
        shapes.append(
            (composer.vectors, (len(composer.terms), len(composer.hidden.biases[-1]) + 1))
        )
    return (
        phones > FIRST_SPEECH_PHONE
        and tiers <= limits.TIERS + len(FURTHER_TIERS)
        and all(array is None or array.shape == shape for array, shape in shapes)
    )


def _indices_fit(topology: Topology) -> bool:
    """Phones share out the units, and streams the pdfs, of which garbage alone reads the last."""
    edges, garbage = topology.stream_edges, topology.n_pdfs
    pdfs, units = topology.pdfs, len(topology.has_head)
    return bool(
        np.array_equal(topology.first_unit[[0, 1, 2, -1]], [0, 1, 2, units])
        and np.all(np.diff(topology.first_unit) > 0)
        and np.array_equal(topology.element[[0, -1]], [0, len(topology.lag_cost) - 1])
        and np.isin(np.diff(topology.element), (0, 1)).all()
        and edges[0] == 0
        and np.all(np.diff(edges) > 0)
        and np.all((edges[:-1] <= pdfs) & (pdfs < edges[1:]) | (pdfs == garbage))
        and np.array_equal(np.flatnonzero((pdfs[:, -1] == garbage).any((1, 2))), [GARBAGE_PHONE])
    )


def _in_range(decoder: Decoder, refiner: BoundaryRefiner, composer: Composer | None) -> bool:
    topology, acoustics, most = decoder.topology, decoder.acoustics, _LARGEST
    ranges: list[tuple[Any, float, float]] = [
        (topology.within, -np.inf, most),
        (topology.across, -np.inf, most),
        (topology.stay, -most, 0),
        (topology.leave, -most, 0),
        (topology.lag_cost, 0, np.inf),
        (topology.hurry, -np.inf, 0),
        (acoustics.log_priors, -most, most),
        (acoustics.stream_weights, 1 / most, most),
        (acoustics.voicing, -1, 1),
        (decoder.bigram, -most, most),
        (decoder.variant_odds, -most, most),
        (refiner.kinds, 0, len(KINDS) - 1),
        (refiner.offsets, -most, most),
        *_calibration_ranges(decoder.calibration),
    ]
    if durations := decoder.durations:
        ranges += [(durations[:2], -most, most), (durations.deviation, 1 / most, most)]
    for each in [refiner, composer.refiner] if composer else [refiner]:
        ranges += [(each.weights, -most, most), (each.bands, -10, 10)]
        a0, a1, a2 = np.moveaxis(each.bands[..., 3:], -1, 0)
        ranges += [(a0, 1, 1), (a2, -1, 1), (1 + a2 - abs(a1), 0, 2)]  # the filters are stable
    if composer:
        ranges += [(composer.vectors, -most, most), *_calibration_ranges(composer.calibration)]
    return all(x is None or low <= np.min(x) <= np.max(x) <= high for x, low, high in ranges)


def _calibration_ranges(calibration: Calibration) -> list[tuple[Any, float, float]]:
    costs = calibration.garbage_cost, calibration.skip_cost, calibration.pause_cost
    others, ranking = (calibration.variant_weight, calibration.voicing_cost), calibration.ranking
    return [
        (calibration.garbage_share, 0, 1),
        (calibration.timing_scale, 0, 1),
        *((cost, 0, _LARGEST) for cost in (*costs, *others)),
        ((ranking.temperature, ranking.usual_shortfall, ranking.doubt), 1 / _LARGEST, _LARGEST),
    ]
