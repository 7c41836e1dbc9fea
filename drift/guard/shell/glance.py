"""What a plain script shows without being parsed, which is enough to tell that it needs no parse.

A script is plain when it writes no file, relaxes no anchor, and each word that it could use
stands in its text. Whatever might make that untrue sends it to the parser.
"""

from __future__ import annotations

import os
from itertools import pairwise

from anchorwatch.drift.guard.shell.tables import program_name, spelling_of
from anchorwatch.drift.guard.shell.words import command_words, needed_words
from anchorwatch.source.files import is_possible_path

_MAX_LENGTH = 2000
_HARMLESS_REDIRECTS = (">&1", ">&2", ">/dev/null", "> /dev/null")
_EXPANDING_OR_WRITING = frozenset("$`\\<>")
# These write files, change folder, build words or commit.
_NEEDING_PARSE = frozenset(b"tee apply_patch applypatch cd pushd popd printf commit".split())
_COMPOUND = frozenset("if for while until case select function ! [ [[".split())
_BREAKS = str.maketrans(dict.fromkeys(";|&()>", "\n"))
_UNQUOTE = str.maketrans("", "", "'\"")


class Glance:
    def __init__(self, script: str, folders: list[str], programs: list[str]) -> None:
        self.folders = folders  # where its commands run
        self.programs = programs  # the first word of each, leaving out what that runs in turn
        self.words = command_words(script)
        self._is_ascii = script.isascii()
        # Every program and argument at any depth is among these, unless it holds a space.
        self.tokens = set(script.translate(_UNQUOTE).translate(_BREAKS).split())

    def may_use(self, term: str) -> bool:
        if self._is_ascii and not term.isascii():
            return False
        return not any(self.words.isdisjoint(choices) for choices in needed_words(term))


def glance_at(script: str, cwd: str) -> Glance | None:
    """None when the script is not plain."""
    if len(script) > _MAX_LENGTH:
        return None
    quiet = script
    for redirect in _HARMLESS_REDIRECTS:
        quiet = quiet.replace(redirect, " ")
    folder, rest = _after_cd(script, cwd)
    words = command_words(rest)
    if (
        not _EXPANDING_OR_WRITING.isdisjoint(quiet)
        or not script.replace("\n", "").replace("\t", "").isprintable()
        or not _NEEDING_PARSE.isdisjoint(words)
        # Two of `echo -n` can make one word.
        or (b"echo" in words and any(b"n" in word and not word.strip(b"ne") for word in words))
        or "anchorwatch" in rest.lower()
        or "/.anchorwatch" in f"{cwd} {folder}"
        or _has_quote_in_word(script)
        or (programs := _programs(quiet)) is None
    ):
        return None
    return Glance(script, [cwd, folder], programs)


def _after_cd(script: str, cwd: str) -> tuple[str, str]:
    """Agents often begin with `cd FOLDER &&`: that folder, and the rest."""
    first, _, rest = script.partition(" && ")
    name = first.removeprefix("cd ")
    is_plain = name and name[0] != "-" and all(c.isalnum() or c in "/._-" for c in name)
    folder = os.path.join(cwd, name)
    if name != first and is_plain and is_possible_path(folder):
        return os.path.normpath(folder), rest
    return cwd, script


def _has_quote_in_word(script: str) -> bool:
    """As in `"c"p`, where taking out the quotes makes a word that the text does not show."""
    pieces = [piece for piece in script.replace("'", '"').split('"') if piece]
    joints = (left[-1] + right[0] for left, right in pairwise(pieces))
    return any(joint.replace("_", "a").isalnum() for joint in joints)


def _programs(script: str) -> list[str] | None:
    """None unless it is a list of simple commands."""
    bare, quote = "", ""
    for character in script:
        if quote:
            quote = "" if character == quote else quote
        else:
            quote = character if character in "'\"" else ""
            bare += '"' if quote else character
    if quote or any(sign in bare for sign in "(){}#"):
        return None
    programs = []
    for words in filter(None, map(str.split, bare.translate(_BREAKS).split("\n"))):
        while len(words) > 1 and words[0].partition("=")[0].isidentifier() and "=" in words[0]:
            del words[0]
        if words[0] in _COMPOUND or '"' in words[0] or "=" in words[0]:
            return None
        programs.append(program_name(spelling_of(words[0])))
    # `command` is a reader only until it is seen what it runs.
    return None if "command" in programs else programs
