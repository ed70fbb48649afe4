"""Plumbing with no knowledge of speech: compiling, the frame clock, cores, edit distance."""
