"""Folding cold, unimportant, related memories into one summary. Nothing is deleted."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from peewee import SQL, chunked, fn

from anchorwatch.memory.memories.editing import update_memory
from anchorwatch.memory.memories.models import Memory, MemoryLink, find_memory
from anchorwatch.memory.memories.storing import insert_memories
from anchorwatch.memory.memories.vocabulary import choose
from anchorwatch.memory.projects import Project
from anchorwatch.memory.store.database import reading, writing
from anchorwatch.memory.upkeep.grouping import SMALLEST_GROUP, related_groups
from anchorwatch.memory.upkeep.howtos import HowTo, gather_how_tos
from anchorwatch.memory.upkeep.summaries import (
    LINK_KIND,
    SOURCE,
    originals_of,
    summary_draft,
    summary_fields,
)
from anchorwatch.source.errors import BadInput
from anchorwatch.source.times import DAY

DEFAULT_AGE_DAYS = 30
IMPORTANT = 0.7
_BATCH = 2000
_SHOWN_GROUPS = 20


@dataclass(frozen=True)
class Group:
    summary_id: int | None  # None in a dry run
    title: str
    memory_ids: list[int]


@dataclass
class Consolidated:
    dry_run: bool | None
    summaries: int = 0
    archived: int = 0
    groups: list[Group] = field(default_factory=list)  # the first few
    how_tos: int | None = None  # written, or brought up to date
    how_to_entries: list[HowTo] | None = None  # the first few


def consolidate(
    project: Project | None,
    actor: str,
    *,
    scope: str = "project",
    min_age_days: float = DEFAULT_AGE_DAYS,
    dry_run: bool = False,
    automatic: bool = False,
) -> Consolidated:
    """An `automatic` run also spares what was written lately about events long ago."""
    scope = choose("scope", scope, ("project", "global", "all"))
    if not 0 <= min_age_days <= 100_000:
        raise BadInput(f"min_age_days is {min_age_days}.", "Send a number of days, 0 or more.")
    eligible = _eligible(time.time() - min_age_days * DAY, automatic)
    in_scope: Any = Memory.id > 0
    if scope == "global":
        in_scope &= Memory.project_id.is_null()
    elif scope == "project":
        in_scope &= Memory.project_id == ((project and project.id) or 0)
    order = (Memory.project_id, Memory.entity_id, Memory.thread_id, Memory.event_time, Memory.id)
    with reading():
        ids = list(Memory.select(Memory.id).where(in_scope & eligible).order_by(*order).scalars())
    entries = list(gather_how_tos(in_scope, actor, dry_run))
    done = Consolidated(dry_run or None)
    done.how_tos, done.how_to_entries = len(entries) or None, entries[:_SHOWN_GROUPS] or None
    for batch in chunked(ids, _BATCH):
        with reading():
            memories = _load(batch, eligible)
        for members in related_groups(memories):
            group = _described(None, members) if dry_run else _fold(members, eligible, actor)
            if group is not None:
                done.summaries += 1
                done.archived += len(group.memory_ids)
                done.groups = [*done.groups, group][:_SHOWN_GROUPS]
    return done


def restore_originals(memory_ids: Iterable[int]) -> list[int]:
    """Take memories out of the archive for good. A summary's id stands for all its originals."""
    restored = []
    with writing():
        for memory_id in memory_ids:
            originals = originals_of(memory_id)
            for memory in originals or [find_memory(memory_id)]:
                if memory.archived_at:
                    update_memory(None, memory.id, archived=False)
                    restored.append(memory.id)
            if originals:
                update_memory(None, memory_id, archived=True)
    return restored


def _eligible(cold_before: float, automatic: bool) -> Any:
    state = fn.coalesce(Memory.state, "")
    # A captured request is filed as a goal, but its edits have been made.
    is_active_goal = (Memory.layer == "goal") & (state != "done") & (Memory.source != "capture")
    # What was summarized once and is not archived has been restored, and stays so.
    summarized = MemoryLink.select().where(
        (MemoryLink.target_id == Memory.id) & (MemoryLink.kind == LINK_KIND)
    )
    is_unedited = Memory.updated_at <= cold_before
    if not automatic:
        is_unedited |= Memory.updated_at == Memory.created_at
    return (
        Memory.archived_at.is_null()
        & (Memory.layer != "caveat")
        & (Memory.importance < IMPORTANT)
        & fn.coalesce(Memory.altitude, "").not_in(("mission", "strategy"))
        & ~is_active_goal
        & state.not_in(("open", "in_progress", "stalled", "superseded"))
        & (fn.coalesce(Memory.type, "") != "fact")
        & Memory.id.not_in(SQL("(SELECT memory_id FROM fact)"))
        & Memory.superseded_by.is_null()  # a summary would state it as if it still held
        & (Memory.source != SOURCE)
        & (Memory.event_time <= cold_before)
        & (fn.coalesce(Memory.accessed_at, cold_before) <= cold_before)
        & is_unedited
        & ~fn.EXISTS(summarized)
    )


def _load(ids: list[int], eligible: Any) -> list[Memory]:
    query = Memory.select().where(Memory.id.in_(ids) & eligible)
    return list(query.order_by(Memory.event_time, Memory.id))


def _fold(members: list[Memory], eligible: Any, actor: str) -> Group | None:
    with writing():
        # Another process may have pinned, edited or folded some of them meanwhile.
        unchanged = {(memory.id, memory.updated_at) for memory in members}
        members = _load([memory.id for memory in members], eligible)
        members = [memory for memory in members if (memory.id, memory.updated_at) in unchanged]
        if len(members) < SMALLEST_GROUP:
            return None
        [summary_id] = insert_memories(members[0].project_id, [summary_draft(members)], actor)
        group, now = _described(summary_id, members), time.time()
        links = [
            {"memory_id": summary_id, "target_id": memory_id, "kind": LINK_KIND}
            for memory_id in group.memory_ids
        ]
        MemoryLink.insert_many(links).execute()
        # `updated_at` stays, so that archiving never outranks a real edit in an import.
        Memory.update(archived_at=now).where(Memory.id.in_(group.memory_ids)).execute()
        return group


def _described(summary_id: int | None, members: list[Memory]) -> Group:
    return Group(summary_id, summary_fields(members)["title"], [memory.id for memory in members])
