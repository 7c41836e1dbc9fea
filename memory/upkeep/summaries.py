"""The `learning` entries that stand for archived memories. They quote, and invent nothing."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from anchorwatch.memory.memories.content import content_text
from anchorwatch.memory.memories.drafts import Draft
from anchorwatch.memory.memories.models import Entity, Memory, MemoryLink, with_ids
from anchorwatch.memory.memories.words import telling_words
from anchorwatch.source.phrases import clipped
from anchorwatch.source.times import iso_date

LINK_KIND = "summarizes"
SOURCE = "consolidation"
_POINT_CHARACTERS = 120
_TOPIC_WORDS = 4


def topic_words(content: str) -> list[str]:
    return [word for word in telling_words(content_text(content)[:2000]) if not word.isdigit()]


def summary_draft(originals: Sequence[Memory], fields: dict[str, Any]) -> Draft:
    """Originals are oldest first, and share their entity if they have one."""
    entity = Entity.get_by_id(originals[0].entity_id) if originals[0].entity_id else None
    return Draft(
        json.dumps(fields, ensure_ascii=False),
        layer="learning",
        entity_name=entity.name if entity else None,
        entity_kind=entity.kind if entity else None,
        importance=max(memory.importance for memory in originals),
        event_time=originals[-1].event_time,
        source=SOURCE,
    )


def topic_of(memories: Sequence[Memory]) -> str:
    counts = Counter(word for memory in memories for word in topic_words(memory.content))
    return ", ".join(word[:40] for word, count in counts.most_common(_TOPIC_WORDS) if count > 1)


def summary_fields(originals: Sequence[Memory]) -> dict[str, Any]:
    topic = topic_of(originals)
    days = " to ".join(dict.fromkeys(iso_date(originals[end].event_time) for end in (0, -1)))
    return {
        "title": f"Summary of {len(originals)} memories, {days}: {topic}".removesuffix(": "),
        "type": "learning",
        "points": list(dict.fromkeys(map(point_of, originals))),
    }


def still_unchanged(members: list[Memory], *conditions: Any) -> list[Memory]:
    """One may have been reworded or forgotten since it was read, and must then not be quoted."""
    rows = Memory.select(Memory.id, Memory.updated_at)
    present = set(rows.where(with_ids([one.id for one in members]), *conditions).tuples())
    return [one for one in members if (one.id, one.updated_at) in present]


def originals_of(summary_id: int) -> list[Memory]:
    links = MemoryLink.select(MemoryLink.target_id).where(
        (MemoryLink.memory_id == summary_id) & (MemoryLink.kind == LINK_KIND)
    )
    return list(Memory.select().where(Memory.id.in_(links)).order_by(Memory.event_time, Memory.id))


def point_of(memory: Memory) -> str:
    text = clipped(content_text(memory.content), _POINT_CHARACTERS)
    return f"{text} ({memory.outcome})" if memory.outcome else text
