"""Noticing that an agent is about to relax a hard anchor, which is the person's to decide."""

from __future__ import annotations

from anchorwatch.drift.anchors import ANCHORS_FILE
from anchorwatch.drift.resolutions import RESOLUTIONS_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from anchorwatch.drift.anchors import Anchor
    from anchorwatch.drift.guard.actions import CallTool
    from anchorwatch.drift.guard.shell.commands import Command
    from anchorwatch.memory.projects import Project

Relaxation = tuple[str, "Anchor"]  # what would be done, and to which anchor
_RELAXING = ("supersede", "soften", "acknowledge", "dismiss", "reopen")
_CHANGING = ("rm", "mv", "truncate", "unlink", "perl", "python", "git")
_GIT_CHANGING = ("rm", "mv", "checkout", "restore")


def by_call(call: CallTool, hard: list[Anchor]) -> list[Relaxation]:
    action, name = call.arguments.get("action"), str(call.arguments.get("anchor_id"))
    if not call.name.endswith("resolve_drift") or action not in _RELAXING:
        return []
    return [(str(action), anchor) for anchor in hard if anchor.name == name]


def by_command(command: Command, project: Project, hard: list[Anchor]) -> list[Relaxation]:
    words = command.arguments
    if "--help" in words:
        return []
    if command.program in ("anchorwatch", "anchorwatch.cli"):
        if words[:1] in (["uninstall"], ["restore"]) and "--dry-run" not in words:
            return [(f"{words[0]}, which may lift", anchor) for anchor in hard]
        actions = [word for word in words if word in _RELAXING and words[0] == "resolve"]
        return [(actions[0], a) for a in hard if actions and a.name in words]
    in_place = any(word.startswith(("-i", "--in-place")) for word in words)
    changes = command.program in _CHANGING or (command.program in ("sed", "yq") and in_place)
    if command.program == "git" and not set(words[:1]) & set(_GIT_CHANGING):
        return []
    targets = words if changes else words[-1:] if command.program == "cp" else []
    for word in targets:
        path = project.checkout.relative(word if word[:1] == "/" else f"{command.cwd}/{word}") or ""
        if path in (".anchorwatch", ".anchorwatch/*", ANCHORS_FILE) or ANCHORS_FILE in word:
            return by_unknown_write(hard)
    return []


def by_unknown_write(hard: list[Anchor]) -> list[Relaxation]:
    return [("change the file of", anchor) for anchor in hard if anchor.is_shared]


def by_file(path: str, after: bytes, hard: list[Anchor]) -> list[Relaxation]:
    shared = [anchor for anchor in hard if anchor.is_shared]
    if shared and path == ANCHORS_FILE:
        from anchorwatch.drift.authoring.anchors_file import parse_anchors

        later = {anchor.name: anchor for anchor in parse_anchors(after)[0]}
        return [("weaken or remove", a) for a in shared if _is_weaker(later.get(a.name), a)]
    if path.startswith(RESOLUTIONS_FOLDER):
        return [("write a resolution of", a) for a in shared if a.name.encode() in after]
    return []


def _is_weaker(later: Anchor | None, anchor: Anchor) -> bool:
    if later is None or not later.is_hard:
        return True
    lost, gained = (
        set(anchor.affects) - set(later.affects),
        set(later.affects) - set(anchor.affects),
    )
    is_narrower = any(glob.startswith("!") for glob in gained) or (
        later.globs.is_limited
        and (not anchor.globs.is_limited or any(not glob.startswith("!") for glob in lost))
    )
    return (
        is_narrower
        or not set(anchor.violation_signal) <= set(later.violation_signal)
        or (
            bool(anchor.pattern)
            and (anchor.pattern, anchor.language) != (later.pattern, later.language)
        )
    )
