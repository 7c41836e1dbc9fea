"""Capture: from what agents record to edits, the intents behind them, and proposals."""
