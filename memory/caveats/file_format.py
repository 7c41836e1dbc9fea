"""Reading and changing the YAML file of a shared caveat."""

import os
from typing import Any

import yaml

from anchorwatch.memory.caveats.caveat import Caveat, split_place
from anchorwatch.memory.caveats.mentions import concerns, parse_commands
from anchorwatch.source.errors import BadInput, Problem
from anchorwatch.source.files import to_text
from anchorwatch.source.globs import validate_glob
from anchorwatch.source.times import parse_time
from anchorwatch.source.yamlfile import YamlError, YamlMapping, load_yaml

FIELDS = ("text", "affects", "commands", "written", "code", "retired")


def parse_caveat(path: str, data: bytes) -> tuple[Caveat | None, bool, list[Problem]]:
    """The caveat, whether it is retired, and the mistakes, despite which the rest is used."""
    try:
        fields, problems = load_yaml(path, data)
    except YamlError as error:
        return None, False, [error.problem]
    if not isinstance(fields, YamlMapping) or not isinstance(fields.get("text"), str):
        return None, False, [Problem(path, 1, "A caveat needs `text:`, which says what to mind.")]

    def report(name: str, message: str) -> None:
        problems.append(Problem(path, fields.lines[name], message))

    def texts(name: str) -> list[str]:
        items = fields[name] if isinstance(fields.get(name), list) else [fields.get(name)]
        if any(isinstance(item, dict | list) for item in items):
            report(name, f"{name} must be a text or a list of texts.")
        return [item.strip() for item in items if isinstance(item, str) and item.strip()]

    for name in fields:
        if name not in FIELDS:
            report(name, f"Unknown field {name!r}. A caveat has: {', '.join(FIELDS)}.")
    affects = []
    for place in texts("affects"):
        try:
            validate_glob(split_place(place)[0])
            affects.append(place.replace("\\", "/"))
        except BadInput as error:
            report("affects", str(error))
    written_at = None
    try:
        written_at = parse_time(fields["written"], "written") if fields.get("written") else None
    except BadInput as error:
        report("written", str(error))
    text = fields["text"].strip()
    places, commands = concerns(text, affects)
    listed = [words for line in texts("commands") for words in parse_commands(line)]
    recorded = fields["code"] if isinstance(fields.get("code"), dict) else {}
    code = {place: state for place, state in recorded.items() if isinstance(state, str)}
    name = os.path.splitext(os.path.basename(path))[0]
    is_retired = str(fields.get("retired") or "no").lower() not in ("no", "false")
    return (
        Caveat(name, text, written_at, places, listed or commands, code, []),
        is_retired,
        problems,
    )


def dump_fields(fields: dict[str, Any]) -> str:
    given = {name: value for name, value in fields.items() if value}
    return yaml.safe_dump(given, allow_unicode=True, sort_keys=False, width=100) if given else ""


def with_fields(path: str, data: bytes, changes: dict[str, Any]) -> bytes:
    """The file with these fields replaced, or removed if empty. Other lines stay as they are."""
    text = to_text(data)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    fields, _ = load_yaml(path, data)
    starts = sorted(fields.lines.values())
    for name in sorted(changes.keys() & fields.keys(), key=fields.lines.get, reverse=True):
        start = fields.lines[name]
        end = next((line for line in starts if line > start), len(lines) + 1)
        comments = [line for line in lines[start : end - 1] if line.lstrip().startswith("#")]
        lines[start - 1 : end - 1] = comments
    edited = "\n".join(lines) + "\n" + dump_fields(changes)
    wanted = {name: value for name, value in (fields | changes).items() if value}
    if _given_fields(path, edited) != wanted:
        # Lines cannot be added to a mapping that is in braces or indented.
        edited = dump_fields({name: _builtin(value) for name, value in wanted.items()})
    return edited.replace("\n", "\r\n" if "\r\n" in text else "\n").encode()


def _given_fields(path: str, text: str) -> dict[str, Any]:
    try:
        fields, problems = load_yaml(path, text.encode())
    except YamlError:
        return {}
    is_sound = isinstance(fields, dict) and not problems
    return {name: value for name, value in fields.items() if value} if is_sound else {}


def _builtin(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _builtin(item) for key, item in value.items()}
    return [_builtin(item) for item in value] if isinstance(value, list) else value
