"""Phonetic measurements, as a table with one row a phone. docs/measuring.md has the methods."""

from tiers.measurement.table import COLUMNS, Measurement, Measurements, measure

__all__ = ["COLUMNS", "Measurement", "Measurements", "measure"]
