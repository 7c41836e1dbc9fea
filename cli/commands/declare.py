from typing import Any

import click

from anchorwatch.cli.drift.options import as_fields, declaring_options
from anchorwatch.cli.drift.text import print_flagged
from anchorwatch.cli.output import current_project, json_option, print_json
from anchorwatch.memory.actors import current_actor


@click.command("declare")
@click.argument("statement")
@declaring_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Record a decision as an anchor.

    \b
    anchorwatch declare "HTTP goes through httpx" --signal requests --affects 'src/**' --hard
    """
    from anchorwatch.drift.authoring.declaring import declare

    declared = declare(current_project(), as_fields(options), current_actor())
    if as_json:
        print_json(declared)
        return
    click.echo(f"Declared {click.style(declared.anchor_id, bold=True)} ({declared.gate}).")
    print_flagged(declared)
