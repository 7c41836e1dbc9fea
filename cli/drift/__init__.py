"""What the drift commands share: their options and their output."""
