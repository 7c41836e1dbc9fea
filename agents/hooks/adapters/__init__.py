"""One module for each agent. Its `ADAPTER` reads that agent's events and words its replies."""

AGENTS = ("claude", "codex", "gemini", "cursor", "windsurf", "copilot")
