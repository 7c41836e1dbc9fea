"""What the memory commands share to reach a team brain."""

from typing import TYPE_CHECKING, Any

import click

from anchorwatch.agents.team.ids import MARK, team_id
from anchorwatch.cli.output import current_project
from anchorwatch.memory.actors import current_actor

if TYPE_CHECKING:
    from anchorwatch.agents.team.client import Brain


class TeamId(int):
    """The number of a memory in the team brain."""

    def __str__(self) -> str:
        return f"{MARK}{int(self)}"


class _MemoryId(click.ParamType[int]):
    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value)
        if (number := team_id(text)) is not None:
            return TeamId(number)
        if not (text.isdecimal() and len(text) < 100):
            self.fail(f"{text[:60]!r} is not an id such as 12 or team:12.", param, ctx)
        return int(text)


MEMORY_ID = _MemoryId()


def current_brain() -> "Brain":
    from anchorwatch.agents.team.connections import required_brain

    return required_brain(current_project(), current_actor())
