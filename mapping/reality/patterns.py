"""The regexes of checks. RE2 runs them, so that no pattern can take more than linear time."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import re2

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


class PatternSieve:
    """Says in one pass over a text which of many patterns are worth running on it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = list(dict.fromkeys(patterns))
        options = _options()
        options.max_mem = _SET_MEMORY
        self._set = re2.Set.SearchSet(options)
        try:
            for pattern in self._patterns:
                self._set.Add(_source(pattern))
            # A set that runs out of memory reports no match. This entry tells that case apart.
            self._set.Add(rb"\A")
            self._set.Compile()
        except re2.error:
            self._set = None

    def candidates(self, data: bytes) -> list[str]:
        matched = self._set.Match(data) if self._set and self._patterns else None
        if matched is None:
            return self._patterns
        return [self._patterns[index] for index in matched if index < len(self._patterns)]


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
