"""What held at a given moment, or at any."""

import json
import time
from dataclasses import dataclass
from typing import Any

from anchorwatch.memory.facts.indexing import EVIDENCE_LINK, name_key
from anchorwatch.memory.memories.content import content_fields, triple_of
from anchorwatch.memory.memories.drafts import clean_name
from anchorwatch.memory.projects import Project
from anchorwatch.memory.recall.query import VALID_TO, Query, condition_of
from anchorwatch.memory.store.connection import connect
from anchorwatch.memory.store.database import reading
from anchorwatch.source.errors import BadInput
from anchorwatch.source.times import iso_time


@dataclass(frozen=True)
class Facts:
    facts: list[dict[str, Any]]
    next_offset: int | None = None


def list_facts(
    project: Project | None,
    *,
    subject: str | None = None,
    predicate: str | None = None,
    as_of: str | None = None,
    history: bool = False,
    actor: str | None = None,
    scope: str | None = None,
    limit: int = 200,
    offset: int = 0,
) -> Facts:
    """The facts that hold now, or that held at `as_of`; with `history`, the closed ones too."""
    if history and as_of:
        raise BadInput("history does not go with as_of.", "Ask for one date, or for all.")
    moment = None if history else as_of or iso_time(time.time())
    query = Query(as_of=moment, actor=actor, scope=scope, limit=limit, offset=offset)
    condition = condition_of(project, query)
    if not (history or as_of):  # such a one was withdrawn on a date that nobody gave
        condition = condition.also("state IS NOT 'superseded' OR superseded_by IS NOT NULL")
    for column, text in (("subject", subject), ("predicate", predicate)):
        if text:
            condition = condition.also(f"{column} = ?", name_key(clean_name(column, text)))
    with reading():
        rows = connect().execute(
            # A fact that was stated again is shown once: `min` picks the other columns' row.
            f"SELECT id, content, min(since), {VALID_TO}, superseded_by, actor, source, created_at,"
            f" json_group_array(id) FROM fact CROSS JOIN memory ON id = memory_id"
            f" WHERE {condition.sql} GROUP BY subject, predicate, object, project_id, superseded_by"
            " ORDER BY subject, predicate, since, memory_id LIMIT ? OFFSET ?",
            (*condition.parameters, limit + 1, offset),
        )
        facts = [_shown(*row) for row in list(rows)]
    return Facts(facts[:limit], offset + limit if len(facts) > limit else None)


def _shown(memory_id: int, content: str, since: float, until: Any, *rest: Any) -> dict[str, Any]:
    successor, actor, source, created_at, statements = rest
    fields = content_fields(content)
    subject, predicate, value = triple_of(fields)
    cited = "SELECT target_id FROM memory_link WHERE memory_id = ? AND kind = ?"
    return {
        "id": memory_id,
        "subject": subject,
        "predicate": predicate,
        "object": value,
        "valid_from": iso_time(since),
        "valid_to": None if until is None else iso_time(until),
        "superseded_by": successor,
        "actor": actor,
        "source": source,
        "recorded": iso_time(created_at),
        "restated_by": sorted(set(json.loads(statements)) - {memory_id}),
        "evidence_refs": fields.get("evidence_refs"),
        "cites": [one for (one,) in connect().execute(cited, (memory_id, EVIDENCE_LINK))],
    }
