"""The model in use, and keeping each memory's vector in the store."""

import json
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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
from anchorwatch.memory.store.database import reading, writing_lightly
from anchorwatch.source.errors import StoreError

_SIMILAR_COSINE = 0.85
_BATCH = 16
_LOCK_WAIT_MS = 3000
_SHORT_WAIT_MS = 20
_SHORT_TEXT = 120
_PATIENCE_SECONDS = 1
_WORTH_WAITING_FOR = 256
_background = ThreadPoolExecutor(1, "vectors")
_waiting = threading.Lock()
_follow_ups: "deque[_Job]" = deque(maxlen=100)


class _Job:
    """Memories that are embedded in the background, one batch a turn.

    What a busy store or the end of the process leaves undone, the next recall takes up.
    """

    backlog: "_Job | None" = None

    def __init__(self, embedder: Embedder, ids: list[int]) -> None:
        self.ended = threading.Event()
        self._batches = fill_vectors(embedder, ids)
        _background.submit(self._take_turn)

    def _take_turn(self) -> None:
        next_turn = None
        try:
            if next(self._batches, 0):
                # The pool refuses more once the process is ending, so that it never holds it up.
                next_turn = _background.submit(self._take_turn)
        finally:
            if next_turn is None:
                self.ended.set()


def current_embedder() -> tuple[Embedder | None, str]:
    """The model, or else why recall goes by words alone."""
    if files := find_model():
        try:
            return load_embedder(files), ""
        except BrokenModel as error:
            return None, f"Matched by words only. {error}"
    return None, absence_note()


class Meaning:
    """A new memory's vector, which is made while the memory is written.

    A long text takes the model longer than the whole write, so nobody waits for its vector.
    """

    def __init__(self, project: Project | None, content: str) -> None:
        self._project, self._text = project, content_text(content)
        self._embedder, _ = current_embedder()
        self._pending = None
        if self._embedder and len(self._text) <= _SHORT_TEXT:
            self._pending = self._embedder.start(self._text)

    def finish(self, memory_id: int, fingerprint: int) -> dict[int, float]:
        """Store the vector, and give the memories that say the same. Call it after the write."""
        if not (embedder := self._embedder):
            return {}
        if not self._pending:
            # Only a long burst of writes is slowed, so that a recall never has much to wait for.
            _follow_ups.append(_Job(embedder, [memory_id]))
            if len(_follow_ups) == _follow_ups.maxlen:
                _follow_ups[0].ended.wait(_PATIENCE_SECONDS)
            return {}
        with current_index(embedder) as index:
            eligible = index.eligible(visible_from(self._project))
            vector = self._pending.result()
            ids = np.flatnonzero(index.vectors.shortlist(vector, eligible))
            cosines = np.vecdot(index.vectors.unit(ids), vector)
        with suppress(StoreError):  # the memory is safe, and the next recall makes its vector
            _store([(embedder.key, vector_bytes(vector), memory_id, fingerprint)], _SHORT_WAIT_MS)
        close = (cosines >= _SIMILAR_COSINE) & (ids != memory_id) & embedder.understands(self._text)
        return dict(zip(ids[close].tolist(), cosines[close].tolist(), strict=True))


def fill_soon(embedder: Embedder, ids: list[int]) -> None:
    """Embed these memories in the background, and wait a moment unless that is under way."""
    if _Job.backlog is None or _Job.backlog.ended.is_set():
        _Job.backlog = _Job(embedder, ids)
    elif len(ids) > _WORTH_WAITING_FOR:
        return
    # Under a stream of writes some vector is always lacking, and only one recall pays for that.
    if _waiting.acquire(blocking=False):
        try:
            _Job.backlog.ended.wait(_PATIENCE_SECONDS)
        finally:
            _waiting.release()


def fill_vectors(embedder: Embedder, ids: Sequence[int]) -> Iterator[int]:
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
        if vectors:
            _store(vectors, _LOCK_WAIT_MS)
        yield len(batch)


def _store(vectors: list[tuple[str, bytes, int, int]], lock_wait_ms: int) -> None:
    with writing_lightly(lock_wait_ms):
        # A memory may have been reworded or forgotten in the meantime.
        connect().executemany(
            "INSERT OR IGNORE INTO memory_vector"
            " SELECT id, ?, ? FROM memory WHERE id = ? AND fingerprint = ?",
            vectors,
        )
