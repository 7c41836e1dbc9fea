"""The guard's verdict. It judges only what an action adds, and it never says "allow"."""

from __future__ import annotations

from anchorwatch.drift.additions import FileChange, added_findings
from anchorwatch.drift.guard.rehearsal import Draft, Rehearsal
from anchorwatch.drift.rulebook import load_rulebook
from anchorwatch.memory.caveats.presence import any_caveats
from anchorwatch.memory.projects import locate
from anchorwatch.source.files import to_utf8
from anchorwatch.source.phrases import clipped
from anchorwatch.source.terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from anchorwatch.drift.anchors import Anchor
    from anchorwatch.drift.guard.actions import Action
    from anchorwatch.drift.guard.messages import Breach
    from anchorwatch.drift.guard.relaxing import Relaxation
    from anchorwatch.drift.guard.session import Session
    from anchorwatch.drift.guard.shell.commands import Command
    from anchorwatch.memory.projects import Project

_SHOWN_REMINDERS = 5


class Verdict:
    def __init__(self, decision: str = "pass", message: str = "") -> None:
        self.decision = decision  # deny, ask, context or pass
        self.message = message
        self.anchors: list[str] = []  # those that the action breaks
        self.problems: list[str] = []  # what could not be checked


class _Case:
    """The part of an action that falls in one project."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.rulebook = load_rulebook(project)
        self.changes: list[FileChange] = []
        self.commands: list[Command] = []
        self.relaxations: list[Relaxation] = []
        error = self.rulebook.store_error
        self.problems = [str(problem) for problem in (*self.rulebook.problems, error) if problem]
        self._ignored: dict[str, bool] = {}

    def add_draft(self, absolute: str, draft: Draft) -> None:
        checkout = self.project.checkout
        path = checkout.relative(absolute) or ""
        if draft.is_too_large:
            self.problems.append(f"{path} is over the size limit, and was not checked.")
        elif path.startswith(".anchorwatch/"):
            from anchorwatch.drift.guard.relaxing import by_file

            self.relaxations += by_file(path, draft.after, self.rulebook)
        else:
            moved_from = "" if draft.old_path == absolute else checkout.relative(draft.old_path)
            self.changes.append(FileChange(path, draft.before, draft.after, moved_from or ""))

    def add_command(self, command: Command) -> None:
        self.commands.append(command)
        if "anchorwatch" in f"{command} {command.cwd.rpartition('/')[2]}":
            from anchorwatch.drift.guard.relaxing import by_command

            self.relaxations += by_command(command, self.project, self.rulebook)

    def breaches(self, written: Container[str]) -> list[Breach]:
        findings = added_findings(self.changes, self.rulebook)
        used = self._terms_in_commands(written) if self.commands else []
        if not findings and not used:
            return []
        from anchorwatch.drift.guard.messages import Breach

        breaches = [Breach.of(finding) for finding in findings if not self.ignores(finding.path)]
        return breaches + [Breach(anchor, f"$ {command}") for anchor, command in used]

    def reminders(self) -> dict[str, Anchor | str]:
        """Caveats and anchors that concern the action, by the key of their cool-down."""
        anchors, raised = self.rulebook.anchors, self._raised_topics()
        paths = [change.after.path for change in self.changes]
        scopes = {anchor.globs for anchor in anchors if anchor.affects} if paths else ()
        naming = {scope for scope in scopes if scope.is_limited and any(map(scope.matches, paths))}
        due = [a for a in anchors if a.globs in naming] if naming else []
        due += [a for a in anchors if not raised.isdisjoint(a.detect_terms)] if raised else []
        return self._caveats(paths) | {a.key: a for a in sorted(due, key=lambda a: a.gate)}

    def _raised_topics(self) -> set[str]:
        topics = Terms(term for anchor in self.rulebook.anchors for term in anchor.detect_terms)
        raised = {term for c in self.commands for *_, term in topics.in_text(to_utf8(str(c)))}
        for change in self.changes:
            if after := [term for *_, term in topics.in_text(change.after.data)]:
                before = [term for *_, term in topics.in_text(change.before.data)]
                raised |= {term for term in set(after) if after.count(term) > before.count(term)}
        return raised

    def _caveats(self, paths: list[str]) -> dict[str, Anchor | str]:
        if not any_caveats(self.project):
            return {}
        from anchorwatch.memory.caveats.lookup import caveats_for_command, caveats_for_file

        caveats = [caveat for path in paths for caveat in caveats_for_file(self.project, path)]
        if commands := [command.words for command in self.commands if command.words]:
            caveats += caveats_for_command(self.project, commands)
        return {f"caveat:{caveat.id}": caveat.text for caveat in caveats}

    def ignores(self, path: str) -> bool:
        if path not in self._ignored:
            from anchorwatch.source.listing import is_ignored

            self._ignored[path] = is_ignored(self.project.checkout, path)
        return self._ignored[path]

    def _terms_in_commands(self, written: Container[str]) -> list[tuple[Anchor, Command]]:
        from anchorwatch.drift.guard.shell.matching import terms_used

        by_term = self.rulebook.by_term
        # An anchor with a scope speaks of files, and a command is in none of them.
        pairs = (
            (anchor, command)
            for command in self.commands
            for term in terms_used(command, by_term, written)
            for anchor in by_term[term]
            if not anchor.globs.is_limited
        )
        return list(dict.fromkeys(pairs))


def judge(actions: Sequence[Action], cwd: str, session: Session) -> Verdict:
    """The caller saves the session afterwards."""
    rehearsal = Rehearsal(actions)
    cases = _cases(rehearsal, cwd)
    breaches = {case: case.breaches(rehearsal.drafts) for case in cases}
    verdict = _on_breaches(breaches, session) if any(breaches.values()) else Verdict()
    if verdict.decision != "deny":
        if relaxations := [one for case in cases for one in case.relaxations]:
            verdict = Verdict("ask", _question(relaxations))
        elif reminders := _reminders(cases, session):
            verdict.decision = "context"
            verdict.message = f"{verdict.message}\n\n{reminders}".strip()
        if rehearsal.commands:
            from anchorwatch.drift.guard.aftermath import before_command

            before_command(rehearsal, session)
    verdict.problems = [problem for case in cases for problem in case.problems]
    return verdict


def _cases(rehearsal: Rehearsal, cwd: str) -> list[_Case]:
    cases: dict[str, _Case] = {}
    by_path: dict[str, _Case] = {}

    def case_of(path: str) -> _Case:
        if path not in by_path:
            project = locate(path, cwd)
            by_path[path] = cases[project.root] = cases.get(project.root) or _Case(project)
        return by_path[path]

    for absolute, draft in rehearsal.drafts.items():
        case_of(absolute).add_draft(absolute, draft)
    for command in rehearsal.commands:
        case = case_of(command.cwd)
        # `cd /tmp && pip install …` has left the folder, and has entered no other project.
        is_project = case.project.checkout.git_dir or any(
            anchor.scope != "global" for anchor in case.rulebook.anchors
        )
        (case if is_project else case_of(cwd)).add_command(command)
    for absolute in rehearsal.unknown_writes:
        if absolute.endswith(".anchorwatch/anchors.yaml"):
            from anchorwatch.drift.guard.relaxing import by_unknown_write

            case_of(absolute).relaxations += by_unknown_write(case_of(absolute).rulebook)
    for call in rehearsal.calls:
        from anchorwatch.drift.guard.relaxing import by_call

        case_of(cwd).relaxations += by_call(call, case_of(cwd).rulebook)
    return list(cases.values())


def _on_breaches(by_case: dict[_Case, list[Breach]], session: Session) -> Verdict:
    from anchorwatch.drift.guard.journal import record_hits
    from anchorwatch.drift.guard.messages import BLOCKED, WARNED, describe_breaches

    for case, own in by_case.items():
        if own and session.is_kept:
            record_hits(case.project, dict.fromkeys(breach.anchor for breach in own))
    breaches = [breach for own in by_case.values() for breach in own]
    if hard := [breach for breach in breaches if breach.anchor.is_hard]:
        verdict = Verdict("deny", describe_breaches(BLOCKED, hard))
    else:
        verdict = Verdict("context", describe_breaches(WARNED, breaches))
    for anchor in dict.fromkeys(breach.anchor for breach in hard or breaches):
        verdict.anchors.append(anchor.name)
        session.first_time(anchor.key)  # It has just been told, and needs no reminder.
    return verdict


def _question(relaxations: list[Relaxation]) -> str:

    lines = [
        f"The agent wants to {verb} the hard anchor {a.name}: {clipped(a.statement, 200)}"
        for verb, a in relaxations[:_SHOWN_REMINDERS]
    ]
    return "\n".join([*lines, "Only the user may relax a hard anchor."])


def _reminders(cases: list[_Case], session: Session) -> str:
    """A few at a time; the others keep their turn for the next action."""
    due: list[Anchor | str] = []
    for case in cases:
        for key, subject in case.reminders().items():
            if len(due) < _SHOWN_REMINDERS and session.first_time(key):
                due.append(subject)
    if not due:
        return ""
    from anchorwatch.drift.guard.messages import summary

    lines = [
        f"- Caveat: {clipped(s, 500)}" if isinstance(s, str) else f"- {summary(s)}" for s in due
    ]
    return "\n".join(["Anchorwatch: keep these in mind here.", *lines])
