"""Appending to the log of resolutions, and noticing fixes that nobody reported."""

import json
import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from anchorwatch.drift.additions import by_anchor
from anchorwatch.drift.anchors import RULE_FIELDS, Anchor
from anchorwatch.drift.findings import Finding, checksum, pair_up
from anchorwatch.drift.resolutions import RESOLUTIONS_FOLDER, Resolution
from anchorwatch.drift.resolving.covers import apply_covers
from anchorwatch.drift.standing.survey import Survey
from anchorwatch.memory.projects import Project
from anchorwatch.memory.store.connection import select_rows
from anchorwatch.source.errors import BadInput, StoreError
from anchorwatch.source.files import write_atomically
from anchorwatch.source.times import iso_date

WATCHER = "anchorwatch"  # the actor of a fix that was noticed
_BRIEF_WAIT_MS = 1000  # what is not logged now is logged at the next look


class _Change(NamedTuple):
    """How one anchor's findings differ from those of the last look."""

    anchor: Anchor
    present: list[Any]  # the marks to compare with next time
    fixed: list[Any]
    ends: list[str]  # the covers of those that are gone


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


def surveyed(project: Project, places: tuple[str, ...] = ()) -> Survey:
    """A scanned survey, with the fixes that it shows logged where the store allows.

    Given `places`, it looks further only when it takes the whole project to judge them.
    """
    survey = Survey(project).scan(places=places)
    if survey.is_partial:
        # A finding that came or went may only have moved.
        if not survey.depends_on_other_files() and not _has_changes(survey):
            return survey
        survey.scan()
    with suppress(StoreError):  # A read-only or busy store is no reason to withhold the answer.
        notice_fixes(survey, can_wait=False)
    return survey


def notice_fixes(
    survey: Survey,
    reported: tuple[Anchor, str, str] | None = None,
    spare_covered: bool = False,
    can_wait: bool = True,
) -> list[Resolution]:
    """Log the findings that have left the disk since the last look. The survey must be scanned.

    `reported` is (anchor, actor, rationale) when someone claims the fix. With `spare_covered`,
    a covered finding is not yet given up: in an editor it may be between a cut and a paste.
    """
    if not _has_changes(survey, spare_covered):
        return []
    from anchorwatch.drift.models import SightingRow
    from anchorwatch.memory.store.database import writing, writing_lightly

    project, fixes = survey.project, []
    with writing() if can_wait else writing_lightly(_BRIEF_WAIT_MS):
        # Looked at again under the lock, so that two processes log one fix once.
        for anchor, present, fixed, ends in _changes(survey, spare_covered):
            SightingRow.insert(
                project_id=project.id,
                branch=survey.branch,
                anchor_key=anchor.key,
                rule=_rule_checksum(anchor),
                findings=present,
            ).on_conflict_replace().execute()
            if fixed:
                actor, why = reported[1:] if reported and reported[0] is anchor else (WATCHER, "")
                detail = {"findings": fixed, "ends": ends, "branch": survey.branch}
                fixes.append(new_entry(anchor, "fix", actor, rationale=why, **detail))
                append(project, anchor, fixes[-1])
    survey.load_log()
    return fixes


def _has_changes(survey: Survey, spare_covered: bool = False) -> bool:
    has_log = not survey.store_error and survey.project.id is not None
    return has_log and bool(_changes(survey, spare_covered))


def _rule_checksum(anchor: Anchor) -> str:
    return checksum(*map(anchor.spec.get, RULE_FIELDS))


def _changes(survey: Survey, spare_covered: bool) -> list[_Change]:
    findings = by_anchor(survey.on_disk().findings())
    rows = select_rows(
        "SELECT anchor_key, rule, findings FROM sighting WHERE project_id = ? AND branch = ?",
        (survey.project.id, survey.branch),
    )
    sightings = {key: (rule, marks) for key, rule, marks in rows}
    changes = []
    for anchor in survey.rulebook.anchors:
        if anchor.key not in sightings and anchor.key not in findings:
            continue
        rule, saved = sightings.get(anchor.key, ("", "[]"))
        # A finding that a changed rule no longer makes was not fixed.
        seen = json.loads(saved) if rule and rule == _rule_checksum(anchor) else []
        seen = [mark for mark in seen if survey.spans(mark[1])]
        if change := _compare(survey, anchor, seen, findings.get(anchor.key, []), spare_covered):
            changes.append(change)
    return changes


def _compare(
    survey: Survey, anchor: Anchor, seen: list[Any], own: list[Finding], spare_covered: bool
) -> _Change | None:
    present = [finding.mark for finding in own]
    pairs = pair_up(seen, present)
    found = set(pairs.values())
    fresh = [mark for index, mark in enumerate(present) if index not in pairs]
    lost: list[Any] = []
    for index, mark in enumerate(seen):
        if index not in found:  # A file that could not be read may still have it.
            (present if mark[1] in survey.unchecked else lost).append(mark)
    ends = _covers_left_idle(survey, anchor, own, lost) if lost else {}
    if spare_covered:
        present += [lost[index] for index in ends]
        lost, ends = [mark for index, mark in enumerate(lost) if index not in ends], {}
    if not lost and not fresh:
        return None
    return _Change(anchor, present, _not_merely_edited(lost, fresh), list(ends.values()))


def _covers_left_idle(
    survey: Survey, anchor: Anchor, own: list[Finding], lost: list[Any]
) -> dict[int, str]:
    """The id of the cover that each lost finding had, by its index."""
    used = {cover.id for cover in apply_covers(own, survey.covers_of(anchor)).values()}
    idle = [cover for cover in survey.covers_of(anchor) if cover.id not in used]
    pairs = pair_up([cover.mark for cover in idle], lost)
    return {index: idle[cover].id for index, cover in pairs.items()}


def _not_merely_edited(lost: Sequence[Any], fresh: Sequence[Any]) -> list[Any]:
    """A finding whose statement was reworded has a new identity, but nothing was fixed."""
    rewordings = Counter((path, symbol) for _, path, symbol, *_ in fresh)
    fixed = []
    for mark in lost:
        rewordings[mark[1], mark[2]] -= 1
        if rewordings[mark[1], mark[2]] < 0:
            fixed.append(mark)
    return fixed
