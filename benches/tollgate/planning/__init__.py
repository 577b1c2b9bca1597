"""Turns a request into fully resolved cells and their order. Nothing here boots."""
