"""Structural anchors. ast-grep is loaded only for a file that has every word of a pattern."""

from __future__ import annotations

import re
from functools import cache

from anchorwatch.source.terms import WORDS_ONLY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import SgNode

    from anchorwatch.drift.anchors import Anchor
    from anchorwatch.source.syntax import SourceFile

_METAVARIABLE = r"(\$\$\$|\$)([A-Z_][A-Z0-9_]*)"
_DIALECTS = {"tsx": "typescript"}
_KEEP_DOLLAR = WORDS_ONLY[:36] + b"$" + WORDS_ONLY[37:]


def pattern_matches(
    source: SourceFile, anchors: list[Anchor]
) -> Iterator[tuple[Anchor, int, int, str | None]]:
    """Each match as (anchor, start, end, the rewritten text)."""
    language = source.language.name
    anchors = [a for a in anchors if a.language in (language, _DIALECTS.get(language))]
    words = set(source.data.translate(WORDS_ONLY).split()) if anchors else set()
    anchors = [
        anchor
        for anchor in anchors
        if _literal_words(anchor.pattern) <= words and anchor.covers(source.path, source.language)
    ]
    if not anchors:
        return
    from ast_grep_py import SgRoot

    # ast-grep counts characters. Each stray byte becomes one, so that offsets map back.
    text = source.data.decode(errors="surrogateescape")
    root = SgRoot(text.encode(errors="replace").decode(), language).root()
    for anchor in anchors:
        index = offset = 0
        for node in root.find_all(pattern=anchor.pattern):
            span = node.range()
            offset += len(text[index : span.start.index].encode(errors="surrogateescape"))
            index = span.start.index
            end = offset + len(text[index : span.end.index].encode(errors="surrogateescape"))
            yield anchor, offset, end, _rewrite(anchor.rewrite, node, text) or None


def pattern_mistake(anchor: Anchor) -> str:
    """Why the pattern or its rewrite cannot work; empty when they can."""
    from ast_grep_py import SgRoot

    bare = re.sub(r"""\\.|"[^"\n]*"|'[^'\n]{0,80}'""", "", anchor.pattern)
    for opening, closing in ("()", "[]", "{}"):
        if bare.count(opening) != bare.count(closing):
            return f"pattern has an unmatched {opening} or {closing}. Write a whole piece of code."
    try:
        SgRoot("", anchor.language).root().find_all(pattern=anchor.pattern)
    except RuntimeError as error:
        cause = str(error).split("Stack backtrace")[0].strip().splitlines()[-1].strip()
        return f"pattern is not one piece of {anchor.language}: {cause}"
    captured = set(re.findall(_METAVARIABLE, anchor.pattern))
    for dollars, name in re.findall(_METAVARIABLE, anchor.rewrite):
        if (dollars, name) not in captured:
            return f"rewrite uses {dollars}{name}, which pattern does not capture."
    return ""


@cache
def _literal_words(pattern: str) -> frozenset[bytes]:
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
