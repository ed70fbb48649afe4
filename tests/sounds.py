"""Labels and synthetic sounds for the tests of measurements."""

import runpy
from types import SimpleNamespace

import numpy as np
from commands import ROOT

from tiers.annotation import Tier

RATE = 16_000
synthesis = SimpleNamespace(**runpy.run_path(str(ROOT / "recipes" / "synthesis.py")))


def tier(name, text):
    """Labels between their edges in milliseconds: `0 a 100 b 200`."""
    items = text.split()
    edges = np.array(items[::2], float) / 1000
    return Tier.from_edges(name, edges, [label.strip("_") for label in items[1::2]])
