"""What was made of the YAML under `.anchorwatch/`, cached so that the hook never loads YAML."""

from __future__ import annotations

from binascii import crc32

from anchorwatch.memory.home import read_cache, write_cache
from anchorwatch.source.files import read_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from anchorwatch.source.checkouts import Checkout

_CACHE_FORMAT = 1  # raise it when a parser's result changes


def parse_cached(
    checkout: Checkout, name: str, paths: list[str], parse: Callable[[dict[str, bytes]], Any]
) -> Any:
    """`parse({path: content})`, which must give JSON, run again only when a content changes.

    Files that are missing, or that are links out of the project, are left out.
    """
    contents = {}
    checksum = _CACHE_FORMAT
    for path in paths:
        data = read_source(checkout.absolute(path))
        if data is not None and checkout.relative(path) is not None:
            contents[path] = data
            checksum = crc32(data, crc32(ascii(path).encode(), checksum))
    if not contents:
        return parse(contents)
    key = [checksum, sum(map(len, contents.values()))]
    entry = f"{name}-{crc32(ascii(checkout.root).encode()):08x}"
    cached = read_cache(entry)
    if isinstance(cached, list) and cached[0] == key:
        return cached[1]
    parsed = parse(contents)
    write_cache(entry, [key, parsed])
    return parsed
