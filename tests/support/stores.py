"""Filling a store, and looking into it."""

import time

from anchorwatch.memory.store.connection import select_rows
from anchorwatch.source.times import DAY
from support.memories import keep


def add(repo, content, days_old=0, **fields):
    return keep(content, repo.project, created_at=time.time() - days_old * DAY, **fields)


def contents(condition="1"):
    return [text for (text,) in select_rows(f"SELECT content FROM memory WHERE {condition}")]
