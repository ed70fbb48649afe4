"""A model's parts as the arrays, settings and text of a model file, and back.

Every key is spelt out here, or in an encoder's or head's `arrays`, so that no renaming in the code
can change the format.
"""

from typing import Any

import numpy as np

from tiers.acoustic import encoders, mixtures  # noqa: F401  They register themselves.
from tiers.acoustic.calibration import Calibration
from tiers.acoustic.durations import Durations
from tiers.acoustic.interfaces import Arrays, Encoder, Head
from tiers.acoustic.model import AcousticModel
from tiers.acoustic.network import Network
from tiers.alignment.decoder import Decoder
from tiers.alignment.refiner import BoundaryRefiner
from tiers.errors import ModelError
from tiers.io.archive import Stored, checked
from tiers.model.composition import Composer
from tiers.model.validation import check_parts
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import PhoneSet, phone_set
from tiers.search.topology import Inventory, Topology

KIND = "joint"

# A key, the field that it fills, and its type.
_TOPOLOGY = [
    ("first_unit", "first_unit", "i4"),
    ("has_head", "has_head", "?"),
    ("has_tail", "has_tail", "?"),
    ("within", "within", "f4"),
    ("across", "across", "f4"),
    ("columns", "pdfs", "i4"),
    ("element", "element", "i4"),
    ("stay", "stay", "f4"),
    ("leave", "leave", "f4"),
    ("lag_cost", "lag_cost", "f4"),
]
_SCORES = [
    ("log_priors", "log_priors", "f4"),
    ("stream_weights", "stream_weights", "f4"),
    ("voicing", "voicing", "i1"),
]
_PHONES = [("bigram", "bigram", "f4"), ("variants", "variant_odds", "f4")]
_DURATIONS = [
    ("before", "before", "f4"),
    ("after", "after", "f4"),
    ("deviation", "deviation", "f4"),
]
_REFINER = [
    ("bands", "bands", "f8"),
    ("kinds", "kinds", "i8"),
    ("weights", "weights", "f8"),
    ("offsets", "offsets", "f8"),
]

Parts = tuple[Decoder, BoundaryRefiner, Lexicon, PhoneSet, Composer | None]


def pack(
    decoder: Decoder,
    refiner: BoundaryRefiner,
    lexicon: Lexicon,
    native: PhoneSet,
    composer: Composer | None,
) -> Stored:
    def arrays_of(owner: object, keys: list[tuple[str, str, str]]) -> Arrays:
        found = {key: getattr(owner, name, None) for key, name, _ in keys}
        return {key: array for key, array in found.items() if array is not None}

    acoustics, inventory, hurry = decoder.acoustics, decoder.inventory, decoder.topology.hurry
    groups = {
        "encoder": acoustics.encoder.arrays(),
        "head": acoustics.head.arrays(),
        "scores": arrays_of(acoustics, _SCORES),
        "topology": arrays_of(decoder.topology, _TOPOLOGY),
        "phones": arrays_of(decoder, _PHONES),
        "durations": arrays_of(decoder.durations, _DURATIONS),
        "timing": arrays_of(refiner, _REFINER),
    }
    settings = {
        "encoder": acoustics.encoder.name,
        "head": acoustics.head.name,
        "phones": inventory.phones,
        "tiers": inventory.tiers,
        "elements": inventory.elements,
        "lags": decoder.lags,
        "hurry": hurry if np.isfinite(hurry) else None,
        "calibration": acoustics.calibration.settings(),
        "native_phone_set": native.name,
        "lexicon_phone_set": lexicon.phone_set.name,
    }
    texts = {"lexicon": lexicon.to_text()}
    if composer:
        groups["composer"] = composer.hidden.arrays() | {"vectors": composer.vectors.astype("f2")}
        groups["composer timing"] = arrays_of(composer.refiner, _REFINER)
        settings["composer calibration"] = composer.calibration.settings()
        texts["terms"] = "\n".join(composer.terms)
    arrays = {f"{group}/{key}": a for group, named in groups.items() for key, a in named.items()}
    return Stored(KIND, settings, arrays, texts)


def unpack(stored: Stored) -> Parts:
    def group(name: str) -> Arrays:
        pairs = ((key.partition("/"), array) for key, array in stored.arrays.items())
        return {key[2]: array for key, array in pairs if key[0] == name}

    def fields(name: str, keys: list[tuple[str, str, str]]) -> dict[str, Any]:
        found = group(name)
        return {
            field: np.ascontiguousarray(found[key].astype(kind, casting="same_kind"))
            for key, field, kind in keys
            if key in found
        }

    def registered(kind: Any, role: str) -> Any:
        if (name := settings[role]) not in kind.registered:
            raise ModelError(f"its {role} {name!r} is unknown: upgrade tiers, or import its code")
        return kind.registered[name].from_arrays(group(role))

    settings = stored.settings
    hurry = -np.inf if settings["hurry"] is None else float(settings["hurry"])
    topology = Topology(**fields("topology", _TOPOLOGY), hurry=hurry)
    encoder = registered(Encoder, "encoder")
    acoustics = AcousticModel(
        encoder,
        registered(Head, "head"),
        topology.stream_edges,
        **fields("scores", _SCORES),
        calibration=Calibration.from_settings(settings["calibration"]),
    )
    durations = fields("durations", _DURATIONS)
    decoder = Decoder(
        acoustics,
        topology,
        Inventory(*([*map(str, settings[key])] for key in ("phones", "tiers", "elements"))),
        lags=bool(settings["lags"]),
        durations=Durations(**durations) if durations else None,
        **fields("phones", _PHONES),
    )
    refiner, composer = BoundaryRefiner(**fields("timing", _REFINER)), None
    if arrays := group("composer"):
        composer = Composer(
            encoder,
            Network.from_arrays(arrays),
            stored.texts["terms"].split("\n"),
            checked(arrays, "vectors", "f4", (None, None)),
            Calibration.from_settings(settings["composer calibration"]),
            BoundaryRefiner(**fields("composer timing", _REFINER)),
        )
    check_parts(decoder, refiner, composer)
    lexicon = Lexicon.from_text(stored.texts["lexicon"], settings["lexicon_phone_set"])
    return decoder, refiner, lexicon, phone_set(settings["native_phone_set"]), composer
