"""Opening the model files of earlier releases."""

import numpy as np

from tiers.io.archive import Stored

_GROUPS = {"frontend": "encoder", "network": "head", "mixtures": "head"}


def from_format_1(stored: Stored) -> Stored:
    """Format 1 had one encoder and no calibration: it gets the constants that were in the code."""
    old = stored.settings
    network = any(key.startswith("network/") for key in stored.arrays)
    arrays = {"encoder/colour share": np.array(1.0)}
    for key, array in stored.arrays.items():
        group, _, name = key.partition("/")
        arrays[f"{_GROUPS.get(group, group)}/{name}"] = array
    # It had two kinds of junction and one predictor fewer.
    arrays["timing/weights"] = np.pad(arrays["timing/weights"], ((0, 2), (0, 1)))
    subphone_weight, temperature = (28.0, 18.0) if network else (2.0, 5.0)
    calibration = {
        "garbage share": old["gap_share"],
        "garbage cost": 36.0,
        "skip cost": 5.0,
        "pause cost": 2.0,
        "variant weight": None,
        "voicing cost": None,
        "timing scale": None,
        "word": [-0.75, 3.0, 1.5, 0.0, 0.0],
        "transcript": [60.0, 1.0, 0.0, -4.0, -7.0, -60.0, 250.0],
        "ranking": [subphone_weight, 8.0, 1.2, 0.4, temperature, 0.3, old["doubt"], 4.5],
    }
    settings = old | {
        "encoder": "mel bands",
        "head": "perceptron" if network else "mixtures",
        "hurry": None,
        "calibration": calibration,
    }
    return stored._replace(settings=settings, arrays=arrays)
