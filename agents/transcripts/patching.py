"""Patches, diffs and shell commands as changes."""

import re

from anchorwatch.agents.transcripts.events import Change
from anchorwatch.agents.transcripts.paths import resolve
from anchorwatch.source.patches import parse_patch

_MAX_COMMAND = 1_000_000  # characters


def patch_changes(text: str, folder: str = "") -> list[Change]:
    """Each file of a `*** Begin Patch` text. A file that moved goes by its new name."""
    changes = []
    for patch in parse_patch(text):
        hunks = [hunk for hunk in patch.hunks if hunk.old != hunk.new]
        pairs = [("\n".join(hunk.old), "\n".join(hunk.new)) for hunk in hunks]
        path = resolve(folder, patch.moved_to or patch.path)
        changes.append(Change(path, pairs, headings=[hunk.heading for hunk in hunks]))
    return changes


def shell_changes(command: str, folder: str) -> list[Change]:
    """The files into which a command writes text that it spells out, as with a heredoc."""
    may_write = re.search(r"(?<![2&-])> ?(?!&|/dev/)[^\s>]|\btee\b", command)
    if len(command) > _MAX_COMMAND or not may_write or not re.search("<<|echo|printf", command):
        return []  # Most commands are spared the parser.
    from anchorwatch.drift.guard.shell.parsing import Write, read_script

    steps = read_script(command, resolve("", folder)).steps
    writes = (step for step in steps if isinstance(step, Write))
    return [Change(write.path, [("", write.text)]) for write in writes if write.text]


def diff_replacements(unified_diff: str) -> list[tuple[str, str]]:
    # From its first `@@` on, a unified diff reads as the hunks of a patch.
    _, mark, hunks = unified_diff.partition("@@")
    return list(patch_changes(f"*** Update File: file\n{mark}{hunks}")[0].replacements)
