"""What a shell command changed unseen, as `sed -i` or a script does, told to the agent after it."""

from __future__ import annotations

import os
import time

from anchorwatch.drift.guard.shell.tables import READERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from anchorwatch.drift.findings import Finding
    from anchorwatch.drift.guard.rehearsal import Rehearsal
    from anchorwatch.drift.guard.session import Session
    from anchorwatch.drift.standing.survey import Survey

_CLOCK_SLACK = 0.02  # file times come from a coarser clock than ours
_HEADING = "Anchorwatch: that command left changes that go against a recorded decision."


def before_command(rehearsal: Rehearsal, session: Session) -> None:
    """Note the time, unless the command can change nothing that the guard has not seen."""
    commands = rehearsal.commands
    if session.data.setdefault("command", {}).get("looked"):
        session.data["command"] = {}
    pending = session.data["command"]
    if rehearsal.unknown_writes or any(command.program not in READERS for command in commands):
        # Commands may overlap, so the earliest start stands until it has been looked at.
        pending.setdefault("started", time.time() - _CLOCK_SLACK)
    if any(command.program == "git" and "commit" in command.words for command in commands):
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
    from anchorwatch.drift.standing.survey import Survey

    known = session.data.setdefault("findings", {})
    counts: dict[str, int] = {}
    unreported = []
    for finding in _uncommitted(Survey(project, rulebook), pending):
        key = f"{finding.anchor.name} {finding.fingerprint}"
        counts[key] = counts.get(key, 0) + 1
        touched = os.stat(project.checkout.absolute(finding.path)).st_ctime >= pending["started"]
        if counts[key] > known.get(key, 0) and touched and finding.state == "drift":
            unreported.append(finding)
    session.data["findings"] = counts
    return unreported


def _uncommitted(survey: Survey, pending: dict[str, float]) -> list[Finding]:
    from shutil import which

    from anchorwatch.drift.standing.revisions import added_since
    from anchorwatch.source.git import git_output

    root = survey.project.root
    if not survey.project.checkout.git_dir or not which("git"):
        findings = survey.scan().findings()
        for finding in findings:
            finding.source = survey.source_of(finding)
        return [finding for finding in findings if not finding.is_missing_file]
    # A command that edits and then commits is compared with the commit before its own.
    before = [f"--before=@{int(pending['started']) - 1} +0000"] if pending.get("commits") else []
    base = git_output(root, "rev-list", "-1", *before, "HEAD") if before else ""
    base = base or git_output(root, "rev-parse", "-q", "--verify", "HEAD")
    # Files that the command did not touch come first, so that they use up what was known.
    return sorted(added_since(survey, base), key=lambda f: os.stat(f"{root}/{f.path}").st_ctime)
