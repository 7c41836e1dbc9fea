"""The edit that fixes a finding. An edit that would break the file's syntax is never offered."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from anchorwatch.drift.findings import Finding
from anchorwatch.source.phrases import clipped
from anchorwatch.source.syntax import SourceFile

_IMPORT_LISTS = ("import_statement", "import_from_statement", "named_imports", "use_list")
_SEPARATORS = (",", ";")
_TITLE_LENGTH = 50
MAX_TRIED = 200  # of the fixes of one file, when together they break it; each takes a parse


class Fix(NamedTuple):
    title: str  # `replace with httpx`
    start: int
    end: int
    text: bytes
    removes_code: bool = False


def fix_for(finding: Finding) -> Fix | None:
    """The finding must come from `check_source`, so that it has its file."""
    source = finding.source
    assert source is not None
    if fix := _substitution(finding):
        return fix if _keeps_syntax(source, fix) else None
    return next((fix for fix in _removals(source, finding) if _keeps_syntax(source, fix)), None)


def substitutions(findings: Sequence[Finding]) -> list[Fix]:
    """The rewrites and replacements of one file's findings that can be applied together.

    Removing code is left to a person who is looking at it.
    """
    fixes: list[Fix] = []
    for finding in sorted(findings, key=lambda finding: finding.start):
        if (fix := _substitution(finding)) and (not fixes or fix.start >= fixes[-1].end):
            fixes.append(fix)
    source = findings[0].source if fixes else None
    if source is None:
        return []
    fixed = SourceFile(source.path, apply_fixes(source.data, fixes))
    if _error_count(fixed) <= _error_count(source):
        return fixes
    return [fix for fix in fixes[:MAX_TRIED] if _keeps_syntax(source, fix)]


def apply_fixes(data: bytes, fixes: Sequence[Fix]) -> bytes:
    pieces, position = [], 0
    for fix in fixes:
        pieces += [data[position : fix.start], fix.text]
        position = fix.end
    return b"".join([*pieces, data[position:]])


def _substitution(finding: Finding) -> Fix | None:
    text = finding.rewrite or finding.anchor.replacement
    if not text:
        return None
    encoded = text.encode(errors="surrogateescape")
    return Fix(f"replace with {_shortened(encoded)}", finding.start, finding.end, encoded)


def _removals(source: SourceFile, finding: Finding) -> Iterator[Fix]:
    if source.tree is None:
        if source.language.name != "notebook":
            yield from _plain_removal(source, finding)
        return
    part = source.lineage_at(finding.start)
    if part is None or (found := part.statement) is None:
        return
    while part is not found and part.parent:
        # The other names of an import are still needed.
        if part.parent.type in _IMPORT_LISTS and part.end >= finding.end and _separator(part.node):
            yield _remove(source, part.node, "import")
        part = part.parent
    statement = found.node
    if found.parent and found.parent.node.child_by_field_name("definition") == statement:
        statement = found.parent.node  # with its decorators
    if source.language.empty_body and _is_alone(statement):
        title = f"remove the statement {_shortened(statement.text)}"
        filler = source.language.empty_body.encode()
        yield Fix(title, statement.start_byte, statement.end_byte, filler, True)
    else:
        yield _remove(source, statement, "statement")


def _remove(source: SourceFile, node: Node, noun: str) -> Fix:
    start, end = node.start_byte, node.end_byte
    if separator := _separator(node):
        start, end = min(start, separator.start_byte), max(end, separator.end_byte)
    line_start = source.line_span(source.line_of(start))[0]
    line_end = source.line_span(source.line_of(end - 1))[1]
    rest = source.data[end:line_end]
    if not source.data[line_start:start].strip() and not rest.strip():
        start, end = line_start, line_end
    else:
        end += len(rest) - len(rest.lstrip(b" "))
    return Fix(f"remove the {noun} {_shortened(node.text)}", start, end, b"", True)


def _plain_removal(source: SourceFile, finding: Finding) -> Iterator[Fix]:
    """With no grammar: an SQL statement, or a line with its continuation lines."""
    data = source.data
    first, last = finding.line, finding.end_line
    if source.language.name == "sql":
        ends = _statement_ends(source)
        before = max((end for end in ends if end < finding.start), default=-1)
        after = next((end for end in ends if end >= finding.end - 1), len(data) - 1)
        start = next(i for i in range(before + 1, len(data)) if _is_solid(source, i))
        yield Fix(
            f"remove the statement {_shortened(data[start:after])}", start, after + 1, b"", True
        )
        return
    while first > 1 and source.line_text(first - 1).endswith("\\"):
        first -= 1
    while last < len(source.line_starts) and source.line_text(last).endswith("\\"):
        last += 1
    start, end = source.line_span(first)[0], source.line_span(last)[1]
    removed = data[start:end]
    if all(
        removed.count(opening) == removed.count(closing)
        for opening, closing in (b"()", b"[]", b"{}")
    ):
        yield Fix(f"remove the line {_shortened(removed)}", start, end, b"", True)


def _statement_ends(source: SourceFile) -> list[int]:
    """SQL's semicolons, but for those in comments and strings."""
    tokens = b"|".join((*source.language.comments, rb"'[^']*'", b";"))
    return [found.start() for found in re.finditer(tokens, source.data, re.S) if found[0] == b";"]


def _is_solid(source: SourceFile, offset: int) -> bool:
    return not source.data[offset : offset + 1].isspace() and source.is_code(offset)


def _separator(node: Node) -> Node | None:
    for neighbour in (node.next_sibling, node.prev_sibling):
        if neighbour and neighbour.type in _SEPARATORS:
            return neighbour
    return None


def _is_alone(statement: Node) -> bool:
    """Whether removing it leaves its block empty. A whole file may be empty."""
    if statement.parent is None or statement.parent.parent is None:
        return False
    for direction in ("prev_sibling", "next_sibling"):
        neighbour = getattr(statement, direction)
        while neighbour and neighbour.type in ("comment", *_SEPARATORS):
            neighbour = getattr(neighbour, direction)
        if neighbour and neighbour.is_named and not neighbour.type.endswith("_clause"):
            return False
    return True


def _keeps_syntax(source: SourceFile, fix: Fix) -> bool:
    before = _error_count(source)
    return _error_count(source.edited(fix.start, fix.end, fix.text)) <= before


def _error_count(source: SourceFile) -> int:
    pending = [source.tree.root_node] if source.tree else []
    errors = 0
    while pending:
        node = pending.pop()
        errors += node.is_error or node.is_missing
        pending += [child for child in node.children if child.has_error] if node.has_error else []
    return errors


def _shortened(code: bytes | None) -> str:
    text = (code or b"")[:1000].decode(errors="replace")
    return f"`{clipped(text, _TITLE_LENGTH)}`"
