"""The phones as they were pronounced, composed from what the tiers show."""

from __future__ import annotations

import unicodedata

import numpy as np

from tiers.alignment.decoder import Decoder
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.alignment.segments import UNSAID, Segments
from tiers.annotation import Tier
from tiers.io.audio import Audio


def said_tier(segments: Segments, decoder: Decoder, found: TieredHypothesis, audio: Audio) -> Tier:
    names = [*decoder.inventory.phones]
    labels = [
        ""
        if h == UNSAID or found.phones[h] < 2
        else unicodedata.normalize("NFC", names[found.phones[h]])
        for h in segments.heard
    ]
    return Tier.from_edges("said", np.array(segments.times), labels)
