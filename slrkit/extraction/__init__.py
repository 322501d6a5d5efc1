"""Turns clips into features: planning, running and caching the extractors."""
