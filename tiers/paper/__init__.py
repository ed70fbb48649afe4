"""Huckvale's tiered recogniser (1993), and the linear baseline that he compares it with."""
