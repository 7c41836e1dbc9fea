"""Which files someone means by a path, a folder or a fragment of a path."""

import os
from dataclasses import dataclass

from anchorwatch.memory.history.commits import commits_of, head_of
from anchorwatch.memory.projects import Project, locate
from anchorwatch.memory.store.connection import select_rows
from anchorwatch.source.checkouts import find_git_checkout
from anchorwatch.source.errors import BadInput, StoreError
from anchorwatch.source.listing import list_files

_MAX_PATH_LENGTH = 4096


@dataclass(frozen=True)
class FoundFiles:
    project: Project
    paths: list[str]  # those that agents edited last come first
    literal: str  # the text read as a relative path, for a file that is yet to be written


def find_files(text: str, workspace: str) -> FoundFiles:
    if not text.strip() or "\0" in text or len(text) > _MAX_PATH_LENGTH:
        raise BadInput("This is not a path.", "Name a file, such as src/auth.py, or a part of it.")
    text = os.path.expanduser(text.strip().replace("\\", "/"))
    absolute = os.path.join(workspace, text)
    # `/lib/auth.py` is a fragment, unless it is there or in a repository.
    is_elsewhere = os.path.exists(absolute) or find_git_checkout(absolute)
    project = locate(absolute if is_elsewhere else workspace, workspace)
    checkout = project.checkout
    literal = checkout.relative(absolute)
    for path in filter(None, (literal, checkout.relative(text))):
        if os.path.isfile(checkout.absolute(path)):
            return FoundFiles(project, [path], path)
    edited = _edited_paths(project)
    if literal and not os.path.isdir(absolute):
        tip = head_of(checkout)
        if literal in edited or (tip and commits_of(tip, literal)):  # it is gone now
            return FoundFiles(project, [literal], literal)
    known = list(dict.fromkeys(edited + list_files(checkout)))
    if os.path.isdir(absolute):
        inside = [path for path in known if path.startswith(f"{literal}/".lstrip("/"))]
        return FoundFiles(project, inside, literal or "")
    fragment = text.removeprefix("./").casefold()
    containing = [path for path in known if fragment in f"/{path}".casefold()]
    whole = [path for path in containing if f"/{path}".casefold().endswith("/" + fragment)]
    return FoundFiles(project, whole or containing, literal or "")


def _edited_paths(project: Project) -> list[str]:
    query = "SELECT path FROM edit WHERE project_id = ? GROUP BY path ORDER BY max(time) DESC"
    try:
        return [path for (path,) in select_rows(query, (project.id,))]
    except StoreError:
        return []  # The timeline says so.
