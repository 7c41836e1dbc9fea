"""What Python's parser may pass over, so that it reads a long run of comments as a few.

At each comment, its scanner reads on through all that follow. A block of 2,000 lines that was
commented out would take half a second, and one of 8,000 nine seconds.
"""

import re

MIN_LINES = 50
# The lines may be part of a string, so one that could end it is never passed over.
_COMMENT = rb"""(#)(?![^\n]*(?:"{3}|'{3}))[^\n]*+"""
_BLANK_LINES = rb"(?:\n[ \t\r]*+(?=\n))*+"
# A line with less indentation may end a block.
_FOLLOWING = _BLANK_LINES + rb"\n\1[ \t]*+" + _COMMENT
_JOINABLE = rb"(?<!\\)(?<!\\\r)\n([ \t]*+)%b(?:%b)+" % (_COMMENT, _FOLLOWING)


def comment_gaps(data: bytes) -> list[tuple[int, int]]:
    """Each span from one comment's mark to a later one's."""
    line = rb"\n[ \t]*+#[^\n]*+"
    runs = re.finditer(rb"%b(?:%b%b){%d,}" % (line, _BLANK_LINES, line, MIN_LINES - 1), data)
    joinable = (one for run in runs for one in re.compile(_JOINABLE).finditer(data, *run.span()))
    return [(one.end(2), one.start(3)) for one in joinable]
