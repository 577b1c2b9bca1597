"""Runs one trial: its load, its counters and its proofs."""
