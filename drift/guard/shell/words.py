"""The words that a command must have to use a term. They rule terms out; `matching.py` decides."""

from anchorwatch.drift.guard.shell.tables import SYNONYMS, program_name
from anchorwatch.source.files import to_utf8
from anchorwatch.source.terms import words_in

_IMPLIED = b"export"  # `declare` and its like are read as this


def command_words(text: str) -> set[bytes]:
    words = set(words_in(to_utf8(text)))
    return {_IMPLIED, *words, *(program_name(word.decode()).encode() for word in words)}


def needed_words(term: str) -> list[set[bytes]]:
    """A text or a command in which the term is found has a word of each of these sets."""
    needs = []
    for piece in term.split():
        is_short_flag = piece.startswith("-") and not piece.startswith("--")  # `-f` is in `-rf`
        words = words_in(piece.replace("\\", " ").encode(errors="replace"))
        if words and not is_short_flag:
            # Where a program has another spelling for it, that program's name will do.
            others = {
                command.split()[-1].encode()
                for command, synonyms in SYNONYMS.items()
                if piece.lower() in synonyms or piece.lower() in synonyms.values()
            }
            needs.append({max(words, key=len), *others})
    return needs
