"""The model in use, and keeping each memory's vector in the store."""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from anchorwatch.memory.memories.content import content_text
from anchorwatch.memory.projects import Project
from anchorwatch.memory.recall.embedding import BrokenModel, Embedder, load_embedder
from anchorwatch.memory.recall.index import current_index
from anchorwatch.memory.recall.model_files import absence_note, find_model
from anchorwatch.memory.recall.query import visible_from
from anchorwatch.memory.recall.vectors import vector_bytes
from anchorwatch.memory.store.connection import connect
from anchorwatch.memory.store.database import reading, writing, writing_if_free
from anchorwatch.source.errors import StoreError

_SIMILAR_COSINE = 0.85
_BATCH = 16
_PATIENCE_SECONDS = 0.5
_filling = threading.Lock()


def current_embedder() -> tuple[Embedder | None, str]:
    """The model, or else why recall goes by words alone."""
    if files := find_model():
        try:
            return load_embedder(files), ""
        except BrokenModel as error:
            return None, f"Matched by words only. {error}"
    return None, absence_note()


class Meaning:
    """A new memory's vector and near repeats, worked out before the write lock is taken."""

    def __init__(self, project: Project | None, content: str) -> None:
        self.similar: dict[int, float] = {}
        self._embedder, _ = current_embedder()
        if self._embedder is None:
            return
        text = content_text(content)
        self._vector = self._embedder.embed(text)
        if self._embedder.understands(text):
            condition = visible_from(project)
            with current_index(self._embedder) as index:
                ids = index.vectors.shortlist(self._vector, index.eligible(condition))
                cosines = index.vectors.cosines(ids, self._vector)
            close = cosines >= _SIMILAR_COSINE
            self.similar = dict(zip(ids[close].tolist(), cosines[close].tolist(), strict=True))

    def store(self, memory_id: int) -> None:
        if self._embedder:
            row = (memory_id, self._embedder.key, vector_bytes(self._vector))
            connect().execute("INSERT INTO memory_vector VALUES (?, ?, ?)", row)


def lacking_vectors(embedder: Embedder) -> list[int]:
    """The newest first."""
    with current_index(embedder) as index:
        lacking = np.flatnonzero((index.word_counts != 0) & ~index.vectors.present)
    return list(lacking[::-1].tolist())


def fill_soon(embedder: Embedder, ids: list[int]) -> None:
    """Give memories their vectors: here for a moment, then in a thread while the process lives."""
    if not _filling.acquire(blocking=False):
        return
    deadline = time.monotonic() + _PATIENCE_SECONDS
    done = 0
    try:
        for count in fill_vectors(embedder, ids, wait=False):
            done += count
            if time.monotonic() > deadline:
                break
    except StoreError:
        return  # The store is busy or read-only; the next recall tries again.
    finally:
        _filling.release()
    if done < len(ids):
        threading.Thread(target=_fill_in_background, args=(embedder, ids[done:])).start()


def fill_vectors(embedder: Embedder, ids: Sequence[int], wait: bool = True) -> Iterator[int]:
    """Embed and store in small batches, giving the size of each as it is done."""
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        with reading():
            rows = connect().execute(
                "SELECT id, fingerprint, content FROM memory"
                " WHERE id IN (SELECT value FROM json_each(?)) AND NOT EXISTS"
                " (SELECT 1 FROM memory_vector WHERE memory_id = memory.id AND model = ?)",
                (json.dumps(batch), embedder.key),
            )
            contents = list(rows)
        vectors = [
            (embedder.key, vector_bytes(embedder.embed(content_text(content))), id_, fingerprint)
            for id_, fingerprint, content in contents
        ]
        with writing() if wait else writing_if_free():
            # A memory may have been reworded or forgotten in the meantime.
            connect().executemany(
                "INSERT OR IGNORE INTO memory_vector"
                " SELECT id, ?, ? FROM memory WHERE id = ? AND fingerprint = ?",
                vectors,
            )
        yield len(batch)


def _fill_in_background(embedder: Embedder, ids: list[int]) -> None:
    # What is left undone is taken up by the next recall.
    with _filling, suppress(StoreError):
        for _ in fill_vectors(embedder, ids, wait=False):
            if not threading.main_thread().is_alive():
                return
