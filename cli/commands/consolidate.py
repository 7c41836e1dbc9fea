import click

from anchorwatch.cli.output import current_project, json_option, plural, print_json, styled
from anchorwatch.memory.actors import current_actor


@click.command("consolidate")
@click.option("--scope", type=click.Choice(["project", "global", "all"]), default="project")
@click.option("--min-age-days", type=float, help="Days without use that make a memory cold [30].")
@click.option("--dry-run", is_flag=True, help="Show the groups; change nothing.")
@click.option(
    "--restore",
    "restore_ids",
    type=int,
    multiple=True,
    metavar="ID",
    help="Take a memory, or all the originals of a summary, out of the archive.",
)
@json_option
def command(
    scope: str,
    min_age_days: float | None,
    dry_run: bool,
    restore_ids: tuple[int, ...],
    as_json: bool,
) -> None:
    """Fold cold, unimportant, related memories into summaries, and archive the originals."""
    from anchorwatch.memory.upkeep.consolidation import DEFAULT_AGE_DAYS, consolidate

    if restore_ids:
        if dry_run:
            raise click.UsageError("--dry-run does not go with --restore.")
        _restore(restore_ids, as_json)
        return
    days = DEFAULT_AGE_DAYS if min_age_days is None else min_age_days
    project, actor = current_project(), current_actor()
    done = consolidate(project, actor, scope=scope, min_age_days=days, dry_run=dry_run)
    if as_json:
        print_json(done)
    elif not done.summaries:
        click.echo(f"Nothing to consolidate: no related memories have been cold for {days:g} days.")
    else:
        for group in done.groups:
            click.echo(f"{group.summary_id or '-':>6}  {styled(group.title)}")
            click.secho(f"        from {', '.join(map(str, group.memory_ids))}", dim=True)
        click.echo(
            f"{'Would fold' if dry_run else 'Folded'} {done.archived:,} memories into"
            f" {plural(done.summaries, 'summary', 'summaries')}."
            + ("" if dry_run else " `anchorwatch consolidate --restore ID` undoes one.")
        )


def _restore(memory_ids: tuple[int, ...], as_json: bool) -> None:
    from anchorwatch.memory.upkeep.consolidation import restore_originals

    restored = restore_originals(memory_ids)
    if as_json:
        print_json({"restored": restored})
    else:
        click.echo(f"Took {plural(len(restored), 'memory', 'memories')} out of the archive.")
