"""A command's arguments, sorted into flags, verbs and values. Messages are left out."""

from __future__ import annotations

from anchorwatch.drift.guard.shell import tables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from anchorwatch.drift.guard.shell.commands import Command

_LONGEST_CLUSTER = 6  # `-xzvf` is four flags, and `-verbose` is one


class Line:
    def __init__(self, command: Command) -> None:
        self.command = command
        self.flags: set[str] = set()
        self.verbs: list[str] = []  # `push` in `git push`; `pip` and `install` in `uv pip install`
        self.values: list[str] = []  # the other operands, and what follows `=` in a flag
        self._synonyms = tables.SYNONYMS.get(command.program, {})
        self._wants_verb = command.program in tables.HAVE_VERBS
        previous, has_flags = "", True
        for word in command.own_arguments:
            flag, _, value = word.partition("=")
            if self._takes_text(previous):
                word = ""
            elif has_flags and word.startswith("-") and " " not in flag:
                has_flags = word != "--"
                self.flags |= {word, flag, *self._letters(flag)}
                self.values += [value] if value and not self._takes_text(flag) else []
            else:
                self._add_operand(word, previous)
            previous = word
        self.flags |= {self.synonym(flag) for flag in self.flags}

    def synonym(self, word: str) -> str:
        return self._synonyms.get(word, word)

    def has_flag(self, flag: str) -> bool:
        """`-rf` is there when `-r` and `-f` are, in any order and spelling."""
        letters = {self.synonym(letter) for letter in self._letters(flag)}
        return self.synonym(flag) in self.flags or (bool(letters) and letters <= self.flags)

    def has_value(self, name: str) -> bool:
        """As a whole word, though it may have a version (`moment@2`) or a source (`HEAD:main`)."""
        name = _plain(name)
        return any(
            value == name
            or value.endswith(f":{name}")
            or (value.startswith(name) and value[len(name)] in "@=<>~![:")
            for value in map(_plain, self.values)
        )

    def is_undoing(self) -> bool:
        """Removing a package, or asking about one, is no use of it."""
        if self.command.program not in tables.PACKAGE_MANAGERS:
            return False
        return (
            not tables.UNDOING_VERBS.isdisjoint(self.verbs)
            or (not tables.UNDOING_FLAGS.isdisjoint(self.flags) and "install" not in self.verbs)
            or any(value.endswith("@none") for value in self.values)
        )

    def _add_operand(self, word: str, previous: str) -> None:
        program, verb = self.command.program, self.synonym(word.lower())
        if program == "git" and previous.startswith("-"):
            is_value = previous in tables.GIT_VALUED_OPTIONS
        else:
            # It may belong to the word before it, as `web` does in `npm -w web install`.
            follows = previous == "workspace" or (previous.startswith("-") and "=" not in previous)
            is_value = follows and verb not in tables.KNOWN_VERBS
        if not self._wants_verb or is_value:
            self.values.append(word)
        if self._wants_verb:
            self.verbs.append(verb)
            self._wants_verb = is_value or verb in tables.VERB_GROUPS
            self._synonyms = self._synonyms | tables.SYNONYMS.get(f"{program} {verb}", {})
        elif word.startswith("+") and "+" in self._synonyms:
            self.flags.add("+")  # as in `git push origin +main`

    def _takes_text(self, flag: str) -> bool:
        if flag[:1] != "-" or flag in tables.TEXT_OPTIONS:
            return flag in tables.TEXT_OPTIONS
        program, short = self.command.program, tables.SHORT_TEXT_OPTIONS
        letters = short.get(" ".join([program, *self.verbs[-1:]])) or short.get(program, "")
        return flag[1:].isalpha() and flag[-1] in letters

    def _letters(self, flag: str) -> list[str]:
        """`-rf` as `-r` and `-f`."""
        is_cluster = flag[1:].isalpha() and len(flag[1:]) <= _LONGEST_CLUSTER
        if not is_cluster or self.command.program in tables.LONG_FLAGS:
            return []
        return [f"-{letter}" for letter in flag[1:]]


def _plain(word: str) -> str:
    return word.lower().removeprefix("./").rstrip("/") or word[:1]
