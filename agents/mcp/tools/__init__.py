"""One module per subject; each lists its tools in TOOLS."""
