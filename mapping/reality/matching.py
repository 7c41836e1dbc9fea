"""Where a text has what a check looks for. Terms and comments are the drift checker's."""

from bisect import bisect_left
from collections.abc import Iterator

from anchorwatch.mapping.model import Check
from anchorwatch.mapping.reality.patterns import Allowance, Span, compile_pattern
from anchorwatch.source.syntax import SourceFile
from anchorwatch.source.terms import Terms

_CONTEXT = 1000  # bytes that a look-behind can see when a match is tried without its comment


class Matcher:
    """One run of one check. It raises TooSlow once the check's pattern is out of time."""

    def __init__(self, check: Check) -> None:
        self._check = check
        self._allowance = Allowance()

    def in_text(self, data: bytes) -> Iterator[Span]:
        if not self._check.pattern:
            yield from ((start, end) for start, end, _ in Terms(self._check.signals).in_text(data))
            return
        for start, end in compile_pattern(self._check.pattern).spans(data, self._allowance):
            # White space is outside a comment, so a match starts on its first visible character.
            visible = data[start:end].lstrip()
            yield end - len(visible) if visible else start, end

    def in_code(self, source: SourceFile) -> Iterator[Span]:
        return (span for span in self.in_text(source.data) if self._is_code(source, *span))

    def _is_code(self, source: SourceFile, start: int, end: int) -> bool:
        """A pattern that runs on into a comment must also match without it."""
        if not source.is_code(start):
            return False
        if not self._check.pattern or end <= start or source.is_code(end - 1):
            return True
        code = bisect_left(range(start, end), True, key=lambda at: not source.is_code(at))
        earliest = max(start - _CONTEXT, 0)
        line = max(source.data.rfind(b"\n", earliest, start) + 1, earliest)
        found = self.in_text(source.data[line : start + code])
        return any(line + first >= start for first, _ in found)
