"""Bookkeeping that no answer depends on. A door may do it once the answer has gone out."""

import threading
from collections.abc import Callable


class _Postponed(threading.local):
    chores: list[Callable[[], None]] | None = None


_postponed = _Postponed()


def allow_postponing() -> None:
    """This thread promises to call `run_postponed` after each answer."""
    _postponed.chores = []


def after_answering(chore: Callable[[], None]) -> None:
    if _postponed.chores is None:
        chore()
    else:
        _postponed.chores.append(chore)


def run_postponed() -> None:
    while _postponed.chores:
        try:
            _postponed.chores.pop(0)()
        except Exception:  # there is no answer left to fail, and the door must stay open
            import logging

            logging.getLogger("anchorwatch").exception("Work after an answer failed")
