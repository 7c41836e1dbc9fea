"""A project's findings with their states, kept file by file so that an editor can update one."""

import copy
import os
import time
from collections.abc import Iterable

from anchorwatch.drift.additions import by_anchor
from anchorwatch.drift.anchors import Anchor
from anchorwatch.drift.checker import check_source
from anchorwatch.drift.findings import Finding, checksum, pair_up
from anchorwatch.drift.resolutions import Resolution, shared_resolutions, stored_resolutions
from anchorwatch.drift.resolving.covers import Cover, apply_covers, covers_in_force
from anchorwatch.drift.rulebook import Rulebook, load_rulebook
from anchorwatch.drift.standing.scan import Progress, scan_files
from anchorwatch.memory.projects import Project
from anchorwatch.source.errors import Problem, StoreError
from anchorwatch.source.globs import Scope
from anchorwatch.source.listing import list_files
from anchorwatch.source.syntax import SourceFile


class Survey:
    """The anchors and their log as they were when it was made. Make a new one when they change."""

    def __init__(self, project: Project, rulebook: Rulebook | None = None) -> None:
        self.project = project
        self.rulebook = rulebook or load_rulebook(project)
        self.now = time.time()
        # Two clones may be at different commits of one branch.
        self.branch = f"{checksum(project.root)}:{checksum(project.checkout.branch())}"
        self.paths: list[str] = []  # sorted; known after `scan`
        self.unchecked: dict[str, str] = {}
        self._is_whole_rulebook = rulebook is None
        self._is_scanned = False
        self._on_disk: dict[str, list[Finding]] = {}
        self._buffers: dict[str, list[Finding]] = {}
        self._missing: list[Finding] = []
        self._last_read = SourceFile("", b"")
        self.load_log()

    def load_log(self) -> None:
        entries, self._damaged = shared_resolutions(self.project.checkout)
        self.store_error = self.rulebook.store_error
        try:
            # A global anchor is retired everywhere, but its findings are each project's own.
            condition = "project_id = ? OR action IN ('supersede', 'reopen', 'harden', 'soften')"
            entries += stored_resolutions(condition, (self.project.id,))
        except StoreError as error:
            self.store_error = error
        self._log: dict[str, list[Resolution]] = {}
        for entry in sorted(entries, key=lambda entry: entry.at):
            self._log.setdefault(entry.anchor_key, []).append(entry)
        self._covers = {
            key: covers_in_force(log, self.branch, self.now) for key, log in self._log.items()
        }

    @property
    def problems(self) -> list[Problem]:
        """Everything that keeps this from being a full answer."""
        store = [Problem("", 0, str(self.store_error))] if self.store_error else []
        files = [Problem(path, 0, reason) for path, reason in self.unchecked.items()]
        shared = {str(problem): problem for problem in (*self.rulebook.problems, *self._damaged)}
        return [*store, *shared.values(), *files]

    def log_of(self, anchor: Anchor) -> list[Resolution]:
        return self._log.get(anchor.key, [])

    def covers_of(self, anchor: Anchor) -> list[Cover]:
        return self._covers.get(anchor.key, [])

    def scan(self, progress: Progress | None = None) -> "Survey":
        """Check every file on disk."""
        checkout = self.project.checkout
        paths = sorted(list_files(checkout)) if self.rulebook.anchors else []
        self._on_disk, self.unchecked = scan_files(
            checkout,
            self.rulebook,
            paths,
            progress,
            reads_cache=True,
            writes_cache=self._is_whole_rulebook,
        )
        self.paths, self._is_scanned = paths, True
        self._missing = [
            Finding.missing_file(anchor, glob)
            for anchor in self.rulebook.anchors
            if anchor.decision_mode == "source_of_truth"
            for glob in anchor.affects
            if not glob.startswith("!") and not self._exists(glob)
        ]
        return self

    def rescan(self, paths: Iterable[str]) -> None:
        """Check some files on disk again. The caller leaves out ignored ones."""
        paths = list(paths)
        found, unchecked = scan_files(self.project.checkout, self.rulebook, paths)
        self._on_disk |= {path: found.get(path, []) for path in paths}
        self.unchecked = {p: why for p, why in self.unchecked.items() if p not in paths} | unchecked

    def check(self, source: SourceFile) -> list[Finding]:
        """The findings of a buffer, which stands in for its file until `close`."""
        findings = self._buffers[source.path] = check_source(source, self.rulebook)
        for key, own in by_anchor(findings).items():
            if covers := self._covers.get(key):
                self._cover_buffer(own, covers)
        return findings

    def close(self, path: str) -> None:
        self._buffers.pop(path, None)

    def on_disk(self) -> "Survey":
        """The same survey without its buffers, sharing no finding with this one."""
        saved = copy.copy(self)
        saved._buffers = {}
        saved._on_disk = {path: list(map(copy.copy, own)) for path, own in self._on_disk.items()}
        return saved

    def findings(self) -> list[Finding]:
        """Every finding in order, with its state. Dismissed ones are included."""
        findings = self._everywhere()
        for key, own in by_anchor(findings).items():
            apply_covers(own, self._covers.get(key, ()))
        return findings

    def source_of(self, finding: Finding) -> SourceFile:
        if finding.source is not None:
            return finding.source
        if self._last_read.path != finding.path:
            self._last_read = SourceFile.read(self.project.checkout, finding.path)
        return self._last_read

    def _cover_buffer(self, own: list[Finding], covers: list[Cover]) -> None:
        """Only equal fingerprints ever pair up, so the anchor's other covers are left alone."""
        path, fingerprints = own[0].path, {finding.fingerprint for finding in own}
        covers = [cover for cover in covers if cover.mark[0] in fingerprints]
        if not self._is_scanned:
            # A cover moves here only when its finding has left the file where it was.
            at_home = pair_up([c.mark for c in covers if c.mark[1] == path], [f.mark for f in own])
            loose = {f.fingerprint for index, f in enumerate(own) if index not in at_home}
            paths = {c.mark[1] for c in covers if c.mark[0] in loose} - {*self._on_disk, path}
            if paths:
                self.rescan(filter(self.project.checkout.relative, paths))
        everywhere = self._everywhere(own[0].anchor) if covers else own
        apply_covers([f for f in everywhere if f.fingerprint in fingerprints], covers)

    def _everywhere(self, anchor: Anchor | None = None) -> list[Finding]:
        by_path = self._on_disk | self._buffers
        findings = [finding for path in sorted(by_path) for finding in by_path[path]]
        return [f for f in findings + self._missing if anchor is None or f.anchor is anchor]

    def _exists(self, glob: str) -> bool:
        scope, absolute = Scope([glob]), self.project.checkout.absolute
        # Git still lists a tracked file that was deleted, and never lists an ignored one.
        return os.path.exists(absolute(glob.lstrip("/"))) or any(
            scope.matches(path) and os.path.exists(absolute(path)) for path in self.paths
        )
