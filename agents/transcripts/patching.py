"""Patches and diffs as changes."""

from anchorwatch.agents.transcripts.events import Change
from anchorwatch.agents.transcripts.paths import resolve
from anchorwatch.source.patches import parse_patch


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


def diff_replacements(unified_diff: str) -> list[tuple[str, str]]:
    # From its first `@@` on, a unified diff reads as the hunks of a patch.
    _, mark, hunks = unified_diff.partition("@@")
    return list(patch_changes(f"*** Update File: file\n{mark}{hunks}")[0].replacements)
