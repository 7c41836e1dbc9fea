import gc

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients add it
@click.option("--clientProcessId", hidden=True, expose_value=False)
def command() -> None:
    """Serve editors over the Language Server Protocol, on standard input and output."""
    # The protocol's classes live as long as the process, so collecting among them is wasted.
    gc.disable()
    from anchorwatch.lsp.server import serve_stdio

    gc.freeze()
    gc.enable()
    serve_stdio()
