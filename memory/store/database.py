"""peewee on the thread's connection. Every query runs inside `reading()` or `writing()`."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import apsw
import peewee
from playhouse.apsw_ext import APSWDatabase

from anchorwatch.memory.store.connection import Settings, connect, explain
from anchorwatch.memory.store.redaction import redact, redact_values
from anchorwatch.source.errors import StoreError

# Anything else, such as a broken constraint, is a fault of ours and keeps its traceback.
_FILE_ERRORS = (
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.CorruptError,
    apsw.FullError,
    apsw.IOError,
    apsw.LockedError,
    apsw.NotADBError,
    apsw.PermissionsError,
    apsw.ReadOnlyError,
)


class _SharedConnectionDatabase(APSWDatabase):  # type: ignore[misc]  # playhouse has no stubs
    def _connect(self) -> apsw.Connection:
        return connect()

    def _close(self, conn: apsw.Connection) -> None:
        """The connection module decides when a connection ends."""


database = _SharedConnectionDatabase("anchorwatch", autoconnect=False)


class StoredModel(peewee.Model):
    class Meta:
        database = database
        legacy_table_names = False


class RedactedText(peewee.TextField):
    """The column type for text that people or agents wrote."""

    def db_value(self, value: Any) -> Any:
        return value if value is None else redact(str(value))


class RedactedJson(peewee.TextField):
    """The column type for lists and objects of such text."""

    def db_value(self, value: Any) -> Any:
        return value if value is None else json.dumps(redact_values(value), ensure_ascii=False)

    def python_value(self, value: Any) -> Any:
        return value if value is None else json.loads(value)


def reading() -> AbstractContextManager[None]:
    """One consistent snapshot. It creates no store, and must not enclose a `writing()`."""
    return _transaction(write=False)


def writing() -> AbstractContextManager[None]:
    """One atomic write, committed on leaving. It takes the lock first, so it cannot deadlock."""
    return _transaction(write=True)


@contextmanager
def writing_lightly(lock_wait_ms: int) -> Iterator[None]:
    """A write of counters or derived data, which a power cut may undo: it waits for no disk."""
    connection = connect()
    if connection.in_transaction:
        raise StoreError("The store is in use by this thread.")
    connection.set_busy_timeout(lock_wait_ms)
    connection.execute("PRAGMA synchronous=NORMAL")
    try:
        with writing():
            yield
    finally:
        connection.execute("PRAGMA synchronous=FULL")
        connection.set_busy_timeout(Settings.lock_wait_ms)


@contextmanager
def _transaction(write: bool) -> Iterator[None]:
    connection = connect(create=write)
    if connection.in_transaction:
        if write and connection.txn_state() != apsw.SQLITE_TXN_WRITE:
            raise RuntimeError("writing() inside reading()")
        yield
        return
    if database.is_closed() or database.connection() is not connection:
        database.close()
        database.connect()
    try:
        with database.atomic("IMMEDIATE" if write else "DEFERRED"):
            yield
    except (apsw.Error, peewee.PeeweeException) as error:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, _FILE_ERRORS):
            cause = cause.__context__
        if cause is None:
            raise
        raise explain(cause) from error
