"""What a shell command changed unseen, as `sed -i` or a script does, told to the agent after it."""

from __future__ import annotations

import os
import time

from anchorwatch.drift.guard.shell.tables import READERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from anchorwatch.drift.findings import Finding
    from anchorwatch.drift.guard.session import Session
    from anchorwatch.drift.rulebook import Rulebook
    from anchorwatch.memory.projects import Project

_CLOCK_SLACK = 0.02  # file times come from a coarser clock than ours
_HEADING = "Anchorwatch: that command left changes that go against a recorded decision."


def before_command(
    session: Session, programs: list[str], writes_unseen: bool = False, commits: bool = False
) -> None:
    """Note the time, unless the command can change nothing that the guard has not seen."""
    if session.data.setdefault("command", {}).get("looked"):
        session.data["command"] = {}
    pending = session.data["command"]
    if writes_unseen or not READERS.issuperset(programs):
        # Commands may overlap, so the earliest start stands until it has been looked at.
        pending.setdefault("started", time.time() - _CLOCK_SLACK)
    if commits:
        pending["commits"] = True


def note_starting_point(cwd: str, session: Session) -> None:
    """At a session's start: uncommitted findings that are there already are not the agent's."""
    from anchorwatch.drift.guard.session import drop_old_sessions

    drop_old_sessions()
    _unreported(cwd, session, {"started": 0})


def after_command(cwd: str, session: Session) -> str:
    pending = session.data.get("command", {"started": 0})
    if "started" not in pending:
        return ""
    # A command that is still running is looked at from here on, when it ends.
    session.data["command"] = {"started": time.time() - _CLOCK_SLACK, "looked": True}
    findings = _unreported(cwd, session, pending)
    if not findings:
        return ""
    from anchorwatch.drift.guard.messages import Breach, describe_breaches

    return describe_breaches(_HEADING, [Breach.of(finding) for finding in findings])


def _unreported(cwd: str, session: Session, pending: dict[str, float]) -> list[Finding]:
    from anchorwatch.drift.rulebook import load_rulebook
    from anchorwatch.memory.projects import locate

    project = locate(cwd, cwd)
    rulebook = load_rulebook(project)
    if not any(anchor.has_rule for anchor in rulebook.anchors):
        return []
    known = session.data.setdefault("findings", {})
    counts: dict[str, int] = {}
    unreported = []
    findings, restored = _uncommitted(project, rulebook, session, pending)
    for finding in findings:
        key = f"{finding.anchor.name} {finding.fingerprint}"
        counts[key] = counts.get(key, 0) + 1
        touched = os.stat(project.checkout.absolute(finding.path)).st_ctime >= pending["started"]
        # To put moved code back in its old place makes a copy of what is in the new one.
        touched |= (finding.anchor.key, finding.fingerprint) in restored
        if counts[key] > known.get(key, 0) and touched and finding.state == "drift":
            unreported.append(finding)
    session.data["findings"] = counts
    return unreported


def _uncommitted(
    project: Project, rulebook: Rulebook, session: Session, pending: dict[str, float]
) -> tuple[list[Finding], set[tuple[str, str]]]:
    """The findings that the last commit lacks, and the removals that may have been undone."""
    from anchorwatch.drift.additions import added_in, check_changes
    from anchorwatch.drift.guard.moves import note_command
    from anchorwatch.drift.standing.revisions import changes_since, with_states
    from anchorwatch.source.git import git_output, head_commit

    root = project.root
    head = head_commit(root) if project.checkout.git_dir else ""
    if not head:
        return _all_findings(project, rulebook), set()
    base = head
    if pending.get("commits"):  # It is compared with the commit before its own.
        before = f"--before=@{int(pending['started']) - 1} +0000"
        base = git_output(root, "rev-list", "-1", before, "HEAD") or head
    changes = changes_since(root, base, rulebook, {})
    checked = check_changes(changes, rulebook)
    added = added_in(checked)
    restored: set[tuple[str, str]] = set()
    if base == head:
        started = pending["started"] or float("inf")  # With no command, the agent did nothing.
        restored = note_command(checked, head, started, rulebook, project, session)
    if not added:
        return [], restored
    from anchorwatch.drift.standing.survey import Survey

    findings = with_states(Survey(project, rulebook), changes, added)
    # Files that the command did not touch come first, so that they use up what was known.
    findings.sort(key=lambda finding: os.stat(f"{root}/{finding.path}").st_ctime)
    return findings, restored


def _all_findings(project: Project, rulebook: Rulebook) -> list[Finding]:
    """Where there is no commit to compare with."""
    from anchorwatch.drift.standing.survey import Survey

    survey = Survey(project, rulebook)
    findings = [finding for finding in survey.scan().findings() if not finding.is_missing_file]
    for finding in findings:
        finding.source = survey.source_of(finding)
    return findings
