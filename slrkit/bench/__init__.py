"""The researcher's tools: series of runs, ablations and comparisons."""
