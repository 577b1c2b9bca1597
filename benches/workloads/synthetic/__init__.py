"""Generates made-up traffic, inside the roles."""
