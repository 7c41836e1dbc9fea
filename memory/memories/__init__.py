"""Memories: what they hold, and how they are written, changed and forgotten."""
