"""Trying a rule before it is in force: on today's code, and on the commits that led to it."""

import os
from dataclasses import dataclass

from anchorwatch.drift.anchors import Anchor
from anchorwatch.drift.authoring.declaring import Declared, flagged_today
from anchorwatch.drift.authoring.examples import example_failures
from anchorwatch.drift.guard.messages import Breach
from anchorwatch.drift.rulebook import Rulebook
from anchorwatch.drift.standing.revisions import added_by_commit
from anchorwatch.memory.projects import Project
from anchorwatch.source.files import read_source
from anchorwatch.source.git import git_output

_SHOWN_FINDINGS = 200


@dataclass
class StoppedCommit:
    commit: str
    date: str
    subject: str
    places: list[str]


@dataclass
class Trial:
    today: Declared
    commits_tried: int
    stopped: list[StoppedCommit]


def try_anchor(project: Project, anchor: Anchor, commits: int) -> Trial:
    today = flagged_today(project, anchor, _SHOWN_FINDINGS)
    today.warnings += example_failures(anchor)
    log = ("log", "--no-merges", f"-{commits}", "--format=%H %cs %s")
    lines = git_output(project.root, *log).split("\n") if commits else []
    history = [(line + " ").split(" ", 2) for line in lines if line]
    # The oldest commit of a shallow clone seems to add every file.
    cut_off = read_source(os.path.join(project.checkout.common_dir, "shallow")) or b""
    history = [entry for entry in history if entry[0].encode() not in cut_off]
    rulebook = Rulebook([anchor])
    stopped = []
    for commit, date, subject in history:
        if added := added_by_commit(project.root, commit, rulebook):
            places = [Breach.of(finding).place for finding in added]
            stopped.append(StoppedCommit(commit[:10], date, subject.strip(), places))
    return Trial(today, len(history), stopped)
