"""Graphs of HMM states and the searches over them."""
