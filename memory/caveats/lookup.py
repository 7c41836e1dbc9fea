"""The caveats that concern a file or a command. The hook imports this, so it runs no git."""

from __future__ import annotations

import json

from anchorwatch.memory.caveats.caveat import SYMBOL_KEY, Caveat, command_keys, file_keys
from anchorwatch.memory.caveats.shared import shared_caveats, shared_keys
from anchorwatch.memory.store.connection import select_rows
from anchorwatch.source.errors import StoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from anchorwatch.memory.projects import Project

_SELECT = (
    "SELECT project_id, id, gist, event_time, places, commands, code, moved_to"
    " FROM caveat CROSS JOIN memory ON id = memory_id WHERE "
)


def caveats_for_file(project: Project, path: str) -> list[Caveat]:
    """`path` is relative to the root, or absolute. Shared caveats come first, then the newest."""
    relative = project.checkout.relative(path) if path.startswith("/") else path
    if not relative:
        return []
    return [
        caveat
        for caveat in caveats_with_keys(project, file_keys(relative))
        if relative in caveat.moved_to or caveat.places_in(relative)
    ]


def caveats_for_command(project: Project, commands: list[list[str]]) -> list[Caveat]:
    """`commands` are the argument lists of what would run."""
    from anchorwatch.memory.caveats.commands import is_named, readings

    runs = [reading for argv in commands for reading in readings(argv)]
    return [
        caveat
        for caveat in caveats_with_keys(project, [key for run in runs for key in command_keys(run)])
        if any(is_named(words, run) for words in caveat.commands for run in runs)
    ]


def caveats_with_keys(project: Project, keys: list[str]) -> list[Caveat]:
    """Those in force that may apply. Shared ones are given even if the store cannot be read."""
    shared = shared_caveats(project.checkout, set(keys))
    try:
        rows = select_rows(
            _SELECT + "memory_id IN (SELECT memory_id FROM caveat_key WHERE key IN"
            " (SELECT value FROM json_each(?))) AND superseded_by IS NULL"
            " ORDER BY importance DESC, id DESC",
            (json.dumps(keys),),
        )
        # Asked once, since a project that the store does not know is looked for each time.
        owners = (None, project.id) if any(row[0] for row in rows) else (None,)
        return shared + [_from_row(row) for row in rows if row[0] in owners]
    except StoreError:
        return shared  # Reading the anchors reports the store.


def caveated_names(project: Project) -> set[str]:
    """The names of the symbols that any caveat is tied to, without their owners."""
    try:
        rows = select_rows(f"SELECT DISTINCT key FROM caveat_key WHERE key GLOB '{SYMBOL_KEY}*'")
    except StoreError:
        rows = []
    keys = shared_keys(project.checkout).union(key for (key,) in rows)
    return {key.removeprefix(SYMBOL_KEY) for key in keys if key.startswith(SYMBOL_KEY)}


def local_caveat(project: Project, memory_id: int) -> Caveat | None:
    """One of this project's or a global one, whether in force or retired."""
    rows = select_rows(_SELECT + "memory_id = ?", (memory_id,))
    return next((_from_row(row) for row in rows if row[0] in (None, project.id)), None)


def _from_row(row: Any) -> Caveat:
    return Caveat(row[1], row[2], row[3], *map(json.loads, row[4:]))
