"""Whether something was remembered before: exactly, or in nearly the same words."""

from typing import Any

from anchorwatch.memory.memories.content import content_text
from anchorwatch.memory.memories.words import telling_words
from anchorwatch.memory.recall.query import VALID_TO
from anchorwatch.memory.store.connection import connect

_SHARED_WORDS = 0.6  # of all the words that either text has
_GROUPS = 4
_GROUP_WORDS = 5
_CANDIDATES = 12


def exact_repeat(row: dict[str, Any], is_dated: bool) -> int | None:
    """The same words are news from another person, or with another entity, outcome or day."""
    found = connect().execute(
        "SELECT id FROM memory INDEXED BY memory_by_fingerprint WHERE fingerprint = :fingerprint"
        " AND project_id IS :project_id AND entity_id IS :entity_id AND layer = :layer"
        " AND (:outcome IS NULL OR outcome = :outcome)"
        # A dated fact that is told again is a repeat, though a later one has closed it.
        f" AND (superseded_by IS NULL OR (:is_dated AND type = 'fact' AND {VALID_TO} > event_time))"
        # What is planned for later is news if it holds today.
        " AND (:is_dated OR type IS NOT 'fact' OR event_time <= :event_time + 1)"
        " AND substr(actor || '/', 1, length(:person)) = :person"
        " AND (NOT :is_dated OR event_time = :event_time) LIMIT 1",
        row | {"is_dated": is_dated, "person": row["actor"].partition("/")[0] + "/"},
    )
    memory_id: int | None = found.get
    return memory_id


def similar_by_words(content: str, project_id: int | None) -> dict[int, float]:
    """Memories of this project, or global ones, that share most of their words with this."""
    words = _words_of(content)
    if not words:
        return {}
    # A text that differs in a few words still has all the words of one of these groups, and FTS5
    # finds such rows without scoring the many that have one word.
    longest = sorted(words, key=lambda word: (-len(word), word))[: _GROUPS * _GROUP_WORDS]
    count = min(_GROUPS, max(len(longest) // 2, 1))
    similar = {}
    for group in range(count):
        candidates = connect().execute(
            "SELECT id, words, content FROM memory_words"
            " CROSS JOIN memory ON id = memory_words.rowid"
            " WHERE memory_words MATCH ? AND (project_id IS NULL OR project_id = ?)"
            " AND superseded_by IS NULL ORDER BY memory_words.rowid DESC LIMIT ?",
            (" ".join(f'"{word}"' for word in longest[group::count]), project_id, _CANDIDATES),
        )
        for memory_id, indexed, other_content in candidates:
            could_be = len(words.intersection(indexed.split())) >= _SHARED_WORDS * len(words)
            if could_be and memory_id not in similar:
                other = _words_of(other_content)
                similar[memory_id] = len(words & other) / len(words | other)
    return {memory_id: share for memory_id, share in similar.items() if share >= _SHARED_WORDS}


def _words_of(content: str) -> set[str]:
    return set(telling_words(content_text(content)))
