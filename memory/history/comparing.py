"""What happened to each definition between two versions of a file."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from re import escape, findall, finditer

from anchorwatch.source.files import to_utf8
from anchorwatch.source.symbols import Symbol, symbols_in
from anchorwatch.source.syntax import SourceFile, differing_span

# Pairing is quadratic, so in a rewrite that replaces more than this only kept names are paired.
MAX_RENAME_PAIRS = 2500
_FEW_MENTIONS = 20  # up to this, searching the text beats listing a large file's symbols
_SAME_CODE = 0.75  # the share of words that a renamed definition must keep


@dataclass(slots=True)
class SymbolChanges:
    changed: list[str] = field(default_factory=list)  # added and removed ones too; not moved ones
    added: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  # from the new name to the old one

    def former_name(self, name: str) -> str:
        """What a definition was called before. A method follows its class."""
        parts = name.split(".")
        for length in range(len(parts), 0, -1):
            if former := self.renamed.get(".".join(parts[:length])):
                return ".".join([former, *parts[length:]])
        return name


def compare(newer: SourceFile, older_data: bytes) -> tuple[SymbolChanges, SourceFile]:
    """The changes, and the older file. Only the part that differs is parsed again."""
    if not newer.language.definitions or newer.data == older_data:
        same = newer.data == older_data
        return SymbolChanges(), newer if same else SourceFile(newer.path, older_data)
    start, new_end, old_end = differing_span(newer.data, older_data)
    # One byte more on each side reaches a definition that lost or gained its first or last line.
    after = definition_texts(newer, (max(start - 2, 0), new_end + 1))
    older = newer.edited(start, new_end, older_data[start:old_end])
    before = definition_texts(older, (max(start - 2, 0), old_end + 1))
    if after.keys() != before.keys() and (start or new_end < len(newer.data)):
        # A definition may have only moved across the span's edge, or gained another owner.
        after, before = definition_texts(newer), definition_texts(older)
    new = {name: text for name, text in after.items() if name not in before}
    gone = {name: text for name, text in before.items() if name not in after}
    renamed = _pair_up(new, gone)
    changed = [name for name, text in after.items() if text != before.get(renamed.get(name, name))]
    changed += [name for name in gone if name not in renamed.values()]
    return SymbolChanges(changed, [name for name in new if name not in renamed], renamed), older


def definition_texts(source: SourceFile, span: tuple[int, int] | None = None) -> dict[str, bytes]:
    """Each name's code, wherever and however deep it stands. Overloads share their name."""
    texts: dict[str, bytes] = {}
    for symbol in symbols_in(source, span):
        name = symbol.qualified_name
        texts[name] = texts.get(name, b"") + _unindented(source, symbol)
    return texts


def symbols_named(source: SourceFile, name: str) -> list[Symbol]:
    """The definitions with this name, whatever their owners."""
    found = finditer(escape(to_utf8(name)) + rb"(?!\w)", source.data)
    spans = [match.span() for match in islice(found, _FEW_MENTIONS + 1)]
    around = (symbol for span in spans for symbol in symbols_in(source, span))
    symbols = symbols_in(source) if len(spans) > _FEW_MENTIONS else dict.fromkeys(around)
    return [symbol for symbol in symbols if own_name(symbol.qualified_name) == name]


def words_of(text: bytes) -> Counter[bytes]:
    return Counter(findall(rb"[\w\x80-\xff]+", text))


def likeness(first: Counter[bytes], second: Counter[bytes]) -> float:
    """The share of words that two pieces of code have in common, from 0 to 1."""
    return 2 * (first & second).total() / ((first.total() + second.total()) or 1)


def own_name(qualified_name: str) -> str:
    return qualified_name.rpartition(".")[2]


def _pair_up(new: dict[str, bytes], gone: dict[str, bytes]) -> dict[str, str]:
    """Which new definitions are old ones under another name or owner."""
    if not new or not gone:
        return {}
    words = {name: words_of(text) for name, text in (new | gone).items()}
    for name, counts in words.items():
        del counts[own_name(name).encode()]
    if len(new) * len(gone) <= MAX_RENAME_PAIRS:
        pairs = [(name, former) for name in new for former in gone]
    else:
        namesakes = {own_name(former): former for former in gone}
        pairs = [(name, namesakes[own_name(name)]) for name in new if own_name(name) in namesakes]
    scored = (
        (
            likeness(words[name], words[former]) + (own_name(name) == own_name(former)) / 4,
            name,
            former,
        )
        for name, former in pairs
    )
    renamed: dict[str, str] = {}
    taken = set()
    for score, name, former in sorted(scored, reverse=True):
        if score >= _SAME_CODE and name not in renamed and former not in taken:
            renamed[name] = former
            taken.add(former)
    return renamed


def _unindented(source: SourceFile, symbol: Symbol) -> bytes:
    line_start = source.line_starts[symbol.first_line - 1]
    before = source.data[line_start : min(symbol.start, line_start + 200)]
    indent = before[: len(before) - len(before.lstrip())]
    text = source.data[symbol.start : symbol.end]
    return text.replace(b"\r\n", b"\n").replace(b"\n" + indent, b"\n")
