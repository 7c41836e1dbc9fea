"""One simple command, and the command that it runs in turn, if any."""

from __future__ import annotations

from anchorwatch.drift.guard.shell.tables import INTERPRETERS, SHELLS, WRAPPERS

_EXEC_OPTIONS = ("-exec", "-execdir", "-ok", "-x", "--exec")


class Command:
    def __init__(self, words: list[str], cwd: str, stdin: str | None = None) -> None:
        self.words = words
        self.cwd = cwd
        self.stdin = stdin  # when it is known, as from a heredoc
        self.assignments: list[str] = []
        self.is_wrapper = False  # its arguments are another command, which is judged by itself
        self.spelling = words[0].rpartition("/")[2].lower().removesuffix(".exe") if words else ""
        self.program = program_name(self.spelling)
        self.arguments = words[1:]

    def __str__(self) -> str:
        return " ".join(self.assignments + self.words)

    def inner_words(self) -> list[str]:
        """What `sudo`, `xargs`, `python -m` or `find -exec` would run."""
        arguments = self.arguments
        if self.program == "python" and "-m" in arguments[:3]:
            return arguments[arguments.index("-m") + 1 :]
        if self.program in ("find", "fd"):
            start = next((i + 1 for i, word in enumerate(arguments) if word in _EXEC_OPTIONS), 0)
            ends = (i for i, word in enumerate(arguments) if i >= start and word in (";", "+"))
            return arguments[start : next(ends, None)] if start else []
        name = self.program if self.program in WRAPPERS else " ".join(self.words[:2])
        if name not in WRAPPERS or (name == "command" and arguments[:1] in (["-v"], ["-V"])):
            return []
        valued, operands = WRAPPERS[name]
        index = name.count(" ")
        while index < len(arguments):
            word = arguments[index]
            if word.startswith("-"):
                index += word in valued.split()
            elif "=" in word and " " not in word.partition("=")[0]:
                self.assignments.append(word)
            elif operands:
                operands -= 1
            else:
                break
            index += 1
        return arguments[index:]

    def inner_script(self) -> str | None:
        """What `bash -c`, `eval` or a shell that reads its input would run."""
        if self.program == "eval":
            return " ".join(self.arguments)
        if self.program not in SHELLS:
            return None
        operands = [word for word in self.arguments if word[:1] not in "-+" and word != "pipefail"]
        if any(word[:1] == "-" and word[1:2] != "-" and "c" in word for word in self.arguments):
            return "".join(operands[:1])
        return None if operands else self.stdin

    def output(self) -> str | None:
        """What the command prints, where that can be known without running it."""
        arguments = self.arguments
        if self.program == "tee" or (self.program == "cat" and arguments in ([], ["-"])):
            return self.stdin
        if self.program == "echo":
            flags = arguments[0] if arguments[:1] in (["-e"], ["-n"], ["-ne"], ["-en"]) else ""
            text = " ".join(arguments[bool(flags) :])
            return (unescape(text) if "e" in flags else text) + ("" if "n" in flags else "\n")
        if self.program == "printf" and arguments:
            template, *values = arguments[arguments[0] == "--" :] or [""]
            pieces = unescape(template).replace("%b", "%s").split("%s")
            slots = len(pieces) - 1
            text = ""
            for start in range(0, len(values), slots) if slots and values else [0]:
                row = [*values[start : start + slots], *[""] * len(pieces)]
                text += "".join(piece + value for piece, value in zip(pieces, row, strict=False))
            return text
        return None

    def code(self) -> tuple[str, list[str]]:
        """A file name in the language that the program reads, and the code given to it."""
        options, file_name = INTERPRETERS.get(self.program, ("", "input"))
        pairs = zip(self.arguments, self.arguments[1:], strict=False)
        given = [value for option, value in pairs if option in options.split()]
        return file_name, given + ([self.stdin] if self.stdin else [])


def program_name(spelling: str) -> str:
    """`python` for `python3.12`, and `eslint` for `eslint@9`."""
    return spelling.partition("@")[0].rstrip("0123456789.") or spelling


def unescape(text: str) -> str:
    for escape, character in (("\\\\", "\0"), ("\\n", "\n"), ("\\t", "\t"), ("\\'", "'")):
        text = text.replace(escape, character)
    return text.replace("\0", "\\")
