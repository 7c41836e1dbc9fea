"""Buffers, positions and markup: text as the protocol counts and shows it."""
