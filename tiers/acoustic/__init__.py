"""Frames to state scores."""
