"""Reads the catalogue from Nix, and validates its entries and parameters."""
