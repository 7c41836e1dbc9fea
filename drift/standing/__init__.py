"""How a whole project stands: its files scanned, and each anchor's state."""
