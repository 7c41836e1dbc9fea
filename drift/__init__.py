"""Anchors, the checker, resolutions, states and the guard's verdict."""
