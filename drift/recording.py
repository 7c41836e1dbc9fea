"""Appending to the log of resolutions, and noticing fixes that nobody reported."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from anchorwatch.drift.additions import by_anchor
from anchorwatch.drift.anchors import Anchor
from anchorwatch.drift.covers import apply_covers
from anchorwatch.drift.findings import Finding, pair_up
from anchorwatch.drift.resolutions import RESOLUTIONS_FOLDER, Resolution
from anchorwatch.drift.scan import rule_checksum
from anchorwatch.drift.survey import Survey
from anchorwatch.memory.projects import Project
from anchorwatch.memory.store.connection import select_rows
from anchorwatch.source.errors import BadInput, StoreError
from anchorwatch.source.files import write_atomically
from anchorwatch.source.times import iso_date

WATCHER = "anchorwatch"  # the actor of a fix that was noticed


def new_entry(anchor: Anchor, action: str, actor: str, **detail: Any) -> Resolution:
    kept = {key: value for key, value in detail.items() if value}
    return Resolution(os.urandom(6).hex(), anchor.key, action, actor, time.time(), kept)


def append(project: Project, anchor: Anchor, entry: Resolution) -> None:
    # Noticing a fix must not leave files for someone to commit.
    if anchor.is_shared and entry.action != "fix":
        write_shared(project, anchor.name, entry)
        return
    from anchorwatch.drift.models import ResolutionRow
    from anchorwatch.memory.store.database import writing

    with writing():
        ResolutionRow.create(
            uid=entry.uid,
            project_id=project.register(),
            anchor_key=entry.anchor_key,
            action=entry.action,
            actor=entry.actor,
            created_at=entry.at,
            detail=entry.detail,
        )


def write_shared(project: Project, name: str, entry: Resolution) -> None:
    from anchorwatch.memory.store.redaction import redact_values

    if project.checkout.relative(RESOLUTIONS_FOLDER) is None:
        raise BadInput(f"{RESOLUTIONS_FOLDER} is a link out of the project.", "Remove the link.")
    folder = project.checkout.absolute(RESOLUTIONS_FOLDER)
    saved = {"id": entry.uid, "anchor": name, "action": entry.action, "by": entry.actor}
    saved = redact_values(saved | {"at": entry.at, "detail": entry.detail})
    # One finding a line reads well in review.
    text = json.dumps(saved, ensure_ascii=False).replace("], [", "],\n  [") + "\n"
    os.makedirs(folder, exist_ok=True)
    file = f"{name}.{iso_date(entry.at)}.{entry.uid}.{entry.action}.json"
    write_atomically(os.path.join(folder, file), text.encode())


def surveyed(project: Project) -> Survey:
    """A scanned survey, with the fixes that it shows logged where the store allows."""
    survey = Survey(project).scan()
    with suppress(StoreError):  # A read-only store is no reason to withhold the answer.
        notice_fixes(survey)
    return survey


def notice_fixes(
    survey: Survey,
    reported: tuple[Anchor, str, str] | None = None,
    spare_covered: bool = False,
) -> list[Resolution]:
    """Log the findings that have left the disk since the last look. The survey must be scanned.

    `reported` is (anchor, actor, rationale) when someone claims the fix. With `spare_covered`,
    a covered finding is not yet given up: in an editor it may be between a cut and a paste.
    """
    project = survey.project
    if survey.store_error or project.id is None:
        return []
    findings = by_anchor(survey.on_disk().findings())
    if not _changes(survey, findings, spare_covered):
        return []
    from anchorwatch.drift.models import SightingRow
    from anchorwatch.memory.store.database import writing

    fixes = []
    with writing():
        # Looked at again under the lock, so that two processes log one fix once.
        for anchor, present, gone, ends in _changes(survey, findings, spare_covered):
            row: dict[str, Any] = {
                "project_id": project.id,
                "branch": survey.branch,
                "anchor_key": anchor.key,
            }
            row |= {"rule": rule_checksum(anchor), "findings": present}
            SightingRow.insert(row).on_conflict_replace().execute()
            if gone:
                is_claimed = reported is not None and reported[0] is anchor
                _, actor, why = reported if reported and is_claimed else (anchor, WATCHER, "")
                detail = {"findings": gone, "ends": ends, "branch": survey.branch}
                fixes.append(new_entry(anchor, "fix", actor, rationale=why, **detail))
                append(project, anchor, fixes[-1])
    survey.load_log()
    return fixes


def _changes(
    survey: Survey, findings: dict[str, list[Finding]], spare_covered: bool
) -> list[tuple[Anchor, list[Any], list[Any], list[str]]]:
    """For each anchor whose findings differ: the marks to keep, those gone, and covers to end."""
    rows = select_rows(
        "SELECT anchor_key, rule, findings FROM sighting WHERE project_id = ? AND branch = ?",
        (survey.project.id, survey.branch),
    )
    sightings = {key: (rule, marks) for key, rule, marks in rows}
    changes = []
    for anchor in survey.rulebook.anchors:
        own = findings.get(anchor.key, [])
        rule, saved = sightings.get(anchor.key, ("", "[]"))
        # A finding that a changed rule no longer makes was not fixed.
        seen = json.loads(saved) if rule and rule == rule_checksum(anchor) else []
        present = [finding.mark for finding in own]
        pairs = pair_up(seen, present)
        if len(pairs) == len(seen) == len(present):
            continue
        found = set(pairs.values())
        lost = [mark for index, mark in enumerate(seen) if index not in found]
        present += [mark for mark in lost if mark[1] in survey.unchecked]
        lost = [mark for mark in lost if mark[1] not in survey.unchecked]
        fresh = [finding.mark for index, finding in enumerate(own) if index not in pairs]
        used = {cover.id for cover in apply_covers(own, survey.covers_of(anchor)).values()}
        idle = [cover for cover in survey.covers_of(anchor) if cover.id not in used]
        uncovered = pair_up([cover.mark for cover in idle], lost)
        ends = [idle[index].id for index in uncovered.values()]
        if spare_covered:
            present += [lost[index] for index in uncovered]
            lost, ends = [mark for index, mark in enumerate(lost) if index not in uncovered], []
        if lost or fresh:
            changes.append((anchor, present, _not_merely_edited(lost, fresh), ends))
    return changes


def _not_merely_edited(lost: Sequence[Any], fresh: Sequence[Any]) -> list[Any]:
    """A finding whose statement was reworded has a new identity, but nothing was fixed."""
    rewordings: dict[tuple[str, str], int] = {}
    for _, path, symbol, *_ in fresh:
        rewordings[path, symbol] = rewordings.get((path, symbol), 0) + 1
    fixed = []
    for mark in lost:
        rewordings[mark[1], mark[2]] = rewordings.get((mark[1], mark[2]), 0) - 1
        if rewordings[mark[1], mark[2]] < 0:
            fixed.append(mark)
    return fixed
