"""The files that checks may see: those inside the project, each read once."""

import os
import posixpath
from collections.abc import Mapping

from anchorwatch.mapping.territory import is_within
from anchorwatch.source.checkouts import Checkout
from anchorwatch.source.errors import BadInput
from anchorwatch.source.files import TooLarge, read_source
from anchorwatch.source.languages import language_of
from anchorwatch.source.listing import list_files
from anchorwatch.source.syntax import SourceFile

MAX_LISTINGS = 4  # each runs git, so more folders than this are listed from their common parent


class Unreadable(BadInput):
    """A check cannot run on its file."""


class ProjectFiles:
    def __init__(self, checkout: Checkout, buffers: Mapping[str, bytes]) -> None:
        self.checkout = checkout
        self._buffers = buffers
        self._named: dict[str, SourceFile | None] = {}
        self._inside = {"": True}

    def exists(self, path: str) -> bool:
        return path in self._buffers or os.path.exists(self.checkout.absolute(path))

    def named(self, path: str) -> SourceFile:
        """A file that a check names. It is kept for the checks that follow."""
        if path not in self._named:
            self._named[path] = self._read(path)
        if (source := self._named[path]) is None:
            raise Unreadable(f"{path} is not a text file.", "For a folder, use dir.")
        return source

    def code(self, path: str) -> SourceFile | None:
        """A file of `listed`. None when it is gone, binary, or a link out of the project."""
        if path in self._named:
            return self._named[path]
        return self._read(path) if self._is_inside(path) else None

    def listed(self, folders: list[str]) -> list[str]:
        """The files beneath the folders, and maybe others."""
        checkout = self.checkout
        tops = [f for f in folders if not any(f != top and is_within(f, top) for top in folders)]
        paths: list[str] = []
        for top in tops if len(tops) <= MAX_LISTINGS else [posixpath.commonpath(tops)]:
            if os.path.isdir(checkout.absolute(top)):
                paths += self._beneath(top, checkout.git_dir)
        holders = {path.rpartition("/")[0] for path in paths}
        for folder in folders:
            if folder in holders or any(is_within(holder, folder) for holder in holders):
                continue
            # An ignored folder, a submodule or a single file is searched when a check names it.
            is_folder = os.path.isdir(checkout.absolute(folder))
            paths += self._beneath(folder, "") if is_folder else [folder]
        return sorted(set(paths))

    def _beneath(self, folder: str, git_dir: str) -> list[str]:
        """Installed packages are not the project's code, even where nothing ignores them."""
        listed = list_files(Checkout(self.checkout.absolute(folder), git_dir))
        prefix = f"{folder}/" if folder else ""
        return [prefix + path for path in listed if "/node_modules/" not in f"/{path}"]

    def _is_inside(self, path: str) -> bool:
        """Resolving every path in full would take longer than searching the files."""
        if path not in self._inside:
            if os.path.islink(self.checkout.absolute(path)):
                self._inside[path] = self.checkout.relative(path) is not None
            else:
                self._inside[path] = self._is_inside(path.rpartition("/")[0])
        return self._inside[path]

    def _read(self, path: str) -> SourceFile | None:
        data = self._buffers.get(path)
        try:
            data = read_source(self.checkout.absolute(path)) if data is None else data
        except (TooLarge, OSError) as error:
            raise Unreadable(f"{path} was not read: {error}") from None
        return None if data is None else SourceFile(path, data)


def is_code_file(path: str) -> bool:
    return not language_of(path).prose
