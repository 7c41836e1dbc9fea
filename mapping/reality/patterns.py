"""The regexes of checks. RE2 runs them, so that no pattern can take more than linear time."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

from anchorwatch.mapping.model import Check
from anchorwatch.source.errors import BadInput

_SET_MEMORY = 64 * 1024 * 1024


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Any:
    """A regex over bytes, in any case. It stays within a line unless it spells out a line break."""
    options = _options()
    options.never_nl = "\\n" not in pattern and "\n" not in pattern
    try:
        return re2.compile(_source(pattern), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")[:200]
        raise BadInput(
            f"Bad regex {pattern[:80]!r}: {reason}.",
            "Patterns use RE2's syntax, which has no look-around and no back-references.",
        ) from None


class Sieve:
    """Says in one pass over a text which of many checks are worth running on it."""

    def __init__(self, checks: Sequence[Check]) -> None:
        self._checks = checks
        options = _options()
        options.max_mem = _SET_MEMORY
        self._set = re2.Set.SearchSet(options)
        try:
            for check in checks:
                terms = b"|".join(map(_necessary_part, check.signals))
                self._set.Add(terms or _source(check.pattern))
            # A set that runs out of memory reports no match. This entry tells that case apart.
            self._set.Add(rb"\A")
            self._set.Compile()
        except re2.error:
            self._set = None

    def candidates(self, data: bytes) -> Sequence[Check]:
        matched = self._set.Match(data) if self._set else None
        if matched is None:
            return self._checks
        return [self._checks[index] for index in matched if index < len(self._checks)]


def _necessary_part(term: str) -> bytes:
    """A regex for what any match of a term must contain. `Terms` decides whether it is one."""
    piece = max(term.encode(errors="replace").split(), key=len)
    before = rb"(?:\b|\\[nt])" if piece[:1].isalnum() else b""
    after = rb"\b" if piece[-1:].isalnum() else b""
    return b"%s%s%s" % (before, re2.escape(piece), after)


def _options() -> Any:
    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    return options


def _source(pattern: str) -> bytes:
    """Maps written for linksee-memory use JavaScript's escapes, and match on trimmed lines."""
    pattern = re.sub(
        r"\\u([0-9a-fA-F]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern
    )
    if pattern.startswith("^"):
        pattern = r"^[ \t]*" + pattern[1:]
    if pattern.endswith("$") and not pattern.endswith("\\$"):
        pattern = pattern[:-1] + r"[ \t\r]*$"
    return f"(?m){pattern}".encode(errors="replace")
