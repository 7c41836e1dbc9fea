"""Which definitions each of a file's commits changed.

Versions are compared by syntax and not by line, so code that only moves keeps its history.
"""

from binascii import crc32
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache

from anchorwatch.memory.history.commits import Commit, Tip, commits_of, read_versions
from anchorwatch.memory.history.comparing import SymbolChanges, compare, differing_span
from anchorwatch.memory.home import read_cache, write_cache
from anchorwatch.source.syntax import SourceFile

MAX_COMPARED_BYTES = 1 << 30  # of one file's versions, newest first
_BATCH_BYTES = 16 << 20
_CACHE_FORMAT = 1  # raise it when `compare` gives other results


@lru_cache(maxsize=64)
def revisions_of(tip: Tip, path: str) -> list[tuple[Commit, SymbolChanges]]:
    """Newest first. A pair of versions is compared once, whichever process asks."""
    commits = commits_of(tip, path)
    entry = f"symbols-{_CACHE_FORMAT}-{crc32(ascii((tip.root, path)).encode()):08x}"
    cached = read_cache(entry)
    known = cached if isinstance(cached, dict) else {}
    pending = [commit for commit in commits if _pair(commit) not in known]
    if compared := dict(_compare_all(tip.root, path, pending)):
        known |= compared
        write_cache(entry, known)
    return [(commit, SymbolChanges(**known.get(_pair(commit), {}))) for commit in commits]


def _compare_all(root: str, path: str, commits: list[Commit]) -> Iterator[tuple[str, object]]:
    source = SourceFile(path, b"")
    done = spent = 0
    while done < len(commits) and spent < MAX_COMPARED_BYTES:
        batch = commits[done : done + min(_BATCH_BYTES // (len(source.data) + 1), 8 * done) + 1]
        done += len(batch)
        blobs = list({blob for one in batch for blob in (one.old_blob, one.new_blob) if blob})
        versions = dict(zip(blobs, read_versions(root, blobs), strict=True))
        spent += sum(map(len, versions.values()))
        for commit in batch:
            newer, older = (versions.get(blob, b"") for blob in (commit.new_blob, commit.old_blob))
            if newer != source.data:
                start, end, new_end = differing_span(source.data, newer)
                source = source.edited(start, end, newer[start:new_end])
            changes, source = compare(source, older)
            if newer or older:  # else a partial clone may yet fetch them
                yield _pair(commit), asdict(changes)


def _pair(commit: Commit) -> str:
    return f"{commit.old_blob[:16]}-{commit.new_blob[:16]}"
