"""Structural anchors. ast-grep parses only the pieces that have every word of a pattern."""

from __future__ import annotations

import re
from functools import cache

from anchorwatch.drift.pieces import main_body, pieces_of
from anchorwatch.source.terms import WORDS_ONLY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import Pattern, SgNode
    from tree_sitter import Node

    from anchorwatch.drift.anchors import Anchor
    from anchorwatch.drift.pieces import Piece
    from anchorwatch.source.syntax import SourceFile

    Shape = tuple[str, str]  # a pattern and its rewrite
    Shapes = frozenset[Shape]
    Match = tuple[Shape, int, int, str | None]

WHOLE_BYTES = 4000  # a file or a statement up to this size is not cut
_MAX_DEPTH = 6
_MAX_KNOWN = 8192
_MAX_KNOWN_MATCHES = 200  # of one text
_METAVARIABLE = r"(\$\$\$|\$)([A-Z_][A-Z0-9_]*)"
_DIALECTS = {"tsx": "typescript"}
_IN_FUNCTION = {"go": "func f() { %s }", "c": "void f() { %s; }", "cpp": "void f() { %s; }"}
_KEEP_DOLLAR = WORDS_ONLY[:36] + b"$" + WORDS_ONLY[37:]
_known: dict[tuple[str, Shapes, int, int], list[Match]] = {}


def pattern_matches(
    source: SourceFile, anchors: list[Anchor]
) -> Iterator[tuple[Anchor, int, int, str | None]]:
    """Each match as (anchor, start, end, the rewritten text)."""
    language = source.language.name
    anchors = [a for a in anchors if a.language in (language, _DIALECTS.get(language))]
    letters = source.data.translate(WORDS_ONLY) if anchors else b""
    by_shape: dict[Shape, list[Anchor]] = {}
    for anchor in anchors:
        has_words = all(word in letters for word in literal_words(anchor.pattern))
        if has_words and anchor.covers(source.path, source.language):
            by_shape.setdefault((anchor.pattern, anchor.rewrite), []).append(anchor)
    for shape, start, end, rewrite in _in_file(source, frozenset(by_shape)) if by_shape else ():
        for anchor in by_shape[shape]:
            yield anchor, start, end, rewrite


def pattern_mistake(anchor: Anchor) -> str:
    """Why the pattern or its rewrite cannot work; empty when they can."""
    from ast_grep_py import SgRoot

    bare = re.sub(r"""\\.|"[^"\n]*"|'[^'\n]{0,80}'""", "", anchor.pattern)
    for opening, closing in ("()", "[]", "{}"):
        if bare.count(opening) != bare.count(closing):
            return f"pattern has an unmatched {opening} or {closing}. Write a whole piece of code."
    try:
        SgRoot("", anchor.language).root().find_all(
            pattern=_as_meant(anchor.pattern, anchor.language)
        )
    except RuntimeError as error:
        cause = str(error).split("Stack backtrace")[0].strip().splitlines()[-1].strip()
        return f"pattern is not one piece of {anchor.language}: {cause}"
    captured = set(re.findall(_METAVARIABLE, anchor.pattern))
    for dollars, name in re.findall(_METAVARIABLE, anchor.rewrite):
        if (dollars, name) not in captured:
            return f"rewrite uses {dollars}{name}, which pattern does not capture."
    return ""


def _in_file(source: SourceFile, shapes: Shapes) -> Iterator[Match]:
    language, data, pieces = source.language, source.data, []
    # A lone metavariable matches the file itself.
    is_cut = len(data) > WHOLE_BYTES and all(re.sub(_METAVARIABLE, "", p) for p, _ in shapes)
    if is_cut and language.definitions and source.tree and not source.tree.root_node.is_error:
        pieces = pieces_of(source.tree.root_node, data)
    if pieces:
        yield from _in_pieces(source, shapes, pieces, data[: pieces[0][0]], b"\n")
        yield from _search(language.name, shapes, data[: pieces[0][0]])
    else:
        yield from _search(language.name, shapes, data)


def _in_pieces(
    source: SourceFile,
    shapes: Shapes,
    pieces: list[Piece],
    head: bytes,
    tail: bytes,
    depth: int = 0,
) -> Iterator[Match]:
    """The matches inside each piece, which is parsed between `head` and `tail`."""
    data, language = source.data, source.language.name
    for start, end, statement in pieces:
        whole, shift = shapes, start - len(head)
        is_cut = end - start > WHOLE_BYTES and depth < _MAX_DEPTH
        if is_cut and (body := main_body(statement)) and (inner := pieces_of(body, data)):
            # What is left without the body's statements shows which patterns reach across them.
            first, last = inner[0][0], inner[-1][1]
            before, after = head + data[start:first], data[last:end] + tail
            around = _search(language, shapes, before + after)
            gap, outline = len(before), data[start:first] + data[last:end]
            across = {shape for shape, low, high, _ in around if len(head) <= low < gap <= high}
            whole = frozenset(across | {s for s in shapes if _may_look_inside(s[0], body, outline)})
            for shape, low, high, rewrite in around:
                if shape not in whole and len(head) <= low and high <= gap + end - last:
                    moved = shift if low < gap else last - gap
                    yield shape, low + moved, high + moved, rewrite
            yield from _in_pieces(source, shapes - whole, inner, before, after, depth + 1)
        if whole:
            for shape, low, high, rewrite in _search(
                language, whole, head + data[start:end] + tail
            ):
                if start <= low + shift and high + shift <= end:
                    yield shape, low + shift, high + shift, rewrite


def _may_look_inside(pattern: str, body: Node, outline: bytes) -> bool:
    """Whether it may match the code around a body by what is in the body."""
    if not re.search(r"[{:#]|\bend\b", pattern):
        return False
    owner = body.parent.type if body.parent else ""
    has_keyword = owner.startswith(("class", "namespace", "impl", "mod"))
    return not (has_keyword and _words(outline).isdisjoint(literal_words(pattern)))


def _search(language: str, shapes: Shapes, data: bytes) -> list[Match]:
    """Remembered by the text's hash, so a keystroke costs only the piece that it changed."""
    key = (language, shapes, len(data), hash(data))
    if (matches := _known.get(key)) is None:
        matches = list(_ask_ast_grep(language, shapes, data))
        if len(_known) >= _MAX_KNOWN:
            _known.clear()
        if len(matches) <= _MAX_KNOWN_MATCHES:
            _known[key] = matches
    return matches


def _ask_ast_grep(language: str, shapes: Shapes, data: bytes) -> Iterator[Match]:
    words = _words(data)
    if not (possible := sorted(shape for shape in shapes if literal_words(shape[0]) <= words)):
        return
    from ast_grep_py import SgRoot

    # ast-grep counts characters. Each stray byte becomes one, so that offsets map back.
    text = data.decode(errors="surrogateescape")
    root = SgRoot(text.encode(errors="replace").decode(), language).root()
    for shape in possible:
        index = offset = 0
        for node in root.find_all(pattern=_as_meant(shape[0], language)):
            span = node.range()
            offset += len(text[index : span.start.index].encode(errors="surrogateescape"))
            index = span.start.index
            end = offset + len(text[index : span.end.index].encode(errors="surrogateescape"))
            yield shape, offset, end, _rewrite(shape[1], node, text) or None


@cache
def _as_meant(pattern: str, language: str) -> str | Pattern:
    """Outside a function, these grammars take a call for a conversion or a declaration."""
    from ast_grep_py import SgRoot

    if template := _IN_FUNCTION.get(language):
        plain = pattern.strip().replace("$", "_")
        call = SgRoot(template % plain, language).root().find(kind="call_expression")
        if call and call.text() == plain:
            context = template % pattern.strip()
            return {"context": context, "selector": "call_expression", "strictness": "smart"}
    return pattern


def _words(data: bytes) -> set[bytes]:
    return set(data.translate(WORDS_ONLY).split())


@cache
def literal_words(pattern: str) -> frozenset[bytes]:
    words = pattern.encode(errors="replace").translate(_KEEP_DOLLAR).split()
    return frozenset(word for word in words if b"$" not in word)


def _rewrite(template: str, match: SgNode, text: str) -> str:
    def captured(variable: re.Match[str]) -> str:
        if variable[1] == "$":
            nodes = [node] if (node := match.get_match(variable[2])) else []
        else:
            nodes = match.get_multiple_matches(variable[2])
        return text[nodes[0].range().start.index : nodes[-1].range().end.index] if nodes else ""

    return re.sub(_METAVARIABLE, captured, template) if template else ""
