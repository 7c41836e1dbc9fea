"""Whether a command uses a term, as opposed to mentioning it."""

from __future__ import annotations

import os

from anchorwatch.drift.guard.shell import tables
from anchorwatch.source.files import to_utf8
from anchorwatch.source.syntax import SourceFile
from anchorwatch.source.terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from anchorwatch.drift.guard.shell.commands import Command


def terms_used(command: Command, terms: Iterable[str]) -> list[str]:
    if not command.words or not {"--help", "--version"}.isdisjoint(command.arguments):
        return []
    line = _Line(command)
    # Most terms are ruled out by their first word, with no more work.
    seen = f"{command} {' '.join(line.flags)} {command.stdin or ''}".lower()
    possible = [term for term in terms if term.partition(" ")[0].lower() in seen]
    if not possible:
        return []
    in_values = _in_values(command, line, Terms(possible))
    return [term for term in possible if term in in_values or line.is_spelled_by(term)]


class _Line:
    """A command as its flags, and its operands with the program first. Messages are left out."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.flags: set[str] = set()
        self.operands = [command.program]
        self.may_be_value = [False]  # it follows a flag, as `dir` does in `git -C dir push`
        self.flag_values: list[str] = []
        previous = ""
        arguments = command.arguments
        if command.is_wrapper:
            arguments = arguments[: len(arguments) - len(command.inner_words())]
        for word in arguments:
            flag, _, value = word.partition("=")
            if previous in tables.TEXT_OPTIONS:
                word = ""
            elif word.startswith("-") and " " not in flag:
                self.flags |= {word, flag, *_letters(flag)}
                self.flag_values += [value] if flag not in tables.TEXT_OPTIONS else []
            else:
                self.operands.append(word)
                self.may_be_value.append(previous.startswith("-") and "=" not in previous)
            previous = word
        self.synonyms = tables.SYNONYMS.get(command.program, {})
        for verb in self.verbs():
            self.synonyms = self.synonyms | tables.SYNONYMS.get(f"{command.program} {verb}", {})
        self.flags |= {self.synonyms.get(flag, flag) for flag in self.flags}

    def verbs(self) -> list[str]:
        """The operands that could be the program's verb, as `push` is git's."""
        verbs = []
        for operand, may_be_value in zip(self.operands[1:], self.may_be_value[1:], strict=True):
            verbs.append(operand.lower())
            if not may_be_value and operand not in tables.VERB_GROUPS:
                break
        return verbs

    def is_spelled_by(self, term: str) -> bool:
        """Whether the term reads as this command, or as its verb or flags, in any order."""
        words = [self.synonyms.get(word, word) for word in term.split()]
        flags = [word for word in words if word.startswith("-")]
        names = [word.lower() for word in words if not word.startswith("-")]
        if not all(flag in self.flags or self._has_each_letter(flag) for flag in flags):
            return False
        verbs = [self.synonyms.get(verb, verb) for verb in self.verbs()]
        spelling = self.command.spelling
        if names and names[0] in (
            self.command.program,
            spelling,
            spelling.rstrip("0123456789").removesuffix("."),
        ):
            del names[0]
            if self.command.program not in tables.HAVE_VERBS:
                verbs = [operand.lower() for operand in self.operands[1:]]
        elif (names and self.command.program not in tables.HAVE_VERBS) or (
            names and self._is_undoing() and not flags
        ):
            return False
        operands = to_utf8(" ".join(self.operands[2:]))
        return not names or (
            names[0] in verbs and all(Terms([name]).in_text(operands) for name in names[1:])
        )

    def acts_on_values(self) -> bool:
        program = self.command.program
        if self.command.is_wrapper:
            return program in tables.INSTALLING_WRAPPERS
        if self._is_undoing():
            return False
        fetches = any(f"{program} {verb}" in tables.FETCHING for verb in self.verbs())
        return program not in tables.HARMLESS or fetches

    def _is_undoing(self) -> bool:
        """Removing a package, or asking about one, is no use of it."""
        verbs = set(self.verbs())
        return self.command.program in tables.PACKAGE_MANAGERS and (
            bool(verbs & (tables.REMOVALS | tables.QUERIES)) or self.operands[-1].endswith("@none")
        )

    def _has_each_letter(self, flag: str) -> bool:
        letters = {self.synonyms.get(letter, letter) for letter in _letters(flag)}
        return bool(letters) and letters <= self.flags


def _in_values(command: Command, line: _Line, terms: Terms) -> set[str]:
    found = {term for _, _, term in terms.in_text(to_utf8(" ".join(command.assignments)))}
    found = {
        term
        for term in found
        if "=" in term or any(a.startswith(f"{term}=") for a in command.assignments)
    }
    if not line.acts_on_values():
        return found
    file_name, scripts = command.code()
    for script in scripts:
        found |= {term for _, _, term in terms.in_code(SourceFile(file_name, to_utf8(script)))}
    installs = command.program in tables.PACKAGE_MANAGERS
    values = [
        value
        for value in (*line.operands[1:], *line.flag_values)
        # A file that is already there may be named after a term, as a test of it often is.
        if value not in scripts
        and not (_is_file(command.cwd, value) and (not installs or "/" in value or "." in value))
    ]
    return found | {term for _, _, term in terms.in_text(to_utf8(" ".join(values)))}


def _is_file(cwd: str, value: str) -> bool:
    path = value.partition("::")[0].removesuffix("/...")
    return "\0" not in path and os.path.lexists(os.path.join(cwd, path))


def _letters(flag: str) -> list[str]:
    """`-rf` as `-r` and `-f`."""
    return [f"-{letter}" for letter in flag[1:]] if flag[1:].isalpha() else []
