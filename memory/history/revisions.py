"""Which definitions each of a file's commits changed.

Versions are compared by syntax and not by line, so code that only moves keeps its history.
"""

import re
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache

from anchorwatch.memory.history.commits import Commit, Tip, cache_entry, commits_of, read_versions
from anchorwatch.memory.history.comparing import SymbolChanges, compare, own_name, symbols_named
from anchorwatch.memory.history.touching import parsed_once
from anchorwatch.memory.home import read_cache, write_cache
from anchorwatch.source.syntax import SourceFile, differing_span

Revisions = list[tuple[Commit, SymbolChanges]]

MAX_COMPARED_BYTES = 1 << 30  # of one file's versions, newest first
_PARSED_WHOLE_BYTES = 3 << 20  # past this, a history is read for one symbol at a time
_BATCH_BYTES = 4 << 20
_NO_CHANGES = SymbolChanges()
_NEXT_LINE = re.compile(rb"[^\n]*\n\s*\S[^\n]*")


def revisions_of(tip: Tip, path: str, name: str) -> Revisions:
    """Newest first. Only what they say about the named symbol is sure to be complete."""
    size = len(commits_of(tip, path)) * len(committed_text(tip, path))
    return _revisions(tip, path, name if not size or size > _PARSED_WHOLE_BYTES else "")


@lru_cache(maxsize=16)
def committed_text(tip: Tip, path: str) -> bytes:
    return read_versions(tip.root, [f"{tip.commit}:{path}"])[0]


def committed_source(tip: Tip, path: str) -> SourceFile:
    return parsed_once(path, committed_text(tip, path))


@lru_cache(maxsize=128)
def _revisions(tip: Tip, path: str, focus: str) -> Revisions:
    """A pair of versions is compared once, whichever process asks."""
    commits = commits_of(tip, path)
    cached = read_cache(entry := cache_entry("symbols", tip.root, path, focus))
    known = cached if isinstance(cached, dict) else {}
    if compared := dict(_compare_all(tip.root, path, commits, focus, known)):
        known |= compared
        write_cache(entry, known)
    found = ((commit, known.get(_pair(commit))) for commit in commits)
    return [
        (commit, SymbolChanges(**fields) if fields else _NO_CHANGES) for commit, fields in found
    ]


def _compare_all(
    root: str, path: str, commits: list[Commit], focus: str, known: dict[str, object]
) -> Iterator[tuple[str, object]]:
    pending = [commit for commit in commits if _pair(commit) not in known]
    source = SourceFile(path, b"")
    passages = None
    for commit, newer, older in _versions(root, pending):
        if passages is not None and _is_untouched(focus, passages, newer, older):
            yield _pair(commit), None
            continue
        if newer != source.data:
            start, end, new_end = differing_span(source.data, newer)
            source = source.edited(start, end, newer[start:new_end])
        changes, source = compare(source, older)
        yield _pair(commit), asdict(changes)
        if focus:
            focus = changes.former_name(focus)
            passages = _passages(source, focus)


def _versions(root: str, commits: list[Commit]) -> Iterator[tuple[Commit, bytes, bytes]]:
    """Each commit with the file after and before it, read in batches that fit in memory."""
    done = spent = largest = 0
    while done < len(commits) and spent < MAX_COMPARED_BYTES:
        batch = commits[done : done + min(_BATCH_BYTES // (largest + 1), 64 * done) + 1]
        done += len(batch)
        blobs = list(dict.fromkeys(blob for one in batch for blob in (one.new_blob, one.old_blob)))
        versions = dict(zip(blobs, read_versions(root, blobs), strict=True))
        spent += sum(map(len, versions.values()))
        largest = max(map(len, versions.values()))
        for commit in batch:
            newer, older = versions[commit.new_blob], versions[commit.old_blob]
            if newer or older:  # else a partial clone may yet fetch them
                yield commit, newer, older


def _passages(source: SourceFile, name: str) -> list[bytes]:
    """The symbol's text with the line of code on each side, since lines may join it there."""
    passages = []
    for symbol in symbols_named(source, own_name(name)):
        if symbol.is_called(name):
            start = source.data[: symbol.start].rstrip().rfind(b"\n") + 1
            following = _NEXT_LINE.match(source.data, symbol.end)
            passages.append(source.data[start : following.end() if following else None])
    return passages


def _is_untouched(name: str, passages: list[bytes], newer: bytes, older: bytes) -> bool:
    """Whether a commit surely left a symbol alone, which the text tells far faster than a parse."""
    start, new_end, old_end = differing_span(newer, older)
    start = max(start - len(name), 0)
    added, removed = newer[start : new_end + len(name)], older[start : old_end + len(name)]
    # An owner may have been renamed, or an overload added.
    if any(added.count(part) != removed.count(part) for part in name.encode().split(b".")):
        return False
    for passage in passages:
        if newer.startswith(passage) and not older.startswith(passage):
            return False
        ends_file = newer.endswith(passage)
        found = newer.find(passage)
        if found < 0:
            return False
        is_apart = found + len(passage) < start or found > new_end
        if not is_apart and not (older.endswith(passage) if ends_file else passage in older):
            return False
    return True


def _pair(commit: Commit) -> str:
    return f"{commit.old_blob[:16]}-{commit.new_blob[:16]}"
