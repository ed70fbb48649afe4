"""Phones, lexicons, transcripts and what a tier is."""
