import click

from anchorwatch.cli.output import current_project, json_option, plural, print_json, styled


@click.command("forget")
@click.argument("memory_ids", nargs=-1, type=int)
@click.option("--all", "everything", is_flag=True, help="Every memory of this project.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before --all.")
@json_option
def command(memory_ids: tuple[int, ...], everything: bool, yes: bool, as_json: bool) -> None:
    """Delete memories for good, from the index and from the file."""
    from anchorwatch.memory.memories.forgetting import forget, project_memory_ids

    if everything == bool(memory_ids):
        raise click.UsageError("Give either the ids that `anchorwatch recall` shows, or --all.")
    if everything:
        project = current_project()
        memory_ids = tuple(project_memory_ids(project))
        if memory_ids and not yes:
            count = plural(len(memory_ids), "memory", "memories")
            question = f"Delete {count} of {styled(project.name)}, caveats and pins included?"
            click.confirm(question, abort=True, err=True)
    answer = forget(memory_ids)
    if as_json:
        print_json(answer)
    else:
        click.echo(
            f"Forgot {plural(answer.forgotten, 'memory', 'memories')}. {answer.note}".strip()
        )
