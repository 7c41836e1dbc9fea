"""Telling a move that is made in two steps from a new use.

For each file in which a session changes an anchor's number of findings, the fingerprints that it
had are kept. Each later addition is set against those files as they are then, so a removal that
the person refused counts for nothing, and one removal pays for one addition.
"""

from __future__ import annotations

from collections import Counter

from anchorwatch.drift.additions import added_in, by_anchor, check_changes
from anchorwatch.drift.checker import check_source
from anchorwatch.source.files import TooLarge
from anchorwatch.source.git import git_output
from anchorwatch.source.syntax import SourceFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from anchorwatch.drift.additions import Checked
    from anchorwatch.drift.anchors import Anchor
    from anchorwatch.drift.findings import Finding
    from anchorwatch.drift.guard.session import Session
    from anchorwatch.drift.rulebook import Rulebook
    from anchorwatch.memory.projects import Project

    Versions = dict[str, tuple[list[Finding], list[Finding]]]  # by path: before and after
    Had = dict[str, dict[str, list[str]]]  # by anchor and path: fingerprints


def without_moves(
    checked: Sequence[Checked], rulebook: Rulebook, project: Project, session: Session
) -> list[Finding]:
    """The added findings that no earlier removal accounts for. What is removed here is noted."""
    if added := added_in(checked):
        had = _noted(project, session) if session.id else _had_at_last_commit(project, rulebook)
        versions = _versions(checked)
        moved: set[Finding] = set()
        for key, own in by_anchor(added).items():
            if key in had:
                moved |= {*own} - {*_surplus(own, had[key], versions[key], project, rulebook)}
        added = [finding for finding in added if finding not in moved]
    note_changes(checked, added, project, session)
    return added


def changed_paths(checked: Sequence[Checked]) -> set[str]:
    """The files in which some anchor's number of findings changes."""
    return {
        path
        for versions in _versions(checked).values()
        for path, (old, new) in versions.items()
        if len(old) != len(new)
    }


def note_changes(
    checked: Sequence[Checked], added: Sequence[Finding], project: Project, session: Session
) -> None:
    if not session.id or not (fresh := _had_before(checked, added)):
        return
    notes, commit = session.shared_with_subagents(), _commit(project)
    # A removal that has been committed is a fix, and to bring the code back is a new use.
    if notes.data.get(project.root, {}).get("commit") != commit:
        notes.data[project.root] = {"commit": commit, "had": {}}
    had = notes.data[project.root]["had"]
    for key, by_path in fresh.items():
        had[key] = by_path | had.get(key, {})
    notes.save()


def _noted(project: Project, session: Session) -> Had:
    kept = session.shared_with_subagents().data.get(project.root)
    return kept["had"] if kept and kept["commit"] == _commit(project) else {}


def _surplus(
    added: list[Finding],
    had: dict[str, list[str]],
    versions: Versions,
    project: Project,
    rulebook: Rulebook,
) -> list[Finding]:
    """Those of one anchor's additions by which the files would have more than they had."""
    then = {path: _fingerprints(old) for path, (old, _) in versions.items()} | had
    now = [finding for _, new in versions.values() for finding in new]
    for path in had.keys() - versions.keys():
        now += _on_disk(path, added[0].anchor, project, rulebook)
    excess = Counter(_fingerprints(now))
    excess.subtract(fingerprint for own in then.values() for fingerprint in own)
    has_grown = excess.total() > 0
    surplus = []
    for finding in added:
        if excess[finding.fingerprint] > 0:
            excess[finding.fingerprint] -= 1
            surplus.append(finding)
    # A use that was reworded has not left, so its old wording cannot come back beside it.
    return surplus or (added if has_grown else [])


def _on_disk(path: str, anchor: Anchor, project: Project, rulebook: Rulebook) -> list[Finding]:
    try:
        findings = check_source(SourceFile.read(project.checkout, path), rulebook)
    except (TooLarge, OSError):
        return []
    return [finding for finding in findings if finding.anchor is anchor]


def _had_before(checked: Sequence[Checked], added: Sequence[Finding]) -> Had:
    new_uses = {(finding.anchor.key, finding.path) for finding in added}
    had: Had = {}
    for key, versions in _versions(checked).items():
        for path, (old, new) in versions.items():
            if len(old) != len(new) and (key, path) not in new_uses:
                had.setdefault(key, {})[path] = _fingerprints(old)
    return had


def _had_at_last_commit(project: Project, rulebook: Rulebook) -> Had:
    """With no session to go by, what the working tree has lost."""
    from anchorwatch.drift.standing.revisions import changes_since

    if not (commit := _commit(project)):
        return {}
    checked = check_changes(changes_since(project.root, commit, rulebook, {}), rulebook)
    return _had_before(checked, added_in(checked))


def _versions(checked: Sequence[Checked]) -> dict[str, Versions]:
    """By anchor. A file that is renamed is one that goes and one that comes."""
    versions: dict[str, Versions] = {}
    for pair in checked:
        for side, findings in enumerate(pair):
            for finding in findings:
                own = versions.setdefault(finding.anchor.key, {})
                own.setdefault(finding.path, ([], []))[side].append(finding)
    return versions


def _fingerprints(findings: list[Finding]) -> list[str]:
    return [finding.fingerprint for finding in findings]


def _commit(project: Project) -> str:
    is_git = project.checkout.git_dir
    return git_output(project.root, "rev-parse", "-q", "--verify", "HEAD") if is_git else ""
