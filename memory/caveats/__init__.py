"""What went wrong before, shown where it may go wrong again."""
