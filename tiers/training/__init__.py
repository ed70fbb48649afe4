"""The stages of training."""

from tiers.training.settings import Settings
from tiers.training.stages import PRESETS, adapt, train

__all__ = ["PRESETS", "Settings", "adapt", "train"]
