"""`slrkit check`: the checks of a data set that are too slow to make before every run."""
