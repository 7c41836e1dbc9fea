"""How long the fault tests run, and what a sound store is."""

import os
from collections import Counter
from contextlib import closing

import apsw
from hypothesis import HealthCheck, seed, settings

from anchorwatch.memory.store.connection import disconnect, store_path

IS_LONG = bool(os.environ.get("FAULTS_LONG"))
SEED = int(os.environ.get("FAULTS_SEED", "0"))


def fuzzed(examples):
    """Hypothesis with the run's seed, and ten times the examples in a long run."""
    chosen = settings(
        max_examples=examples * (10 if IS_LONG else 1),
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: seed(SEED)(chosen(test))


def rows(sql, path=None):
    """Ask the file itself, as a new process would, and migrate nothing."""
    disconnect()
    with closing(apsw.Connection(str(path or store_path()))) as connection:
        return connection.execute(sql).fetchall()


def stored_texts():
    has_table = os.path.exists(store_path()) and rows("PRAGMA table_info(memory)")
    return (
        Counter(text for (text,) in rows("SELECT content FROM memory")) if has_table else Counter()
    )


def assert_sound(path=None):
    """The file passes SQLite's checks, and the word index has the live rows and no others."""
    assert rows("PRAGMA integrity_check", path) == [("ok",)]
    assert rows("PRAGMA foreign_key_check", path) == []
    if rows("PRAGMA user_version", path) != [(0,)]:
        indexed = rows("SELECT DISTINCT doc FROM memory_postings ORDER BY doc", path)
        assert indexed == rows("SELECT id FROM memory WHERE word_count ORDER BY id", path)
