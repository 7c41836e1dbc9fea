"""Finding terms in text: in any case, on identifier boundaries, with any whitespace for a space.

Text is split into words once and looked up in a set, so the cost does not grow with the number
of terms, and nothing has to be compiled first.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from anchorwatch.source.syntax import SourceFile

_WORD_BYTES = b"0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
WORDS_ONLY = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256)).lower()
_FEW_WORDS = 4  # searching for each of so few is quicker than splitting the text
_WHITESPACE = b" \t\r\n\f\v"
# Thai, Lao, Tibetan and Myanmar; Khmer; then kana, Han and Hangul, in all their blocks.
_UNSPACED_SCRIPTS = ((0xE00, 0x11FF), (0x1780, 0x17FF), (0x2E80, 0xD7FF), (0xF900, 0x3FFFF))


class Terms:
    def __init__(self, terms: Iterable[str]) -> None:
        self._by_word: dict[bytes, list[str]] = {}
        self._wordless: list[str] = []
        self._beyond_ascii = False
        for term in dict.fromkeys(terms):
            self._beyond_ascii |= not term.isascii()
            if words := term.encode(errors="replace").translate(WORDS_ONLY).split():
                self._by_word.setdefault(max(words, key=len), []).append(term)
            elif term.strip():
                self._wordless.append(term)
        self._words = frozenset(self._by_word)

    def in_text(self, data: bytes) -> list[tuple[int, int, str]]:
        """Each match as (start, end, term), in order, comments included."""
        words = self._words_in(data) if self._words else ()
        candidates = [term for word in words for term in self._by_word[word]] + self._wordless
        if not candidates:
            return []
        lowered = _lower(data) if self._beyond_ascii else data.lower()
        return sorted((*span, term) for term in candidates for span in _spans(lowered, term))

    def in_code(self, source: SourceFile) -> list[tuple[int, int, str]]:
        """The matches outside comments and docstrings. The file is parsed only if there are any."""
        return [match for match in self.in_text(source.data) if source.is_code(match[0])]

    def _words_in(self, data: bytes) -> frozenset[bytes]:
        if len(self._words) <= _FEW_WORDS:
            lowered = data.lower()
            if not any(word in lowered for word in self._words):
                return frozenset()
        return self._words.intersection(words_in(data))


def words_in(data: bytes) -> list[bytes]:
    """In lower case. A text in which a term is found has each of the term's words."""
    words = data.translate(WORDS_ONLY).split()
    if b"\\" in data:
        # In a string, a word may follow `\n` or `\t` with no space.
        tails = (tail[1:80] for tail in data.split(b"\\") if tail[:1] in (b"n", b"t"))
        words += b" ".join(tails).translate(WORDS_ONLY).split()
    return words


def is_unspaced(character: str) -> bool:
    """Whether its script is written without breaks between words."""
    return character >= "\u0e00" and any(a <= ord(character) <= b for a, b in _UNSPACED_SCRIPTS)


def _spans(text: bytes, term: str) -> Iterator[tuple[int, int]]:
    first, *rest = _lower(term.encode(errors="replace")).split()
    term = term.strip()
    bounded_start, bounded_end = _joins(term[0]), _joins(term[-1])
    # `--force` is not the start of `--force-with-lease`.
    is_flag = term.split()[-1].startswith("-")
    start = text.find(first)
    while start >= 0:
        end = _end_of(text, start + len(first), rest)
        if (
            end >= 0
            and not (bounded_start and _continues_before(text, start))
            and not (bounded_end and _joins(text[end : end + 4].decode(errors="replace")[:1]))
            and not (is_flag and text[end : end + 1] == b"-")
        ):
            yield start, end
            start = text.find(first, end)
        else:
            start = text.find(first, start + 1)


def _end_of(text: bytes, position: int, pieces: list[bytes]) -> int:
    for piece in pieces:
        gap = position
        while position < len(text) and (
            text[position] in _WHITESPACE or text.startswith((b"\\\n", b"\\\r"), position)
        ):
            position += 1
        if position == gap or not text.startswith(piece, position):
            return -1
        position += len(piece)
    return position


def _continues_before(text: bytes, start: int) -> bool:
    before = text[max(start - 4, 0) : start].decode(errors="replace")
    return _joins(before[-1:]) and not before.endswith(("\\n", "\\t"))


def _joins(character: str) -> bool:
    """Whether the character is part of a word, in a script that puts breaks between words."""
    if character.isascii():
        return character.isalnum() or character == "_"
    return character.isalnum() and not is_unspaced(character)


def _lower(data: bytes) -> bytes:
    """Lower case, with every offset where it was."""
    if data.isascii():
        return data.lower()
    return re.sub(rb"[\xc2-\xdf][\x80-\xbf]|\xe1[\x80-\xbf]{2}", _lower_character, data.lower())


def _lower_character(match: re.Match[bytes]) -> bytes:
    lowered = match[0].decode(errors="replace").casefold().encode()
    return lowered if len(lowered) == len(match[0]) and not lowered.isascii() else match[0]
