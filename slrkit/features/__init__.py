"""What extractors make and streams read."""
