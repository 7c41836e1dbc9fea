"""Which files belong to which node. The hook uses this, so it stays light."""

from __future__ import annotations

from anchorwatch.source.globs import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

MAP_FILE = "map.yaml"
CLAIMS = ("paths", "check", "statement", "folder")  # from the firmest to the loosest


class Territory:
    """A node's files: its `paths`, or else what its checks and its statement name."""

    def __init__(
        self, paths: list[str], checked: list[str], mentioned: list[str], folders: list[str]
    ) -> None:
        if paths:
            checked, mentioned, folders = [], [], []
        self.paths, self.checked, self.mentioned, self.folders = paths, checked, mentioned, folders
        self._scope = Scope(paths or mentioned)

    @property
    def parts(self) -> list[list[str]]:
        """The arguments that make this territory again."""
        return [self.paths, self.checked, self.mentioned, self.folders]

    @property
    def files(self) -> list[str]:
        """The files to name to a reader. A statement's words are only guesses, so they are not."""
        named = [glob.lstrip("/") for glob in self.paths if not glob.startswith("!")]
        return named or self.checked or [f"{folder}/" for folder in self.folders]

    def claim(self, path: str) -> str:
        """How the node names the file: one of the first three CLAIMS, or empty."""
        if self.paths:
            return "paths" if self._scope.matches(path) else ""
        if any(is_within(path, named) for named in self.checked):
            return "check"
        return "statement" if self.mentioned and self._scope.matches(path) else ""

    def has_more_than(self, path: str) -> bool:
        """Whether a node that has this file names another place too."""
        return len(self.files) > (self.claim(path) != "statement")

    def depth(self, path: str) -> int:
        """The length of the deepest `dir` that holds the file; 0 for none, or the whole project."""
        return max((len(one) for one in self.folders if is_within(path, one)), default=0)


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def owners(territories: Mapping[str, Territory], path: str) -> dict[str, str]:
    """The nodes that a file belongs to, each with its claim, the firmest first.

    A `dir` only says where to search, so it counts when no node names the file.
    """
    named = {node: claim for node, one in territories.items() if (claim := one.claim(path))}
    if named:
        return dict(sorted(named.items(), key=lambda item: CLAIMS.index(item[1])))
    depths = {node: one.depth(path) for node, one in territories.items()}
    deepest = max(depths.values(), default=0)
    return {node: "folder" for node, depth in depths.items() if depth == deepest > 0}


def moved_by(territories: Mapping[str, Territory], path: str) -> list[str]:
    """The nodes that change with a file. A README does not change with the code under `dir`."""
    return [
        node
        for node, claim in owners(territories, path).items()
        if claim != "folder" or not territories[node].checked
    ]
