"""`anchorwatch demo`."""
