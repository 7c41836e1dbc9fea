"""The team brain: its server, and the way to it from a teammate's machine."""
