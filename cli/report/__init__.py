"""One HTML page about every project."""
