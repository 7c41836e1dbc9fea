import os

import click

from anchorwatch.cli.output import current_project, json_option, print_json, styled
from anchorwatch.memory.home import home_path, make_private_folder
from anchorwatch.source.files import write_atomically


@click.command("report")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False),
    help="Where to write it, instead of report.html beside the store.",
)
@click.option("--open", "opens", is_flag=True, help="Open it in the browser.")
@json_option
def command(output: str | None, opens: bool, as_json: bool) -> None:
    """Write one offline HTML page about every project."""
    from pathlib import Path

    from anchorwatch.cli.report.contents import gather
    from anchorwatch.cli.report.rendering import render

    pages = gather(current_project())
    path = os.path.abspath(output or home_path("report.html"))
    make_private_folder(os.path.dirname(path))
    # It quotes the code and the memories of every project, so only its owner may read it.
    write_atomically(path, render(pages), mode=0o600)
    if as_json:
        print_json({"path": path, "projects": [page.status.project for page in pages]})
    else:
        click.echo(styled(path))
    if opens:
        import webbrowser

        if not webbrowser.open(Path(path).as_uri()):
            click.echo("No browser was found. Open the file by hand.", err=True)
