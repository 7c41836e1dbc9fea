"""Declaring an anchor, and moving one into the repository for the team."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from anchorwatch.drift.anchors import ANCHORS_FILE, Anchor
from anchorwatch.drift.authoring.examples import example_failures
from anchorwatch.drift.authoring.fields import clean_fields, name_from
from anchorwatch.drift.models import AnchorRow, ResolutionRow, SightingRow
from anchorwatch.drift.resolving.recording import notice_fixes, write_shared
from anchorwatch.drift.rulebook import Rulebook, load_rulebook
from anchorwatch.drift.standing.status import ShownFinding, status_of
from anchorwatch.drift.standing.survey import Survey
from anchorwatch.memory.projects import Project
from anchorwatch.memory.proposals import mark_accepted, open_proposals
from anchorwatch.memory.store.database import writing
from anchorwatch.memory.store.redaction import redact_values
from anchorwatch.source.errors import BadInput

MAX_ANCHORS = 20_000
_SHOWN_FINDINGS = 10


@dataclass
class Declared:
    anchor_id: str
    state: str
    gate: str
    finding_count: int
    findings: list[ShownFinding]
    warnings: list[str]


def declare(project: Project, fields: Mapping[str, Any], actor: str) -> Declared:
    """Record an anchor, and say what it flags today. Declaring it again changes nothing."""
    return flagged_today(project, store_anchor(project, fields, actor))


def store_anchor(project: Project, fields: Mapping[str, Any], actor: str) -> Anchor:
    """The write of `declare` alone, for a caller that makes it part of a transaction."""
    draft = draft_anchor(project, fields)
    if failures := example_failures(draft):
        raise BadInput(failures[0], "Change the rule or the example.")
    with writing():
        project_id = project.register()
        rulebook = load_rulebook(project)
        for anchor in rulebook.anchors:
            if anchor.spec == draft.spec and (anchor.name == draft.name or not fields.get("name")):
                return anchor
        if len(rulebook.anchors) >= MAX_ANCHORS:
            raise BadInput(f"The project has {MAX_ANCHORS:,} anchors.", "Supersede some first.")
        name, uid, now = _free_name(draft.name, rulebook, fields), os.urandom(16).hex(), time.time()
        AnchorRow.create(
            uid=uid,
            project_id=None if draft.scope == "global" else project_id,
            name=name,
            spec=draft.spec,
            actor=actor,
            created_at=now,
            updated_at=now,
        )
        for proposal in open_proposals(project):
            if name_from(proposal.statement, 200) == name_from(draft.statement, 200):
                mark_accepted(project, proposal.id, name, actor)
    return Anchor(name, draft.spec, uid)


def draft_anchor(project: Project, fields: Mapping[str, Any]) -> Anchor:
    """The anchor that the fields describe, without recording it."""
    spec = redact_values(clean_fields(fields))
    if "affects" in spec:  # Agents often give absolute paths.
        root = project.checkout.absolute("")
        spec["affects"] = [
            glob.replace(root, "/", 1) if glob.lstrip("!").startswith(root) else glob
            for glob in spec["affects"]
        ]
    return Anchor(spec.pop("name", "") or name_from(spec["statement"]), spec, "draft")


def flagged_today(
    project: Project, anchor: Anchor, max_findings: int = _SHOWN_FINDINGS
) -> Declared:
    survey = Survey(project, Rulebook([anchor])).scan()
    if anchor.key != "draft":
        notice_fixes(survey)
    status = status_of(anchor, survey, max_findings)
    warnings = [str(problem) for problem in survey.problems]
    may_name_tags = anchor.decision_mode == "commitment"
    if anchor.affects and not may_name_tags and not anchor.globs.matches_any(survey.paths):
        warnings.append(f"affects ({', '.join(anchor.affects)}) matches no file.")
    for term in anchor.violation_signal:
        if term.startswith(("# ", "// ", "/*", "<!--")):
            warnings.append(f"{term!r} looks like a comment, and comments never count.")
    if status.state == "unchecked" and not anchor.has_rule:
        warnings.append("With no violation_signal or pattern, it reminds but cannot flag or block.")
    return Declared(
        anchor.name, status.state, anchor.gate, status.finding_count, status.findings, warnings
    )


def share(project: Project, name: str) -> str:
    """Move a local anchor and its resolutions into the repository. Gives the file's path."""
    from anchorwatch.drift.authoring.anchors_file import add_anchor

    survey = Survey(project)
    anchor = survey.rulebook.get(name)
    if anchor.is_shared:
        return ANCHORS_FILE
    if anchor.scope == "global":
        raise BadInput(f"{name} is global.", "Declare one for this project, and share that.")
    if ":" in name:
        raise BadInput(f"{ANCHORS_FILE} has an anchor of that name.", "Supersede one of the two.")
    # The files come first: after a crash the anchor is in both places, never in neither.
    add_anchor(project.checkout, name, anchor.spec)
    for entry in survey.log_of(anchor):
        if entry.action != "fix":
            write_shared(project, name, entry)
    own_log = ResolutionRow.anchor_key == anchor.key
    with writing():
        ResolutionRow.delete().where(own_log & (ResolutionRow.action != "fix")).execute()
        ResolutionRow.update(anchor_key=f"shared:{name}").where(own_log).execute()
        seen = SightingRow.anchor_key == anchor.key
        # Those of an earlier shared anchor of this name give way.
        same_name = SightingRow.anchor_key == f"shared:{name}"
        SightingRow.delete().where(same_name & (SightingRow.project_id == project.id)).execute()
        SightingRow.update(anchor_key=f"shared:{name}").where(seen).execute()
        AnchorRow.delete().where(AnchorRow.uid == anchor.key).execute()
    return ANCHORS_FILE


def _free_name(name: str, rulebook: Rulebook, fields: Mapping[str, Any]) -> str:
    taken = {anchor.name for anchor in (*rulebook.anchors, *rulebook.retired)}
    if name not in taken:
        return name
    if fields.get("name"):
        raise BadInput(
            f"An anchor is already named {name}.",
            "Declare this one under another name, then supersede the old one with it.",
        )
    return next(numbered for n in count(2) if (numbered := f"{name}-{n}") not in taken)
