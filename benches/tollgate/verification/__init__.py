"""Checks a results folder against its own raw data. This finds damage and edits; it is not a signature."""
