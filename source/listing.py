"""Which files belong to a project: not ignored, and not our own folder."""

import os

from anchorwatch.source.checkouts import SHARED_FOLDER, Checkout
from anchorwatch.source.errors import BadInput
from anchorwatch.source.files import read_source, to_text
from anchorwatch.source.git import GitError, git_paths, git_says_yes
from anchorwatch.source.globs import Scope

MAX_PLAIN_FILES = 500_000
# Outside git nothing says what is ignored, so the usual generated folders are.
_GENERATED = ".git/ .hg/ .svn/ node_modules/ .venv/ venv/ __pycache__/ .tox/ .*_cache/"


def list_files(checkout: Checkout) -> list[str]:
    """Tracked and untracked files, relative to the root. Some may be gone, or be symlinks."""
    paths = None
    if checkout.git_dir:
        try:
            paths = git_paths(checkout.root, "ls-files", "-z", "-co", "--exclude-standard")
        except GitError:
            paths = None  # With no usable git, the folder is read like any other.
    unique = dict.fromkeys(_walk(checkout) if paths is None else paths)
    return [path for path in unique if not is_ours(path)]


def is_ours(path: str) -> bool:
    return f"/{SHARED_FOLDER}/" in f"/{path}" or path.startswith(".git/")


def is_ignored(checkout: Checkout, path: str) -> bool:
    """Whether `list_files` would leave the path out. In a repository, this runs git."""
    if is_ours(path):
        return True
    if checkout.git_dir:
        return git_says_yes(checkout.root, "check-ignore", "-q", "--", f"./{path}")
    return _plain_ignores(checkout).matches(path)


def _walk(checkout: Checkout) -> list[str]:
    ignores = _plain_ignores(checkout)
    paths: list[str] = []
    for folder, subfolders, names in os.walk(checkout.root):
        prefix = os.path.join(folder, "")[len(checkout.absolute("")) :].replace(os.sep, "/")
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not ignores.matches(f"{prefix}{name}/")
            and not os.path.exists(os.path.join(folder, name, ".git"))  # a project of its own
        )
        paths += [prefix + name for name in sorted(names) if not ignores.matches(prefix + name)]
        if len(paths) > MAX_PLAIN_FILES:
            raise BadInput(
                f"{checkout.root} is outside git and has over {MAX_PLAIN_FILES:,} files.",
                "Run this in a project's own folder.",
            )
    return paths


def _plain_ignores(checkout: Checkout) -> Scope:
    lines = to_text(read_source(checkout.absolute(".gitignore")) or b"").splitlines()
    return Scope(_GENERATED.split() + [line for line in lines if line.strip()[:1] not in "#"])
