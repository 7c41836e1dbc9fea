"""Writing anchors: declaring, validating, trying, suggesting and importing them."""
