"""Why code is as it is: captured edits and git commits, by file and by symbol."""
