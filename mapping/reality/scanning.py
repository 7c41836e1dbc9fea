"""Running checks. However many there are, each file is read once and parsed only on a hit."""

import os
import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from anchorwatch.mapping.model import Check
from anchorwatch.mapping.reality.patterns import Sieve, compile_pattern
from anchorwatch.mapping.reality.results import CheckResult, Evidence
from anchorwatch.mapping.reality.sections import sections_of
from anchorwatch.mapping.territory import is_within
from anchorwatch.source.checkouts import Checkout
from anchorwatch.source.files import TooLarge, read_source
from anchorwatch.source.languages import language_of
from anchorwatch.source.listing import list_files
from anchorwatch.source.syntax import SourceFile
from anchorwatch.source.terms import Terms

Span = tuple[int, int]
_NOT_RUN = "not run here: `map explain` searches {place}"


class Scan:
    """One run of some checks over a checkout."""

    def __init__(
        self,
        checkout: Checkout,
        map_path: str,
        buffers: Mapping[str, bytes],
        max_evidence: int = 1,
        budget: float = float("inf"),
    ) -> None:
        self._checkout = checkout
        self._map_path = map_path  # it spells every signal, so it is no evidence
        self._buffers = buffers
        self._max_evidence = max_evidence
        self._budget = budget  # bytes that `dir` checks may read
        self._sources: dict[str, SourceFile | None] = {}  # of the files that checks name
        self._inside = {"": True}

    def run(self, checks: Iterable[Check]) -> dict[Check, CheckResult]:
        results = {check: CheckResult(check, error=check.error) for check in checks}
        in_folders: dict[Check, CheckResult] = {}
        for check, result in results.items():
            if check.error:
                continue
            absolute = self._checkout.absolute(check.target)
            exists = check.path in self._buffers or os.path.exists(absolute)
            if self._checkout.relative(check.target) is None:
                result.error = f"{check.target} is a link out of the project, so it is not read."
            elif check.kind.startswith("file"):
                result.ok = exists != check.forbids
                result.outcome = "{place} exists" if exists else "{place} does not exist"
            elif not exists and check.forbids:
                # A mistyped path would otherwise pass for ever.
                result.error = f"{check.target} does not exist. Correct or remove this check."
            elif not exists:
                result.ok, result.outcome = False, "{place} does not exist"
            elif check.path:
                self._search_file(result)
            elif self._budget <= 0:
                result.outcome = _NOT_RUN
            else:
                in_folders[check] = result
        if in_folders:
            self._search_folders(in_folders)
        return results

    def _search_file(self, result: CheckResult) -> None:
        check = result.check
        try:
            if check.path not in self._sources:
                self._sources[check.path] = self._read(check.path)
        except (TooLarge, OSError) as error:
            result.error = f"{check.path} was not read: {error}"
            return
        if (source := self._sources[check.path]) is None:
            result.error = f"{check.path} is not a text file. For a folder, use dir."
        elif check.section:
            _search_sections(result, source)
        else:
            self._note(result, source, matches_in(check, source))
            _conclude(result)

    def _search_folders(self, results: Mapping[Check, CheckResult]) -> None:
        by_folder: dict[str, set[Check]] = defaultdict(set)  # the checks that still search
        for check in results:
            by_folder[check.folder].add(check)
        sieve = Sieve(list(results))
        skipped: dict[Check, str] = {}
        for path in self._code_files(list(by_folder)):
            parts = path.split("/")
            above = ("/".join(parts[:length]) for length in range(len(parts) + 1))
            searching = [checks for folder in above if (checks := by_folder.get(folder))]
            if not searching or not is_code_file(path):
                continue
            if self._budget <= 0:
                skipped |= {check: "" for checks in by_folder.values() for check in checks}
                break
            try:
                source = self._read_code(path)
            except (TooLarge, OSError) as error:
                reason = f"{path} was not read: {error}"
                skipped |= {check: reason for checks in searching for check in checks}
                continue
            if source is None:
                continue
            self._budget -= len(source.data)
            for check in sieve.candidates(source.data):
                is_wanted = any(check in checks for checks in searching)
                if is_wanted and self._note(results[check], source, matches_in(check, source)):
                    by_folder[check.folder].discard(check)
        for check, result in results.items():
            if result.evidence or check not in skipped:
                _conclude(result)
            else:
                result.error = skipped[check]
                result.outcome = _NOT_RUN

    def _note(self, result: CheckResult, source: SourceFile, spans: Iterator[Span]) -> bool:
        """Keep the evidence, and say whether there is enough."""
        wanted = self._max_evidence if result.check.forbids else 1
        found = islice(spans, wanted - len(result.evidence))
        result.evidence += [Evidence.at(source, *span) for span in found]
        return len(result.evidence) >= wanted

    def _code_files(self, folders: list[str]) -> list[str]:
        checkout = self._checkout
        top = posixpath.commonpath(folders)
        top = top if os.path.isdir(checkout.absolute(top)) else posixpath.dirname(top)
        listed = list_files(Checkout(checkout.absolute(top), checkout.git_dir))
        paths = [f"{top}/{path}" for path in listed] if top else listed
        holders = {path.rpartition("/")[0] for path in paths}
        for folder in folders:
            if folder in holders or any(is_within(holder, folder) for holder in holders):
                continue
            # An ignored folder, a submodule or a single file is searched when a check names it.
            if os.path.isdir(absolute := checkout.absolute(folder)):
                paths += [posixpath.join(folder, path) for path in list_files(Checkout(absolute))]
            else:
                paths.append(folder)
        return sorted(set(paths) - {self._map_path})

    def _read_code(self, path: str) -> SourceFile | None:
        if path in self._sources:
            return self._sources[path]
        return self._read(path) if self._is_inside(path) else None

    def _is_inside(self, path: str) -> bool:
        """Resolving every path in full would take longer than searching the files."""
        if path not in self._inside:
            if os.path.islink(self._checkout.absolute(path)):
                self._inside[path] = self._checkout.relative(path) is not None
            else:
                self._inside[path] = self._is_inside(path.rpartition("/")[0])
        return self._inside[path]

    def _read(self, path: str) -> SourceFile | None:
        data = self._buffers.get(path)
        data = read_source(self._checkout.absolute(path)) if data is None else data
        return None if data is None else SourceFile(path, data)


def is_code_file(path: str) -> bool:
    return not language_of(path).prose


def matches_in(check: Check, source: SourceFile) -> Iterator[Span]:
    """Where a file has what the check looks for. A `dir` check leaves comments out."""
    spans = _spans(check, source.data)
    return spans if check.path else (span for span in spans if _is_in_code(check, source, span))


def _is_in_code(check: Check, source: SourceFile, span: Span) -> bool:
    """A pattern that runs on into a comment must also match without it."""
    start, end = span
    if not source.is_code(start):
        return False
    if not check.pattern or end <= start or source.is_code(end - 1):
        return True
    comment = start + bisect_left(range(start, end), True, key=lambda at: not source.is_code(at))
    return compile_pattern(check.pattern).search(source.data[start:comment]) is not None


def _spans(check: Check, data: bytes) -> Iterator[Span]:
    if not check.pattern:
        yield from ((start, end) for start, end, _ in Terms(check.signals).in_text(data))
        return
    for match in compile_pattern(check.pattern).finditer(data):
        # Indentation is outside a comment, so a match is placed on its first visible character.
        indent = len(match[0]) - len(match[0].lstrip())
        yield match.start() + (indent if match[0].strip() else 0), match.end()


def _search_sections(result: CheckResult, source: SourceFile) -> None:
    check = result.check
    title = check.section.casefold()
    sections = [one for one in sections_of(source.data) if title in one.title.casefold()]
    result.ok, result.outcome = False, 'no heading has "{section}"'
    for section in reversed(sections):
        result.evidence = [Evidence.at(source, section.heading, section.start - 1)]
        result.outcome = '{sought} is not under "{section}"'
    if sections and not check.sought:
        result.ok, result.outcome = True, 'found the heading "{section}"'
        return
    for section in sections:
        for start, end in _spans(check, source.data[section.start : section.end]):
            result.evidence = [Evidence.at(source, section.start + start, section.start + end)]
            result.ok, result.outcome = True, "found {sought}"
            return


def _conclude(result: CheckResult) -> None:
    result.ok = bool(result.evidence) != result.check.forbids
    if result.evidence:
        result.outcome = "found {sought}"
    else:
        is_file = bool(result.check.path)
        result.outcome = "{sought} not found" if is_file else "{sought} not found in code"
