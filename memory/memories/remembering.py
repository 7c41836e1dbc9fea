"""`remember`: what happens when a person or an agent gives one memory."""

import json
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from anchorwatch.memory.caveats.indexing import note_code
from anchorwatch.memory.facts.indexing import link_evidence
from anchorwatch.memory.memories.content import content_fields, content_text
from anchorwatch.memory.memories.drafts import Draft, draft_row
from anchorwatch.memory.memories.entities import register_entity
from anchorwatch.memory.memories.repeats import exact_repeat, similar_by_words
from anchorwatch.memory.memories.storing import insert_row, is_known
from anchorwatch.memory.memories.vocabulary import choose
from anchorwatch.memory.projects import Project
from anchorwatch.memory.recall.model_files import find_model
from anchorwatch.memory.recall.working import warm
from anchorwatch.memory.store.connection import select_rows
from anchorwatch.memory.store.database import writing
from anchorwatch.source.errors import BadInput

_SHOWN_SIMILAR = 3
_SHOWN_CHARACTERS = 160


@dataclass(frozen=True)
class Similar:
    id: int
    content: str
    similarity: float


@dataclass
class Remembered:
    memory_id: int
    layer: str
    repeat: bool | None = None  # it was there already, under this id
    similar: list[Similar] | None = None
    anchor_id: str | None = None
    anchor: Any = None  # what the anchor flags today


def remember(
    project: Project | None,
    draft: Draft,
    actor: str,
    *,
    scope: str | None = None,
    force: bool = False,
    by_meaning: bool = False,
) -> Remembered:
    """Store a memory, unless it is an exact repeat and not forced. With no project it is global.

    `by_meaning` loads the model, which suits a server: the vector is made now, and for a
    short text `similar` also has memories that say the same in other words.
    """
    if choose("scope", scope or "project", ("project", "global")) == "global":
        owner = None
    else:
        owner = project
    row = draft_row(draft, actor, project.root if project else "")
    meaning = None
    if by_meaning and find_model():
        from anchorwatch.memory.recall.by_meaning import Meaning

        meaning = Meaning(project, row["content"])
    with writing():
        if is_known(draft.uid, row["origin_key"]):
            raise BadInput("This memory was stored before.", "Recall it, or update it by its id.")
        row["project_id"] = owner.register() if owner else None
        row["entity_id"] = register_entity(draft.entity_name, draft.entity_kind)
        if not force and (memory_id := exact_repeat(row, is_dated=bool(draft.event_time))):
            _reinforce(memory_id, row, draft)
            warm(actor, [memory_id])
            return Remembered(memory_id, row["layer"], repeat=True)
        similar = similar_by_words(row["content"], row["project_id"])
        memory_id = insert_row(row, draft)
        note_code(project, memory_id)
        if "supersedes_id" in content_fields(row["content"]):
            from anchorwatch.memory.memories.editing import apply_supersedes

            apply_supersedes(memory_id, row["content"])
        link_evidence(memory_id, row["content"])
        warm(actor, [memory_id])
    if meaning:
        similar = meaning.finish(memory_id, row["fingerprint"]) | similar
    closest = _closest(similar) if similar else []
    return Remembered(memory_id, row["layer"], similar=closest or None)


def _reinforce(memory_id: int, row: dict[str, Any], draft: Draft) -> None:
    """A repeat may add tags, raise the importance and bring a memory back from the archive."""
    # Editing needs peewee, whose import would be a third of a plain `remember` command.
    from anchorwatch.memory.memories.editing import update_memory
    from anchorwatch.memory.memories.models import find_memory

    memory = find_memory(memory_id)
    tags = list(dict.fromkeys([*memory.tags, *json.loads(row["tags"])]))
    importance = max(memory.importance, draft.importance or 0)
    if tags != memory.tags or importance != memory.importance or memory.archived_at:
        update_memory(None, memory_id, tags=tags, importance=importance, archived=False)


def _closest(similarities: dict[int, float]) -> list[Similar]:
    rows = select_rows(
        "SELECT id, content FROM memory"
        " WHERE id IN (SELECT value FROM json_each(?)) AND superseded_by IS NULL",
        (json.dumps(list(similarities)),),
    )
    return [
        Similar(id_, content_text(content)[:_SHOWN_CHARACTERS], round(similarities[id_], 2))
        for id_, content in nlargest(_SHOWN_SIMILAR, rows, lambda r: (similarities[r[0]], r[0]))
    ]
