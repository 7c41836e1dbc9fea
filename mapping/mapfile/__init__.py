"""Reading map.yaml."""
