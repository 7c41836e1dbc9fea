"""Deleting on request: from the tables, the word index, the vectors and the file's own bytes."""

from collections.abc import Iterable
from dataclasses import dataclass

from peewee import fn

from anchorwatch.memory.memories.models import Entity, Memory, find_memory
from anchorwatch.memory.memories.storing import tombstone_digest
from anchorwatch.memory.projects import Project
from anchorwatch.memory.store.connection import connect
from anchorwatch.memory.store.database import reading, writing


@dataclass(frozen=True)
class Forgotten:
    forgotten: int
    note: str = ""


def forget(memory_ids: Iterable[int]) -> Forgotten:
    """Delete all of these memories, or none if one is unknown. Call it outside a transaction."""
    unique_ids = set(memory_ids)
    with writing():
        for memory_id in unique_ids:
            _delete(find_memory(memory_id))
        in_use = Memory.select(Memory.id).where(Memory.entity_id == Entity.id)
        Entity.delete().where(~fn.EXISTS(in_use)).execute()
    return Forgotten(len(unique_ids), erase_log())


def project_memory_ids(project: Project) -> list[int]:
    """The project's own memories: neither global ones nor another project's."""
    if project.id is None:
        return []
    with reading():
        return list(Memory.select(Memory.id).where(Memory.project_id == project.id).scalars())


def erase_log() -> str:
    """Empty the write-ahead log, which still holds deleted text. Says so if that must wait."""
    is_blocked, _, _ = connect().execute("PRAGMA wal_checkpoint(TRUNCATE)").get
    if is_blocked:
        return "Another process is reading the store, so the text stays in its log until that ends."
    return ""


def _delete(memory: Memory) -> None:
    connection = connect()
    keys = [(tombstone_digest(key),) for key in (memory.uid, memory.origin_key) if key]
    connection.executemany("INSERT OR IGNORE INTO tombstone VALUES (?)", keys)
    # The chain closes over the gap.
    connection.execute(
        "UPDATE memory SET superseded_by = ? WHERE superseded_by = ?",
        (memory.superseded_by, memory.id),
    )
    connection.execute("DELETE FROM memory WHERE id = ?", (memory.id,))
