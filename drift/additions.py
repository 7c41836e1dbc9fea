"""What a change adds. The guard, `check --since` and `try` all ask this one function."""

from __future__ import annotations

from anchorwatch.drift.checker import check_source
from anchorwatch.source.syntax import SourceFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from anchorwatch.drift.findings import Finding
    from anchorwatch.drift.rulebook import Rulebook


class FileChange:
    """One file before and after. Empty content stands for no file."""

    def __init__(self, path: str, before: bytes, after: bytes, old_path: str = "") -> None:
        self.before = SourceFile(old_path or path, before)
        self.after = SourceFile(path, after)


def added_findings(changes: Sequence[FileChange], rulebook: Rulebook) -> list[Finding]:
    """The findings by which a file has more of an anchor than it had, unless they moved there."""
    afters = [check_source(change.after, rulebook) for change in changes]
    if not any(afters):
        return []
    gains: list[tuple[list[Finding], list[Finding]]] = []
    left_behind: dict[str, list[Finding]] = {}
    for change, after in zip(changes, afters, strict=True):
        change.before.learn_from(change.after)
        old_by_anchor = by_anchor(check_source(change.before, rulebook))
        new_by_anchor = by_anchor(after)
        for key in {**new_by_anchor, **old_by_anchor}:
            old, new = old_by_anchor.get(key, []), new_by_anchor.get(key, [])
            if len(new) > len(old):
                gains.append((old, new))
            elif len(new) < len(old) and len(changes) > 1:
                left_behind.setdefault(key, []).extend(_unpaired(old, new)[0])
    added = []
    # Where a move could have gone to several files, the one that gained most has it.
    for old, new in sorted(gains, key=lambda gain: len(gain[0]) - len(gain[1])):
        edited, fresh = _unpaired(old, new)
        key = new[0].anchor.key
        left_behind[key], fresh = _unpaired(left_behind.get(key, []), fresh)
        added += _without_edits(fresh, edited)
    return sorted(added, key=lambda finding: (finding.path, finding.start))


def by_anchor(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.anchor.key, []).append(finding)
    return groups


def _unpaired(old: list[Finding], new: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    if not old or not new:
        return old, new
    from anchorwatch.drift.findings import pair_up

    pairs = pair_up([finding.mark for finding in old], [finding.mark for finding in new])
    taken = set(pairs.values())
    return (
        [finding for index, finding in enumerate(old) if index not in taken],
        [finding for index, finding in enumerate(new) if index not in pairs],
    )


def _without_edits(fresh: list[Finding], edited: list[Finding]) -> list[Finding]:
    """Each old finding whose statement was edited accounts for the new one nearest to it."""
    for old in edited[: len(fresh)]:
        fresh.remove(
            min(fresh, key=lambda f: (f.identity[1] != old.identity[1], abs(f.line - old.line)))
        )
    return fresh
