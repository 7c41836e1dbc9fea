"""Acting on anchors and findings, and which findings those actions cover."""
