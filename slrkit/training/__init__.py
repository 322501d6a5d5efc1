"""Trains streams and scores clips with them."""
