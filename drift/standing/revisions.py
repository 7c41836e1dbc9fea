"""What git's changes add: the working tree since a commit, the index, or each past commit."""

from __future__ import annotations

import os
from itertools import groupby

from anchorwatch.drift.additions import FileChange, added_findings
from anchorwatch.source.files import MAX_FILE_BYTES, TooLarge, as_source, read_source
from anchorwatch.source.git import git_output, git_paths, read_blobs, run_git, with_untracked
from anchorwatch.source.languages import language_of
from anchorwatch.source.listing import is_ours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from anchorwatch.drift.findings import Finding
    from anchorwatch.drift.rulebook import Rulebook
    from anchorwatch.drift.standing.survey import Survey

_RAW = ("--raw", "--no-abbrev", "--find-renames", "--no-ext-diff")
_FILE_MODES = ("100644", "100755", "000000")  # no links, no submodules
_BATCH = 200


class _Entry:
    """One file of a diff. A blob id of zeros is no file, or the file on disk."""

    def __init__(self, old_path: str, path: str, old_blob: str, blob: str, on_disk: bool) -> None:
        self.old_path, self.path = old_path, path
        self.old_blob, self.blob = old_blob, blob
        self.on_disk = on_disk
        self.commit = ""  # where several are read at once


def added_since(survey: Survey, commit: str, staged: bool = False) -> list[Finding]:
    """With their states. An empty `commit` stands for a repository that has none yet."""
    root = survey.project.root
    base = commit or git_output(root, "hash-object", "-t", "tree", os.devnull)
    changes = changes_since(root, base, survey.rulebook, survey.unchecked, staged)
    added = added_findings(changes, survey.rulebook)
    return with_states(survey, changes, added) if added else []


def changes_since(
    root: str, base: str, rulebook: Rulebook, unchecked: dict[str, str], staged: bool = False
) -> list[FileChange]:
    untracked: list[str] = []
    if staged:
        fields = git_paths(root, "diff", "-z", *_RAW, "--cached", base, "--")
    else:
        fields, untracked = with_untracked(root, "diff", "-z", *_RAW, base, "--")
    entries = list(_entries(iter(fields), on_disk=not staged))
    entries += [_Entry(path, path, "0", "0", True) for path in untracked]
    return [change for _, change in _changes(root, entries, rulebook, unchecked)]


def with_states(survey: Survey, changes: list[FileChange], added: list[Finding]) -> list[Finding]:
    places = {(finding.anchor, finding.path, finding.start) for finding in added}
    findings = survey.check(*(change.after for change in changes))
    survey.findings()
    own = [f for f in findings if (f.anchor, f.path, f.start) in places]
    if any(finding.state != "drift" for finding in own) and survey.depends_on_other_files():
        # The finding that a cover was given for may have moved to a file that did not change.
        survey.cover_old_first(set(own))
    return own


def added_by_commits(
    root: str, commits: list[str], rulebook: Rulebook
) -> Iterator[tuple[str, list[Finding]]]:
    """Each commit that added findings, with them."""
    for start in range(0, len(commits), _BATCH):
        names = "".join(f"{commit}\n" for commit in commits[start : start + _BATCH]).encode()
        output = run_git(root, "diff-tree", "--stdin", "-r", "--root", "-z", *_RAW, stdin=names)
        entries = list(_entries(iter(os.fsdecode(output).split("\0")), on_disk=False))
        for commit, own in groupby(_changes(root, entries, rulebook, {}), key=lambda one: one[0]):
            if added := added_findings([change for _, change in own], rulebook):
                yield commit, added


def _entries(fields: Iterator[str], on_disk: bool) -> Iterator[_Entry]:
    commit = ""
    for header in fields:
        if not header.startswith(":"):
            commit = header
            continue
        old_mode, mode, old_blob, blob, status = header[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] in "RC" else old_path
        if old_mode in _FILE_MODES and mode in _FILE_MODES:
            entry = _Entry(old_path, path, old_blob, blob, on_disk and status != "D")
            entry.commit = commit
            yield entry


def _changes(
    root: str, entries: list[_Entry], rulebook: Rulebook, unchecked: dict[str, str]
) -> Iterator[tuple[str, FileChange]]:
    """Only the changes in which a term could be found, so that memory follows the findings."""
    entries = [entry for entry in entries if not is_ours(entry.path)]
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        names = [
            name for entry in batch for name in (entry.old_blob, entry.blob) if name.strip("0")
        ]
        blobs = dict(zip(names, read_blobs(root, names), strict=True)) if names else {}
        for entry in batch:
            try:
                before = _limited(blobs.get(entry.old_blob))
                after = (
                    _from_disk(root, entry) if entry.on_disk else _limited(blobs.get(entry.blob))
                )
            except (TooLarge, OSError) as error:
                language = language_of(entry.path)
                if any(a.has_rule and a.covers(entry.path, language) for a in rulebook.anchors):
                    unchecked[entry.path] = f"Not checked. {error}"
                continue
            if (
                rulebook.structural
                or rulebook.terms.in_text(after)
                or rulebook.terms.in_text(before)
            ):
                yield entry.commit, FileChange(entry.path, before, after, entry.old_path)


def _from_disk(root: str, entry: _Entry) -> bytes:
    path = os.path.join(root, entry.path)
    return b"" if os.path.islink(path) else read_source(path) or b""


def _limited(blob: bytes | None) -> bytes:
    data = as_source(blob or b"") or b""
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge
    return data
