"""Holding the map against the files that it describes."""
