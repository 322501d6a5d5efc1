"""Torch pieces that streams share. Importing any of them imports torch."""
