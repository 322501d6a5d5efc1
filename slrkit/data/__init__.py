"""Data sets: reading, checking and splitting them, and the tools that readers share."""
