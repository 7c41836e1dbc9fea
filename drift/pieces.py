"""Cutting a large file into runs of whole lines that each parse as they do in the file.

A piece of a class, or of any other long body, is parsed between that body's own head and tail.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

    # Where a piece starts and ends, and the statement that makes up most of it.
    Piece = tuple[int, int, Node]

_BODIES = frozenset(
    (
        "block",
        "body_statement",
        "class_body",
        "declaration_list",
        "field_declaration_list",
        "preproc_ifdef",
        "statement_block",
    )
)
_OUTSIDE_CODE = ("text", "text_interpolation")  # PHP's markup, which a piece could not reopen


def pieces_of(body: Node, data: bytes) -> list[Piece]:
    """One for each statement that begins a line. None where the body cannot be cut."""
    starts: list[int] = []
    largest: list[Node] = []
    is_joined, size, end = False, 0, 0
    for node in body.named_children:
        kind, (start, stop) = node.type, node.byte_range
        if kind in _OUTSIDE_CODE:
            return []
        line = data.rfind(b"\n", max(end - 1, 0), start) + 1
        begins_line = (line or not end) and not data[line:start].strip()
        if begins_line and not is_joined and kind not in ("ERROR", "php_tag", "heredoc_body"):
            starts.append(line)
            largest.append(node)
            size = stop - start
        elif starts and stop - start > size:
            largest[-1], size = node, stop - start
        is_joined, end = kind == "decorator" or (is_joined and kind == "comment"), stop
    return list(zip(starts, [*starts[1:], end], largest, strict=False))


def main_body(statement: Node) -> Node | None:
    """The body that makes up more than half of a statement."""
    node: Node | None = statement
    half = (statement.end_byte - statement.start_byte) / 2
    while node is not None and node.type not in _BODIES:
        if node.is_error:
            return None
        middle = int(statement.start_byte + half)
        node = node.first_child_for_byte(middle)
        if node is not None and node.end_byte - node.start_byte <= half:
            return None
    return node
