"""A model's parts as the arrays, settings and text of a model file, and back."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.durations import Durations
from tiers.acoustic.hybrid import Hybrid
from tiers.acoustic.mixtures import Mixtures
from tiers.acoustic.network import Network
from tiers.alignment.decoder import Engine
from tiers.alignment.timing import Timing
from tiers.frontend.log_mel import HOP, Wideband
from tiers.io.archive import Stored
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import PhoneSet, phone_set
from tiers.search.topology import Inventory, Topology

KIND = "joint"


def pack(engine: Engine, timing: Timing, lexicon: Lexicon, native: PhoneSet) -> Stored:
    hybrid = engine.acoustics
    assert isinstance(hybrid.classifier, Network | Mixtures)
    groups: dict[str, dict[str, NDArray[Any]]] = {
        "frontend": vars(engine.frontend),
        "network" if isinstance(hybrid.classifier, Network) else "mixtures": (
            hybrid.classifier.arrays()
        ),
        "scores": {
            name: getattr(hybrid, name) for name in ("log_priors", "stream_weights", "voicing")
        },
        "topology": engine.topology._asdict(),
        "phones": {"bigram": engine.bigram},
        "durations": engine.durations._asdict() if engine.durations else {},
        "timing": vars(timing),
    }
    arrays = {f"{group}/{name}": a for group, named in groups.items() for name, a in named.items()}
    settings = {
        **engine.inventory._asdict(),
        "lags": engine.lags,
        "gap_share": hybrid.gap_share,
        "doubt": engine.doubt,
        "native_phone_set": native.name,
        "lexicon_phone_set": lexicon.phone_set.name,
    }
    return Stored(KIND, settings, arrays, {"lexicon": lexicon.to_text()})


def unpack(stored: Stored) -> tuple[Engine, Timing, Lexicon, PhoneSet]:
    def group(name: str) -> dict[str, NDArray[Any]]:
        pairs = ((key.partition("/"), array) for key, array in stored.arrays.items())
        return {key[2]: array for key, array in pairs if key[0] == name}

    settings = stored.settings
    topology = Topology(**group("topology"))
    inventory = Inventory(*(settings[name] for name in Inventory._fields))
    network = group("network")
    classifier = (
        Network.from_arrays(network) if network else Mixtures.from_arrays(group("mixtures"))
    )
    hybrid = Hybrid(
        classifier,
        topology.stream_edges,
        **group("scores"),
        gap_share=settings["gap_share"],
    )
    frontend, bigram = Wideband(**group("frontend")), group("phones")["bigram"]
    durations = Durations(**group("durations")) if group("durations") else None
    engine = Engine(
        frontend,
        hybrid,
        topology,
        inventory,
        bigram,
        settings["lags"],
        durations,
        settings["doubt"],
    )
    timing = Timing(**group("timing"))
    _check_sizes(engine, timing)
    lexicon = Lexicon.from_text(stored.texts["lexicon"], settings["lexicon_phone_set"])
    return engine, timing, lexicon, phone_set(settings["native_phone_set"])


def _check_sizes(engine: Engine, timing: Timing) -> None:
    """The kernels check no bounds, so the parts of a file must fit one another."""
    topology, hybrid = engine.topology, engine.acoustics
    phones, tiers, elements = map(len, engine.inventory)
    units, columns = len(topology.has_head), len(topology.element)
    parts = int(topology.element[topology.stream_edges[1]])
    shapes: list[tuple[NDArray[Any], tuple[int, ...]]] = [
        (topology.first_unit, (phones + 1,)),
        (topology.has_tail, (units,)),
        (topology.within, (units, units)),
        (topology.across, (units, units)),
        (topology.columns, (units, units + 1, 2, tiers + 1)),
        (topology.stay, (columns,)),
        (topology.leave, (columns,)),
        (topology.lag_cost, (elements + 1, elements + 1, 2)),
        (hybrid.log_priors, (columns - 1,)),
        (np.asarray(hybrid.voicing), (columns - 1,)),
        (hybrid.stream_weights, (tiers + 1,)),
        (engine.bigram, (phones, phones)),
        (timing.kinds, (parts, parts)),
        *zip(engine.durations or (), [(parts, parts), (parts, parts), (parts,)], strict=False),
    ]
    indices = [(topology.first_unit, units), (topology.columns, columns - 1)]
    indices += [(topology.element, elements)]
    if any(array.shape != shape for array, shape in shapes) or not all(
        np.all((array >= 0) & (array <= most)) for array, most in indices
    ):
        raise ValueError("its arrays do not fit one another")
    engine.acoustics.scores(engine.frontend.frames(np.ones(HOP, np.float32)))  # numpy checks these
