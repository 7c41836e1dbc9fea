"""The lines that differ between two versions of a file, as a unified diff without context."""

from io import BytesIO

from rapidfuzz.distance import Levenshtein

from anchorwatch.memory.reading.labels import Labels

MAX_CHANGED_LINES = 10_000  # aligning takes time in proportion to this


def changed_lines(path: str, old: bytes, new: bytes) -> bytes | None:
    """The labelled hunks that turn `old` into `new`; None when too much has changed."""
    before, after = BytesIO(old).readlines(), BytesIO(new).readlines()
    if (hunks := _hunks(before, after)) is None:
        return None
    old_labels, new_labels = Labels(path, before), Labels(path, after)
    parts = []
    for removed, added in hunks:
        label = new_labels.of(added) if added else old_labels.of(removed)
        parts.append(f"@@ -{_place(removed)} +{_place(added)} @@ {label}".rstrip().encode() + b"\n")
        parts += [_marked(b"-", before[index]) for index in removed]
        parts += [_marked(b"+", after[index]) for index in added]
    return b"".join(parts)


def _hunks(before: list[bytes], after: list[bytes]) -> list[tuple[range, range]] | None:
    # Lines are numbered because the library would compare them by their hashes.
    numbers: dict[bytes, int] = {}
    old, new = ([numbers.setdefault(x, len(numbers)) for x in lines] for lines in (before, after))
    distance = Levenshtein.distance(old, new, score_cutoff=MAX_CHANGED_LINES, score_hint=32)
    if distance > MAX_CHANGED_LINES:
        return None
    hunks = []
    old_start = new_start = 0
    for same in Levenshtein.editops(old, new, score_hint=distance).as_matching_blocks():
        if (same.a, same.b) != (old_start, new_start):
            hunks.append((range(old_start, same.a), range(new_start, same.b)))
        old_start, new_start = same.a + same.size, same.b + same.size
    return hunks


def _place(lines: range) -> str:
    if len(lines) == 1:
        return str(lines.stop)
    return f"{lines.start + bool(lines)},{len(lines)}"


def _marked(sign: bytes, line: bytes) -> bytes:
    return sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
