"""Reading shell commands: what runs, and what is written."""
