"""The hook that agents run around their tool calls. It is all hot path: import little."""
