"""Checking a project's files on disk. A cache keeps the results for files that have not changed."""

import os
import stat
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from anchorwatch.drift.anchors import RULE_FIELDS, Anchor
from anchorwatch.drift.checker import check_source
from anchorwatch.drift.findings import Finding, checksum
from anchorwatch.drift.rulebook import Rulebook
from anchorwatch.memory.home import read_cache, write_cache
from anchorwatch.source.checkouts import Checkout
from anchorwatch.source.files import TooLarge, read_source
from anchorwatch.source.languages import language_of
from anchorwatch.source.syntax import SourceFile

Progress = Callable[[int, int], None]  # files done, and files to do; it may raise to cancel
# A file's findings as JSON, or the reason why it could not be checked.
_Result = list[Any] | str

_CACHE_FORMAT = 1  # raise it when the checker's answers change
_SETTLING_NS = 2 * 10**9  # a file this young could change again without changing its times
_PARALLEL_BYTES = 2 * 1024 * 1024
_BATCH = 100


def rule_checksum(anchor: Anchor) -> str:
    return checksum(*(anchor.spec.get(field) for field in RULE_FIELDS))


def scan_files(
    checkout: Checkout,
    rulebook: Rulebook,
    paths: Iterable[str],
    progress: Progress | None = None,
    reads_cache: bool = False,
    writes_cache: bool = False,
) -> tuple[dict[str, list[Finding]], dict[str, str]]:
    """The findings of each file that has any, and the reason for each that was not checked."""
    anchors = [anchor for anchor in rulebook.anchors if anchor.has_rule]
    if not anchors:
        return {}, {}
    cache_name = f"scan-{checksum(checkout.root)}"
    rules = [f"{_CACHE_FORMAT} {anchor.key} {rule_checksum(anchor)}" for anchor in anchors]
    saved: Any = read_cache(cache_name) if reads_cache else None
    # The results for many anchors also answer for some of them, as when one is resolved.
    known = saved[1] if saved and set(rules) <= set(saved[0]) else {}

    entries: dict[str, list[Any]] = {}
    stale: list[str] = []
    stale_bytes = 0
    settled = time.time_ns() - _SETTLING_NS
    for path, status in _regular_files(checkout, _worth_reading(anchors, paths)):
        signature = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        entries[path] = known.get(path) or [""]
        if entries[path][0] != signature or isinstance(entries[path][1], str):
            entries[path] = [signature if status.st_ctime_ns < settled else ""]
            stale.append(path)
            stale_bytes += status.st_size
    results = _check_all(_Job(checkout, rulebook), stale, stale_bytes > _PARALLEL_BYTES)
    for done, (path, result) in enumerate(zip(stale, results, strict=True), 1):
        entries[path].append(result)
        if progress and (done % 10 == 0 or done == len(stale)):
            progress(done, len(stale))
    if writes_cache and (stale or len(entries) != len(known)):
        write_cache(cache_name, [rules, entries])

    by_key = {anchor.key: anchor for anchor in anchors}
    findings, unchecked = {}, {}
    for path, (_, result) in entries.items():
        if isinstance(result, str):
            unchecked[path] = result
        elif own := [Finding(by_key[key], path, *rest) for key, *rest in result if key in by_key]:
            findings[path] = own
    return findings, unchecked


def _worth_reading(anchors: list[Anchor], paths: Iterable[str]) -> Iterator[str]:
    """Scopes are matched on a hit. This only spares the reading where that is cheap to decide."""
    scopes = {anchor.globs for anchor in anchors}
    prose_scopes = [scope for scope in scopes if scope.may_name_prose]
    is_narrow = len(scopes) <= 4 and all(scope.is_limited for scope in scopes)
    for path in paths:
        # A name with no suffix may be prose or a script: its first line decides.
        if "." in path.rpartition("/")[2] and language_of(path).prose:
            if any(scope.names(path) for scope in prose_scopes):
                yield path
        elif not is_narrow or any(scope.matches(path) for scope in scopes):
            yield path


def _regular_files(
    checkout: Checkout, paths: Iterable[str]
) -> Iterator[tuple[str, os.stat_result]]:
    """Links are not followed: what they point to is checked in its own place, if it is ours."""
    root = checkout.absolute("")
    is_real = {"": True}

    def is_real_folder(folder: str) -> bool:
        if folder not in is_real:
            above = folder.rpartition("/")[0]
            is_real[folder] = is_real_folder(above) and not os.path.islink(root + folder)
        return is_real[folder]

    for path in paths:
        try:
            status = os.lstat(root + path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISREG(status.st_mode) and is_real_folder(path.rpartition("/")[0]):
            yield path, status


class _Job:
    def __init__(self, checkout: Checkout, rulebook: Rulebook) -> None:
        self.root = checkout.absolute("")
        self.rulebook = rulebook

    def check(self, path: str) -> _Result:
        try:
            data = read_source(self.root + path)
        except (TooLarge, OSError) as error:
            language = language_of(path)
            if not any(a.has_rule and a.covers(path, language) for a in self.rulebook.anchors):
                return []
            cause = f"{error.strerror}." if isinstance(error, OSError) else str(error)
            return f'Not checked. {cause} Ignore it in git, or exclude it with "!{path}".'
        findings = check_source(SourceFile(path, data), self.rulebook) if data else []
        return [(finding.anchor.key, finding.span, finding.identity) for finding in findings]


_forked_jobs: list[_Job] = []  # children inherit the job, which spares pickling the rulebook


def _check_forked(path: str) -> _Result:
    return _forked_jobs[-1].check(path)


def _check_all(job: _Job, paths: list[str], is_large: bool) -> Iterator[_Result]:
    cores = min(os.cpu_count() or 1, 8)
    # Forking is safe only in a process with one thread, so the servers check in place.
    if not is_large or cores == 1 or threading.active_count() > 1:
        yield from map(job.check, paths)
        return
    import multiprocessing

    _forked_jobs[:] = [job]
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        yield from pool.imap(_check_forked, paths, _BATCH)
