"""The regexes of checks.

RE2 runs them in linear time. One that needs look-around or a back-reference is run by `regex`
against a time limit, and only on the lines where RE2 finds the rest of it.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import re2

from anchorwatch.mapping.model import Check
from anchorwatch.mapping.reality.dialect import Dialect
from anchorwatch.source.errors import BadInput

Span = tuple[int, int]
MAX_PATTERN_LENGTH = 10_000
MAX_SECONDS = 1.0  # of backtracking, for one check over all of its files
_MAX_EXPANSION = 10_000  # `regex` writes counted repeats out when it compiles
_SET_MEMORY = 64 * 1024 * 1024


class TooSlow(BadInput):
    def __init__(self) -> None:
        super().__init__(
            f"The pattern was stopped after {MAX_SECONDS:g} s.",
            "Take out its nested repeats, or its look-around and back-references.",
        )


@dataclass
class Allowance:
    """The time that a check has left for backtracking."""

    seconds: float = MAX_SECONDS


class Pattern:
    """Matches in any case, on each trimmed line, unless it spells out a line break."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise BadInput(f"The pattern is over {MAX_PATTERN_LENGTH:,} characters.", "Split it.")
        self._dialect = Dialect(pattern)
        self._linear = _compile(self._dialect.for_re2())
        if self._linear is None:
            self._backtracking = _compile_backtracking(pattern, self._dialect)

    @cached_property
    def finder(self) -> Any:
        """Finds the lines that may match. Loading a map only validates, so this waits."""
        never_nl = not self._dialect.spans_lines
        return _compile(self._dialect.loosened(), never_nl) or _compile(b"")

    @cached_property
    def _extent(self) -> tuple[bool, bytes, bytes]:
        """Whether it spans lines; else what is trimmed from a line's start and from its end."""
        indent = b"" if self._dialect.spells_blank_at("^") else b" \t"
        tail = b"\r" if self._dialect.spells_blank_at("$") else b" \t\r"
        return self._dialect.spans_lines, indent, tail

    def spans(self, data: bytes, allowance: Allowance) -> Iterator[Span]:
        for start, end in self._stretches(data):
            text = data[start:end]
            found: Iterator[Span]
            if self._linear:
                found = (match.span() for match in self._linear.finditer(text))
            else:
                found = self._backtrack(text, allowance)
            yield from ((start + first, start + last) for first, last in found)

    def _stretches(self, data: bytes) -> Iterator[Span]:
        """The parts of a file that are worth matching."""
        spans_lines, indent, tail = self._extent
        end = -1
        while end + 1 < len(data) and (hit := self.finder.search(data, end + 1)):
            if spans_lines:
                yield 0, len(data)
                return
            start = data.rfind(b"\n", 0, hit.start()) + 1
            end = data.find(b"\n", hit.start()) % (len(data) + 1)
            line = data[start:end].rstrip(tail)
            if trimmed := line.lstrip(indent):
                yield start + len(line) - len(trimmed), start + len(line)

    def _backtrack(self, data: bytes, allowance: Allowance) -> Iterator[Span]:
        text = data.decode(errors="surrogateescape")
        position = known = offset = 0  # `offset` is `known` in bytes
        while position <= len(text):
            started = time.thread_time()
            try:
                match = self._backtracking.search(text, position, timeout=max(allowance.seconds, 0))
            except (TimeoutError, MemoryError):
                raise TooSlow from None
            allowance.seconds -= time.thread_time() - started
            if allowance.seconds <= 0:
                raise TooSlow
            if match is None:
                return
            offset += _size(text[known : match.start()])
            known, position = match.start(), max(match.end(), match.start() + 1)
            yield offset, offset + _size(match[0])


compile_pattern = lru_cache(maxsize=1024)(Pattern)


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
                self._set.Add(terms or compile_pattern(check.pattern).finder.pattern)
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


def _compile(source: bytes, never_nl: bool = False) -> Any:
    """None for what RE2 cannot express."""
    options = _options()
    options.never_nl = never_nl
    try:
        return re2.compile(source, options)
    except re2.error:
        return None


def _compile_backtracking(pattern: str, dialect: Dialect) -> Any:
    import regex

    reason = "its counted repeats are too large"
    try:
        if dialect.expansion <= _MAX_EXPANSION:
            return regex.compile(dialect.for_backtracking(), regex.IGNORECASE | regex.MULTILINE)
    except regex.error as error:
        reason = str(error).partition(" at position")[0][:200]
    except (RecursionError, ValueError, KeyError):
        reason = "it is nested too deeply, or its flags conflict"
    raise BadInput(
        f"Bad regex /{pattern[:80]}/: {reason}.",
        "Put a backslash before a sign that is meant as text.",
    )


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))
