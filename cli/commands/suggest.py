import click

from anchorwatch.cli.drift.text import print_declared
from anchorwatch.cli.output import current_project, json_option, print_json, styled
from anchorwatch.memory.actors import current_actor
from anchorwatch.memory.proposals import Proposal, open_proposals, resolve_proposal


@click.command("suggest")
@click.option("--accept", type=int, multiple=True, metavar="N", help="Declare this proposal.")
@click.option("--dismiss", type=int, multiple=True, metavar="N", help="Drop it for good.")
@json_option
def command(accept: tuple[int, ...], dismiss: tuple[int, ...], as_json: bool) -> None:
    """Propose anchors from CLAUDE.md, AGENTS.md, Cursor rules and ADRs.

    It lists every open proposal. None is in force until you accept it.
    """
    from anchorwatch.drift.authoring.suggesting import accept_proposal, suggest

    project, actor = current_project(), current_actor()
    if not accept and not dismiss:
        suggest(project, actor)
        proposals = open_proposals(project)[::-1]
        print_json({"proposals": [p.fields() for p in proposals]}) if as_json else _print(proposals)
        return
    for number in dismiss:
        resolve_proposal(project, number, "dismiss", "", actor)
    accepted = [accept_proposal(project, number, actor) for number in accept]
    if as_json:
        print_json({"accepted": accepted, "dismissed": dismiss})
        return
    for declared in accepted:
        print_declared(declared)
    for number in dismiss:
        click.echo(f"Dismissed proposal {number}.")


def _print(proposals: list[Proposal]) -> None:
    if not proposals:
        click.echo("Found no new rule of the form “never use `moment`”.")
        return
    for proposal in proposals:
        click.echo(f"{proposal.id:>3}  {styled(proposal.statement, bold=True)}")
        details = [proposal.source] + [
            f"{label}: {', '.join(proposal.draft[field])}"
            for field, label in (("violation_signal", "flags"), ("affects", "in"))
            if proposal.draft.get(field)
        ]
        click.echo(styled("     " + " · ".join(filter(None, details)), dim=True))
    click.echo("\nAccept with `anchorwatch suggest --accept N`, or drop with `--dismiss N`.")
