"""The harness: it boots a testbed, runs trials in it and stores their results."""
