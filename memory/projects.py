"""Which project a path belongs to. A project is a repository, whatever its folders are called."""

import os

from anchorwatch.memory.home import read_cache, write_cache
from anchorwatch.memory.store.connection import connect, select_rows
from anchorwatch.source.checkouts import (
    SHARED_FOLDER,
    Checkout,
    ancestors,
    birthmark,
    find_git_checkout,
    upstreams,
)
from anchorwatch.source.errors import StoreError


class Project:
    """A project, seen through one of its checkouts."""

    __slots__ = ("_id", "checkout", "root")

    def __init__(self, checkout: Checkout, known_id: int | None = None) -> None:
        self.checkout = checkout
        self.root = checkout.root
        self._id = known_id

    @property
    def name(self) -> str:
        return os.path.basename(_main_root(self.checkout))

    @property
    def id(self) -> int | None:
        """The id in the store, or None while nothing was written for this project."""
        if self._id is None:
            self._id = _identify(self.checkout)
        return self._id

    def register(self) -> int:
        """The id to write under. Call it inside `writing()`."""
        checkout, connection = self.checkout, connect()
        project_id = _identify(checkout)
        if project_id is None:
            project_id = connection.execute(
                "INSERT INTO project (uid, name) VALUES (?, ?) RETURNING id",
                (os.urandom(16).hex(), _storable(self.name)),
            ).get
        root, common_dir = _storable(_main_root(checkout)), _storable(checkout.common_dir)
        mark = birthmark(checkout.common_dir) if common_dir else ""
        origins = _storable("\n".join(upstreams(checkout.common_dir))) if common_dir else ""
        row = (project_id, root, common_dir, mark, origins, _first_commit(checkout))
        if not select_rows(f"SELECT 1 FROM clone WHERE ({_COLUMNS}) = (?, ?, ?, ?, ?, ?)", row):
            connection.execute(
                "DELETE FROM clone WHERE project_id = ?"
                " AND (root = ? OR birthmark = nullif(?, ''))",
                (project_id, root, mark),
            )
            connection.execute(f"INSERT INTO clone ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", row)
        return int(project_id)


_COLUMNS = "project_id, root, common_dir, birthmark, upstreams, first_commit"


def locate(path: str, workspace: str | None = None) -> Project:
    """The project that holds a file or folder. `workspace` is its root outside git."""
    if checkout := find_git_checkout(path):
        return Project(checkout)
    folders = ancestors(path)
    try:
        known = {root for (root,) in select_rows("SELECT root FROM clone WHERE common_dir = ''")}
    except StoreError:
        known = set()  # Shared anchors still work; reading the others reports the store.
    # A note taken in the home folder must not turn everything below it into one project.
    known -= {os.path.realpath(os.path.expanduser("~")), folders[-1]}
    for folder in folders:
        if folder in known or os.path.exists(os.path.join(folder, SHARED_FOLDER, "anchors.yaml")):
            return Project(Checkout(folder))
    if workspace and os.path.realpath(workspace) in folders:
        return Project(Checkout(os.path.realpath(workspace)))
    return Project(Checkout(folders[0] if os.path.isdir(path) else os.path.dirname(folders[0])))


def known_projects() -> list[Project]:
    """Each project of the store that still has a folder here, through its latest clone."""
    projects: dict[int, Project] = {}
    for project_id, root in select_rows("SELECT project_id, root FROM clone ORDER BY id DESC"):
        if project_id not in projects and os.path.isdir(root):
            project = locate(root)
            if project.id == project_id:
                projects[project_id] = project
    return list(projects.values())


def _identify(checkout: Checkout) -> int | None:
    """Try the evidence from the cheapest to the dearest; only the last step runs git."""
    here = _storable(_main_root(checkout))
    mark = birthmark(checkout.common_dir) if checkout.common_dir else ""
    # Where there is no mark to tell by (a plain folder, before or after `git init`),
    # the place decides.
    same = "SELECT project_id FROM clone WHERE iif(birthmark = '', root = ?, birthmark = ?)"
    for (project_id,) in select_rows(f"{same} ORDER BY id LIMIT 1", (here, mark)):
        return int(project_id)
    if not checkout.common_dir:
        return None

    origins = upstreams(checkout.common_dir)
    relatives = []
    clones = select_rows(f"SELECT {_COLUMNS} FROM clone ORDER BY id")
    for project_id, root, common_dir, known_mark, stored_origins, first_commit in clones:
        if not common_dir:
            continue
        still_there = os.path.isdir(common_dir) and birthmark(common_dir) == known_mark
        known_origins = upstreams(common_dir) if still_there else stored_origins.splitlines()
        if set(origins) & set(known_origins) or (
            still_there and (common_dir in origins or checkout.common_dir in known_origins)
        ):
            return int(project_id)
        # Projects started from one template share their first commit, so it counts only for
        # a clone or a folder that has moved, and never against two different origins.
        related = not still_there or origins or known_origins
        if first_commit and (root == here or (related and not (origins and known_origins))):
            relatives.append((project_id, first_commit))
    own_first_commit = _first_commit(checkout) if relatives else ""
    return next((int(id_) for id_, commit in relatives if commit == own_first_commit), None)


def _first_commit(checkout: Checkout) -> str:
    if not checkout.common_dir or _is_unborn(checkout):
        return ""
    mark = birthmark(checkout.common_dir)
    if mark and isinstance(cached := read_cache(f"first-commit-{mark}"), str):
        return cached
    from anchorwatch.source.git import git_output

    commit = git_output(checkout.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD")
    if mark and commit:
        write_cache(f"first-commit-{mark}", commit)
    return commit


def _is_unborn(checkout: Checkout) -> bool:
    """Whether the branch plainly has no commit yet, which spares each write a run of git."""
    places = (f"refs/heads/{checkout.branch()}", "packed-refs", "reftable")
    return not any(os.path.exists(os.path.join(checkout.common_dir, one)) for one in places)


def _main_root(checkout: Checkout) -> str:
    """The clone's own folder, when the checkout is a linked worktree."""
    folder, name = os.path.split(checkout.common_dir)
    return folder if name == ".git" else checkout.root


def _storable(path: str) -> str:
    return path.encode("utf-8", "replace").decode()
