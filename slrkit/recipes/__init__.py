"""Finds, reads and validates recipes."""
