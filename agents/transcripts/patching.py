"""Patches, diffs and shell commands as changes."""

import re

from anchorwatch.agents.transcripts.events import Change
from anchorwatch.agents.transcripts.paths import resolve
from anchorwatch.source.patches import parse_patch

_MAX_COMMAND = 1_000_000  # characters


def patch_changes(text: str, folder: str = "") -> list[Change]:
    """Each file of a `*** Begin Patch` text. A file that moved goes by its new name."""
    return [
        Change(
            resolve(folder, patch.moved_to or patch.path),
            [
                ("\n".join(hunk.old), "\n".join(hunk.new))
                for hunk in patch.hunks
                if hunk.old != hunk.new
            ],
        )
        for patch in parse_patch(text)
    ]


def shell_changes(command: str, folder: str) -> list[Change]:
    """The files into which a command writes text that it spells out, as with a heredoc."""
    may_write = re.search(r"(?<![2&-])> ?(?!&|/dev/)[^\s>]|\btee\b", command)
    if len(command) > _MAX_COMMAND or not may_write or not re.search("<<|echo|printf", command):
        return []  # Most commands are spared the parser.
    from anchorwatch.drift.guard.shell.parsing import read_script

    writes = read_script(command, resolve("", folder)).writes
    return [Change(path, [("", content)]) for path, content, _ in writes if content]


def diff_replacements(unified_diff: str) -> list[tuple[str, str]]:
    # From its first `@@` on, a unified diff reads as the hunks of a patch.
    _, mark, hunks = unified_diff.partition("@@")
    return list(patch_changes(f"*** Update File: file\n{mark}{hunks}")[0].replacements)
