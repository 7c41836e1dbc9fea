"""One adapter for each agent that keeps transcripts."""
