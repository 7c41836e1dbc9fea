"""map.yaml: loading it, reconciling it with the code, and blast radius."""
