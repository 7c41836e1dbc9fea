"""Hooks of one session take turns, since each reads and rewrites the session's file."""

import os
import time
from binascii import crc32

from anchorwatch.memory.home import home_path, make_private_folder


def wait_for_turn(session_id: str, seconds: float) -> int | None:
    """Lock this session's byte of one shared file. Closing the descriptor ends the turn.

    Without a turn the hook still runs: at worst a reminder is repeated.
    """
    try:
        make_private_folder(home_path())
        descriptor = os.open(home_path("hook.lock"), os.O_CREAT | os.O_WRONLY, 0o600)
    except OSError:
        return None
    os.lseek(descriptor, crc32(session_id.encode("utf-8", "replace")) >> 1, os.SEEK_SET)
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
