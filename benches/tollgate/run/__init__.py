"""Joins planning, testbeds, measuring and storage into a run, or into a shell."""
