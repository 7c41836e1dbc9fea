"""Reading a node's checks."""

import posixpath

from anchorwatch.mapping.mapfile.fields import Fields
from anchorwatch.mapping.model import CHECK_KINDS, Check
from anchorwatch.mapping.reality.patterns import compile_pattern
from anchorwatch.source.errors import BadInput

_CHECK_KEYS = frozenset(("kind", "path", "dir", "signal", "pattern", "section"))
_NEEDED_KEYS = {
    "signal": ["signal"],
    "regex": ["pattern"],
    "file": ["path"],
    "section": ["path", "section"],
}


def is_external(reality: Fields) -> bool:
    return str(reality.get("kind")).strip().lower() == "external"


def read_checks(reality: Fields) -> list[Check]:
    known = len(reality.problems)
    entries = reality.entries("checks")
    unreadable = [
        Check(problem.line, "checks", "", error=problem.message)
        for problem in reality.problems[known:]
    ]
    if not entries and _CHECK_KEYS.intersection(reality.values) and not is_external(reality):
        entries = [reality]
    return [_read_check(entry) for entry in entries] + unreadable


def _read_check(fields: Fields) -> Check:
    known = len(fields.problems)
    kind = fields.choice("kind", CHECK_KINDS)
    check = Check(fields.line, fields.text("claim"), kind)
    check.path, check.folder = _place(fields, "path"), _place(fields, "dir")
    if kind.startswith(("signal", "section")):
        check.signals = fields.texts("signal")
    if kind.startswith(("regex", "section")) and not check.signals:
        check.pattern = fields.text("pattern", strip=False).rstrip("\n")
    if kind == "section_contains":
        check.section = fields.text("section").lstrip("# ")
    if kind.startswith("file"):
        check.path = check.path or check.folder
    if check.path:
        check.folder = ""
    if len(fields.problems) == known:
        _validate(check, fields)
    check.error = " ".join(problem.message for problem in fields.problems[known:])
    check.claim = check.claim or _default_claim(check)
    return check


def _validate(check: Check, fields: Fields) -> None:
    if not check.kind:
        fields.report("kind", f"A check needs a kind. Use one of: {', '.join(CHECK_KINDS)}.")
        return
    given = {
        "signal": check.signals,
        "pattern": check.pattern,
        "path": check.path,
        "section": check.section,
    }
    for key in _NEEDED_KEYS[check.kind.partition("_")[0]]:
        if not given[key]:
            fields.report("kind", f"A {check.kind} check needs a {key}.")
    if check.pattern:
        try:
            compile_pattern(check.pattern)
        except BadInput as error:
            fields.report("pattern", str(error))


def _place(fields: Fields, key: str) -> str:
    written = fields.text(key)
    path = posixpath.normpath(written.replace("\\", "/"))
    is_absolute = path.startswith(("/", "~/")) or path[1:3] == ":/"
    if is_absolute or path.partition("/")[0] in ("..", ".git") or "\0" in path:
        message = f"{key} {written[:80]!r} is outside the project. Write it from the project root."
        fields.report(key, message)
        return ""
    return "" if path == "." else path


def _default_claim(check: Check) -> str:
    if check.kind.startswith("file"):
        return f"{check.path} {'is gone' if check.forbids else 'exists'}"
    place = f"{check.path} § {check.section}" if check.section else check.target
    if not check.sought:
        return place
    return f"{place} {'is free of' if check.forbids else 'has'} {check.sought}"
