"""How the hook tells MCP servers that an agent may no longer hold what it has read.

A server cannot tell which session it serves, so one mark stands for all of them. A needless
mark costs one whole read; a missed one would send a diff against text that nobody has.
"""

import os

from anchorwatch.memory.home import read_cache, write_cache

_MARK = "context-mark"


def note_context_loss() -> None:
    """Call it on a compaction, and on every event of a subagent, its end included."""
    write_cache(_MARK, os.urandom(8).hex())


def context_mark() -> object:
    """A value that differs after each `note_context_loss`."""
    return read_cache(_MARK)
