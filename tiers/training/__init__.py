"""The stages of training."""

from tiers.training.adaptation import adapt
from tiers.training.settings import Settings
from tiers.training.stages import PRESETS, train

__all__ = ["PRESETS", "Settings", "adapt", "train"]
