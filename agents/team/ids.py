"""A brain's ids are marked, or `forget` with one of them would delete some local memory."""

from typing import Any

from anchorwatch.memory.memories.vocabulary import match_choice
from anchorwatch.memory.store.ids import parse_id

TEAM = "team"  # as a scope
MARK = f"{TEAM}:"
_ID_FIELDS = ("id", "memory_id", "superseded_by")
_ID_LISTS = ("cites", "restated_by", "summarizes")


def is_team(scope: str | None) -> bool:
    return bool(match_choice(scope, (TEAM,)))


def team_id(reference: object) -> int | None:
    """The brain's own number for `team:12`; None for anything else."""
    before, mark, number = str(reference).strip().partition(MARK)
    return parse_id(number) if mark and not before else None


def marked(value: Any, key: str = "") -> Any:
    """A brain's answer, with every id in it marked."""
    if isinstance(value, dict):
        return {name: marked(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [marked(item, "id" if key in _ID_LISTS else "") for item in value]
    return f"{MARK}{value}" if key in _ID_FIELDS and value else value
