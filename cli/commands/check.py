import os
import sys

import click

from anchorwatch.cli.drift.formats import FORMATS
from anchorwatch.cli.output import current_project, json_option, styled
from anchorwatch.drift.standing.checking import Checked, check_project
from anchorwatch.source.phrases import plural


@click.command("check")
@click.argument("paths", nargs=-1)
@click.option("--since", metavar="REF", default="", help="Only what was added since this ref.")
@click.option("--staged", is_flag=True, help="Only what the index adds.")
@click.option("--format", "output", type=click.Choice(list(FORMATS)), default="text")
@click.option("--fix", is_flag=True, help="Apply rewrites and replacements first.")
@json_option
def command(
    paths: tuple[str, ...], since: str, staged: bool, output: str, fix: bool, as_json: bool
) -> None:
    """Check the code against the anchors.

    Exits with 0 when it is clean, 1 on drift, and 2 when something could not be checked.
    """
    absolute = [os.path.abspath(path) for path in paths]
    project = current_project(*absolute[:1])
    checked = check_project(project, absolute, since, staged)
    if fix and _fix(checked):
        checked = check_project(project, absolute, since, staged)
    for place in checked.ignored:
        click.echo(f"Skipped {styled(place)}: it is ignored, or holds no files.", err=True)
    FORMATS["json" if as_json else output](checked)
    sys.exit(checked.exit_status)


def _fix(checked: Checked) -> bool:
    from anchorwatch.drift.resolving.rewriting import fix_files

    fixed = fix_files(checked)
    for path, count in fixed.items():
        click.echo(f"Fixed {plural(count, 'finding')} in {styled(path)}.", err=True)
    return bool(fixed)
