"""Recordings with transcripts, to tiers of timed labels."""
