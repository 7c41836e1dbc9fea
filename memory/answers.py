"""The JSON that every door gives, so that `--json`, MCP and HTTP agree."""

import dataclasses
import json
from typing import Any


def to_json(answer: Any, indent: int | None = None) -> str:
    """Compact JSON. Empty fields are left out, except the answer's own lists."""
    plain = _plain(answer, top=True)
    separators = (",", ":") if indent is None else None
    text = json.dumps(plain, ensure_ascii=False, indent=indent, separators=separators)
    return text.encode("utf-8", "replace").decode()


def _plain(value: Any, top: bool = False) -> Any:
    if isinstance(value, (str, int, float)):  # most values are, and the next test is slow
        return value
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        fields = ((key, _plain(item)) for key, item in value.items())
        empty: tuple[Any, ...] = (None, "", {}) if top else (None, "", {}, [])
        return {key: item for key, item in fields if item not in empty}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
