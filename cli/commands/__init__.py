"""One module per command, named after it, with the click command in `command`."""
