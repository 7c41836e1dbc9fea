import click

from anchorwatch.cli.output import current_project, json_option, print_json, styled
from anchorwatch.cli.team import MEMORY_ID, TeamId, current_brain
from anchorwatch.source.phrases import plural


@click.command("forget")
@click.argument("memory_ids", nargs=-1, type=MEMORY_ID)
@click.option("--all", "everything", is_flag=True, help="Every memory of this project.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before --all.")
@json_option
def command(memory_ids: tuple[int, ...], everything: bool, yes: bool, as_json: bool) -> None:
    """Delete memories for good, from the index and from the file."""
    from anchorwatch.memory.memories.forgetting import Forgotten, forget, project_memory_ids

    if everything == bool(memory_ids):
        raise click.UsageError("Give either the ids that `anchorwatch recall` shows, or --all.")
    if everything:
        project = current_project()
        memory_ids = tuple(project_memory_ids(project))
        if memory_ids and not yes:
            count = plural(len(memory_ids), "memory", "memories")
            question = f"Delete {count} of {styled(project.name)}, caveats and pins included?"
            click.confirm(question, abort=True, err=True)
    if not any(isinstance(one, TeamId) for one in memory_ids):
        answer = forget(memory_ids)
    elif len(memory_ids) == 1:
        found = current_brain().post("forget", memoryId=memory_ids[0]).answer(forgotten=int)
        answer = Forgotten(found["forgotten"], styled(str(found.get("note", ""))))
    else:
        raise click.UsageError("Forget a team memory by itself: each is the whole team's.")
    if as_json:
        print_json(answer)
    else:
        click.echo(
            f"Forgot {plural(answer.forgotten, 'memory', 'memories')}. {answer.note}".strip()
        )
