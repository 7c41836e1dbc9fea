"""What the guard remembers within one agent's session, in a small file. It writes no store."""

from __future__ import annotations

import json
import os
import time
from binascii import crc32

from anchorwatch.memory.home import drop_old_files, home_path, make_private_folder
from anchorwatch.source.files import write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT_SECONDS = 14 * 86400
_COOL_DOWN_SECONDS = 2 * 3600  # for the agents that never tell us of a compaction


class Session:
    """A subagent has a context of its own, so it has cool-downs of its own.

    With no id, nothing is remembered.
    """

    def __init__(self, session_id: str = "", agent_id: str = "") -> None:
        name = "".join(filter(str.isalnum, session_id))[:100]
        agent = "".join(filter(str.isalnum, agent_id))[:100]
        self.id = name
        self._path = home_path("sessions", f"{name}-{agent}.json") if name else ""
        try:
            with open(self._path, "rb") as file:
                self._saved = file.read()
            self.data: dict[str, Any] = dict(json.loads(self._saved))
        except (OSError, ValueError, TypeError):
            self._saved, self.data = b"{}", {}

    @property
    def is_kept(self) -> bool:
        return bool(self._path)

    def shared_with_subagents(self) -> Session:
        """Notes in a file of their own, which the hot path does not read."""
        return Session(self.id, "shared")

    def blank(self) -> Session:
        """The same session with no cool-downs, and nothing that it learns is saved."""
        blank = Session()
        blank.id = self.id
        return blank

    def first_time(self, key: str) -> bool:
        """True once, and again only after the cool-down."""
        said, now = self.data.setdefault("said", {}), int(time.time())
        if now - said.get(key, 0) < _COOL_DOWN_SECONDS:
            return False
        said[key] = now
        return True

    def reset(self) -> None:
        """The agent has lost its context, so reminders are worth giving again."""
        self.data.pop("said", None)

    def save(self) -> None:
        data = json.dumps(self.data).encode()
        if not self._path or data == self._saved:
            return
        try:
            make_private_folder(os.path.dirname(self._path))
            write_atomically(self._path, data, mode=0o600, durable=False)
        except OSError:
            return  # A full disk costs a repeated reminder, and must not cost a denial.
        self._saved = data


def wait_for_turn(session_id: str, seconds: float) -> int | None:
    """Hooks of one session take turns, since each reads and rewrites the session's file.

    Each session locks a byte of its own in one file, until the descriptor is closed.
    Without a turn the hook still runs: at worst a reminder is repeated.
    """
    try:
        make_private_folder(home_path())
        descriptor = os.open(home_path("hook.lock"), os.O_CREAT | os.O_WRONLY, 0o600)
    except OSError:
        return None
    os.lseek(descriptor, crc32(session_id.encode(errors="replace")) >> 1, os.SEEK_SET)
    end = time.monotonic() + seconds
    while True:
        try:
            os.lockf(descriptor, os.F_TLOCK, 1)
        except (BlockingIOError, PermissionError):
            if time.monotonic() < end:
                time.sleep(0.002)
                continue
        except OSError:
            pass  # The file system has no locks.
        return descriptor


def drop_old_sessions() -> None:
    drop_old_files(home_path("sessions"), _KEPT_SECONDS)
