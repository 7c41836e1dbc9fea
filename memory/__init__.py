"""The store, and what it remembers."""
