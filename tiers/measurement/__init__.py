"""Phonetic measurements, as a table with one row a phone. docs/measuring.md has the methods."""

from tiers.measurement.rows import COLUMNS, Measurement, Measurements
from tiers.measurement.table import measure

__all__ = ["COLUMNS", "Measurement", "Measurements", "measure"]
