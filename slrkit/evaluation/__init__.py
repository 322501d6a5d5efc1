"""Turns scores into accuracies."""
