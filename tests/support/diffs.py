"""Reading read_smart's diffs as an agent would."""

import re
from io import BytesIO


def apply_diff(base, diff):
    lines, pieces, position = BytesIO(base).readlines(), [], 0
    previous = b""
    for line in BytesIO(diff):
        if hunk := re.match(rb"@@ -(\d+)(?:,(\d+))? ", line):
            count = int(hunk[2] or 1)
            start = int(hunk[1]) - bool(count)
            pieces += lines[position:start]
            position = start + count
        elif line.startswith(b"+"):
            pieces.append(line[1:])
        elif line.startswith(b"\\ No newline") and previous.startswith(b"+"):
            pieces[-1] = pieces[-1][:-1]
        previous = line
    return b"".join(pieces + lines[position:])
