"""Aligning again around what a person has corrected."""
