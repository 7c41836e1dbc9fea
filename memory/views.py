"""Memories shown without a query: the hottest, the caveats, or one by its id."""

import heapq
import time
from typing import Any

from anchorwatch.memory.caveats.shared import all_shared_caveats
from anchorwatch.memory.memories.models import find_memory
from anchorwatch.memory.memories.vocabulary import PIN_IMPORTANCE
from anchorwatch.memory.projects import Project
from anchorwatch.memory.recall.answer import Recalled, Shown, show_memories
from anchorwatch.memory.recall.query import Query, visible_from
from anchorwatch.memory.recall.recalling import recall
from anchorwatch.memory.recall.standing import heat
from anchorwatch.memory.store.connection import connect
from anchorwatch.memory.store.database import reading
from anchorwatch.memory.upkeep.summaries import originals_of


def hot_memories(project: Project | None, limit: int = 20) -> Recalled:
    where, parameters = visible_from(project).also("archived_at IS NULL AND superseded_by IS NULL")
    now = time.time()
    with reading():
        rows = connect().execute(
            "SELECT id, coalesce(accessed_at, event_time), access_count,"
            f" layer = 'caveat' OR importance >= ? FROM memory WHERE {where}",
            (PIN_IMPORTANCE, *parameters),
        )
        heats = ((heat(used, count, now, lasting), id_) for id_, used, count, lasting in rows)
        reasons = {id_: [f"heat {value:.2f}"] for value, id_ in heapq.nlargest(limit, heats)}
        return Recalled(show_memories(project, reasons))


def caveat_list(project: Project) -> dict[str, Any]:
    local = recall(
        project, Query(layer="caveat", limit=200, max_tokens=20_000, mark_accessed=False)
    )
    shared = [{"id": one.id, "text": one.text} for one in all_shared_caveats(project.checkout)]
    return {"memories": local.memories, "shared": shared or None, "next_offset": local.next_offset}


def one_memory(project: Project | None, memory_id: int) -> Shown:
    with reading():
        ids = [find_memory(memory_id).id, *(original.id for original in originals_of(memory_id))]
        memory, *originals = show_memories(project, {one: [] for one in ids})
    return memory | {"originals": originals or None}
