"""The JSON that every door gives, so that `--json`, MCP and HTTP agree."""

import json
from typing import Any

_SCALARS = frozenset((str, int, float, bool))  # most values are, which spares each a call


def to_json(answer: Any, indent: int | None = None) -> str:
    """Compact JSON. Empty fields are left out, except the answer's own lists."""
    plain = _plain(answer, top=True)
    separators = (",", ":") if indent is None else None
    text = json.dumps(plain, ensure_ascii=False, indent=indent, separators=separators)
    return text.encode("utf-8", "replace").decode()


def _plain(value: Any, top: bool = False) -> Any:
    if isinstance(value, list | tuple):
        return [item if type(item) in _SCALARS else _plain(item) for item in value]
    if not isinstance(value, dict):
        if not hasattr(value, "__dataclass_fields__"):
            return value
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    kept = {}
    for key, item in value.items():
        if item is not None:
            plain = item if type(item) in _SCALARS else _plain(item)
            if plain or plain == 0 or (top and plain == []):
                kept[key] = plain
    return kept
