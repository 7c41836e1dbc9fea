"""The commits that changed a file, through its renames. Answers are kept until HEAD moves."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from operator import attrgetter

from anchorwatch.memory.home import read_cache, write_cache
from anchorwatch.memory.store.redaction import redact
from anchorwatch.source.checkouts import Checkout
from anchorwatch.source.files import MAX_FILE_BYTES, as_source, read_source
from anchorwatch.source.git import GitError, git_output, git_paths, read_blobs, run_git

MAX_COMMITS = 10_000  # of one file
_CACHE_FORMAT = 1  # raise it when `Commit` changes, or `compare` gives other results
_LOG = (
    "log -z --raw --root --no-abbrev --no-renames --no-follow --no-merges --date-order"
    " --no-show-signature --no-color --encoding=UTF-8 --format=%H%x00%aN%x00%at%x00%s"
)


@dataclass(frozen=True, slots=True)
class Tip:
    """A commit from which history is read. Equal tips have equal histories."""

    root: str
    commit: str
    cut_at: frozenset[str]  # the oldest commits of a shallow clone


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    author: str
    time: int
    subject: str
    path: str  # what the file was called after this commit
    old_blob: str  # empty where the file was not there
    new_blob: str


def head_of(checkout: Checkout) -> Tip | None:
    """None outside git and before the first commit. Git runs only when HEAD may have moved."""
    if not checkout.git_dir:
        return None
    files = [os.path.join(checkout.git_dir, name) for name in ("HEAD", "reftable/tables.list")]
    shared = (f"refs/heads/{checkout.branch()}", "packed-refs", "reftable/tables.list", "shallow")
    files += [os.path.join(checkout.common_dir, name) for name in shared]
    return _resolve_head(checkout.root, files[-1], tuple(map(file_stamp, files)))


def file_stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_ino, status.st_ctime_ns, status.st_size


@lru_cache(maxsize=64)
def commits_of(tip: Tip, path: str) -> list[Commit]:
    """Newest first. Merges are left out: the commits that they bring in say why."""
    entry, state = cache_entry("commits", tip.root, path), [tip.commit, sorted(tip.cut_at)]
    cached = read_cache(entry)
    if isinstance(cached, list) and cached[0] == state:
        return [Commit(*fields) for fields in cached[1]]
    if commits := _follow(tip, path):
        write_cache(entry, [state, list(map(attrgetter(*Commit.__slots__), commits))])
    return commits


def latest_path(tip: Tip, path: str) -> str:
    """What a file that is gone was last called, which is the same unless commits renamed it."""
    seen = set()
    while path not in seen and (commits := commits_of(tip, path)) and not commits[0].new_blob:
        seen.add(path)
        path = next((new for old, new, _ in _renames(tip, commits[0]) if old == path), path)
    return path


def cache_entry(kind: str, *subject: str) -> str:
    digest = blake2b(ascii(subject).encode(), digest_size=8).hexdigest()
    return f"{kind}-{_CACHE_FORMAT}-{digest}"


def _follow(tip: Tip, path: str) -> list[Commit]:
    commits: list[Commit] = []
    later: set[str] = set()
    while path and len(commits) < MAX_COMMITS:
        # Under a former name, side branches count too, but not a file that took the name later.
        log = _log(tip, path, *(["--full-history"] if later else []))
        path = ""
        for commit in (commit for commit in log if commit.id not in later):
            if commit.old_blob or not (origin := _renamed_from(tip, commit)):
                commits.append(commit)
                continue
            path, old_blob = origin
            commits.append(replace(commit, old_blob=old_blob))
            descendants = ("rev-list", "--ancestry-path", f"{commit.id}..{tip.commit}")
            later |= {commit.id, *git_output(tip.root, *descendants).split()}
            break
    return commits[:MAX_COMMITS]


def read_versions(root: str, names: list[str]) -> list[bytes]:
    """Blobs as source. One that is absent, binary or too large is empty."""
    try:
        blobs = read_blobs(root, names)
    except GitError:  # a partial clone that lacks them
        return [b""] * len(names)
    usable = (blob if blob and len(blob) <= MAX_FILE_BYTES else b"" for blob in blobs)
    texts = (as_source(blob) or b"" for blob in usable)
    # Looking for one byte is far faster than a replacement that finds nothing.
    return [text.replace(b"\r\n", b"\n") if b"\r" in text else text for text in texts]


def listed_paths(root: str, *arguments: str) -> list[str]:
    """`git_paths`, with nothing where git has no answer."""
    try:
        return git_paths(root, *arguments)
    except GitError:
        return []


@lru_cache(maxsize=32)
def _resolve_head(root: str, shallow_file: str, stamps: object) -> Tip | None:
    commit = git_output(root, "rev-parse", "--verify", "--quiet", "HEAD")
    cut_at = (read_source(shallow_file) or b"").decode().split()
    return Tip(root, commit, frozenset(cut_at)) if commit else None


def _log(tip: Tip, path: str, *options: str) -> list[Commit]:
    arguments = (*_LOG.split(), *options, f"-{MAX_COMMITS}", tip.commit, "--", f":(literal){path}")
    try:
        fields = iter(run_git(tip.root, *arguments).split(b"\0")[:-1])
    except GitError:
        return []
    commits = []
    header: list[str] = []
    for field in fields:
        if not field.lstrip().startswith(b":"):
            texts = (field, next(fields), next(fields), next(fields))
            header = [text.decode(errors="replace") for text in texts]
        elif os.fsdecode(next(fields)) == path:  # else the path was a folder then
            blobs = (blob if blob.strip("0") else "" for blob in field.decode().split()[2:4])
            commit_id, author, time, subject = header
            commits.append(Commit(commit_id, author, int(time or 0), redact(subject), path, *blobs))
    return commits


def _renamed_from(tip: Tip, commit: Commit) -> tuple[str, str] | None:
    """The former path and blob of a file that this commit seems to add."""
    renames = _renames(tip, commit)
    return next(((old, blob) for old, new, blob in renames if new == commit.path), None)


def _renames(tip: Tip, commit: Commit) -> list[tuple[str, str, str]]:
    """Each old path, new path and old blob."""
    arguments = ("diff-tree", "-z", "-r", "-M", "--no-commit-id", "--diff-filter=R", commit.id)
    fields = listed_paths(tip.root, *arguments)
    blobs = (status.split()[2] for status in fields[::3])
    return list(zip(fields[1::3], fields[2::3], blobs, strict=True))
