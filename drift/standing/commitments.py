"""Whether a commitment is being kept, by the commits and tags in its scope."""

from anchorwatch.drift.anchors import Anchor
from anchorwatch.source.git import git_output, git_paths, head_commit


def last_kept(root: str, anchor: Anchor, since: float) -> float | None:
    """When the commitment was last kept, if that is after `since`. Raises GitError."""
    times = []
    if anchor.kept_by != "tags" and head_commit(root):
        log = ("log", "-z", "--name-only", "--format=/%ct", f"--since=@{int(since)} +0000")
        committed = 0
        for record in git_paths(root, *log):
            if record.startswith("/"):  # which no path does
                committed = int(record[1:])
            if not anchor.affects or (
                record[0] != "/" and anchor.globs.matches(record.lstrip("\n"))
            ):
                times.append(committed)
    if anchor.kept_by != "commits":
        listing = ("for-each-ref", "--format=%(creatordate:unix) %(refname:short)", "refs/tags")
        for line in git_output(root, *listing).splitlines():
            created, _, name = line.partition(" ")
            if created and int(created) >= since and _tag_counts(root, anchor, name):
                times.append(int(created))
    return max(times, default=None)


def _tag_counts(root: str, anchor: Anchor, tag: str) -> bool:
    """A tag is in scope by its name (`v*`), or when it releases a change to a file in scope."""
    if anchor.globs.matches(tag):
        return True
    previous = git_output(root, "describe", "--tags", "--abbrev=0", f"refs/tags/{tag}^")
    commits = f"refs/tags/{previous}..refs/tags/{tag}" if previous else f"refs/tags/{tag}"
    paths = git_paths(root, "log", "-z", "--name-only", "--format=", commits, "--")
    return any(anchor.globs.matches(path.lstrip("\n")) for path in paths)
