"""Filling a store, and looking into it."""

import time

from anchorwatch.memory.memories.drafts import Draft
from anchorwatch.memory.memories.remembering import remember
from anchorwatch.memory.store.connection import select_rows
from anchorwatch.source.times import DAY


def add(repo, content, days_old=0, scope=None, **fields):
    draft = Draft(content, created_at=time.time() - days_old * DAY, **fields)
    return remember(repo.project, draft, "tester", scope=scope).memory_id


def contents(condition="1"):
    return [text for (text,) in select_rows(f"SELECT content FROM memory WHERE {condition}")]
