import click


@click.command("mcp")
def command() -> None:
    """Serve agents over MCP, on standard input and output."""
    from anchorwatch.agents.mcp.server import serve_stdio

    serve_stdio()
