"""Trials: the load, the counters and the accounts."""
