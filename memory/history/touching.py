"""Which definitions an agent's edit touched. The file may have changed a lot since."""

import os
from collections.abc import Sequence
from functools import lru_cache

from anchorwatch.memory.history.comparing import compare, differing_span
from anchorwatch.source.checkouts import Checkout
from anchorwatch.source.files import TooLarge, read_source, to_utf8
from anchorwatch.source.languages import language_of
from anchorwatch.source.symbols import symbols_in
from anchorwatch.source.syntax import SourceFile

UNKNOWN_OWNER = "?."  # before a name that was read from a fragment, where its class may not show
_TELLING_LINE = 12  # bytes; a shorter line, such as `else:`, does not say where it belongs
_MAX_LINES_TRIED = 50


def touched_symbols(
    checkout: Checkout, path: str, changes: Sequence[tuple[str, str]], before: str | None
) -> list[str]:
    if "." in os.path.basename(path) and not language_of(path).definitions:
        return []
    pairs = [(_plain(old), _plain(new)) for old, new in changes]
    if before is not None:
        original = data = _plain(before)
        if all(old in original for old, _ in pairs):
            for old, new in pairs:
                data = data.replace(old, new) if old else new
            return compare(SourceFile(path, data), original)[0].changed
    current = saved_source(checkout, path)
    names = (name for old, new in pairs for name in _touched_by(current, old, new))
    return list(dict.fromkeys(names))


def saved_source(checkout: Checkout, path: str) -> SourceFile:
    """The file on disk. It is empty when missing, binary, too large or outside the project."""
    try:
        data = read_source(checkout.absolute(path)) if checkout.relative(path) else None
    except (TooLarge, OSError, ValueError):
        data = None
    return _parsed_once(path, (data or b"").replace(b"\r\n", b"\n"))


@lru_cache(maxsize=8)
def _parsed_once(path: str, data: bytes) -> SourceFile:
    return SourceFile(path, data)


def _touched_by(current: SourceFile, old: bytes, new: bytes) -> list[str]:
    data = current.data
    # Where the file still shows one side of the edit, the other side can be rebuilt exactly.
    for shown, other in ((new, old), (old, new)):
        if shown.strip() and data.count(shown) == 1:
            return compare(current, data.replace(shown, other))[0].changed
    in_fragment = compare(SourceFile(current.path, new), old)[0].changed
    owner = UNKNOWN_OWNER if old else ""
    return [owner + name for name in in_fragment] or (
        _around_nearest_line(current, old, new) if old else []
    )


def _around_nearest_line(current: SourceFile, old: bytes, new: bytes) -> list[str]:
    """The definitions around the line nearest to the change that the file still has just once."""
    changed_line = new.count(b"\n", 0, differing_span(new, old)[0])
    lines = new.split(b"\n")
    nearest = sorted(range(len(lines)), key=lambda index: abs(index - changed_line))
    for line in (lines[index].strip() for index in nearest[:_MAX_LINES_TRIED]):
        if len(line) >= _TELLING_LINE and current.data.count(line) == 1:
            start = current.data.find(line)
            return [symbol.qualified_name for symbol in symbols_in(current, (start, start + 1))]
    return []


def _plain(text: str) -> bytes:
    return to_utf8(text).replace(b"\r\n", b"\n")
