"""The agents' door: MCP, hooks, transcripts and the team server."""
