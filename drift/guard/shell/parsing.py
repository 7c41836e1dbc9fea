"""Walking a shell script's syntax tree for the commands that run and the text that is written."""

from __future__ import annotations

import os

from anchorwatch.drift.guard.shell.commands import Command, unescape
from anchorwatch.source.files import to_utf8
from anchorwatch.source.grammars import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

MAX_NESTING = 20  # of scripts in strings; a deeper one passes unread
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_WRITING = (">", ">>", "&>", "&>>", ">|")


class Script:
    def __init__(self, cwd: str) -> None:
        self.commands: list[Command] = []
        self.writes: list[tuple[str, str | None, bool]] = []  # path, text if known, appends
        self._cwd = cwd
        self._variables: dict[str, str] = {}
        self._depth = 0

    def read(self, text: str, stdin: str | None = None) -> str | None:
        root = parse("tree_sitter_bash", to_utf8(text)).root_node
        # What does not parse passes: a guess could be a false block.
        if root.has_error or self._depth >= MAX_NESTING:
            return None
        self._depth += 1
        output = self._visit(root, stdin)
        self._depth -= 1
        return output

    def _visit(self, node: Node, stdin: str | None, redirects: Sequence[Node] = ()) -> str | None:
        """Follow one node, and give what it prints when that is known."""
        kind, children = node.type, node.named_children
        if kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            return self._visit(body, stdin, [*(c for c in children if c != body), *redirects])
        if kind in ("list", "pipeline"):
            return self._chain(node, stdin, redirects)
        if kind == "variable_assignment":
            self._assign(node)
            return ""
        if kind == "for_statement" and (variable := node.child_by_field_name("variable")):
            values = [self._word(value) for value in node.children_by_field_name("value")]
            self._variables[_text(variable)] = " ".join(values)
            children = node.children_by_field_name("body")
        if kind == "command":
            redirects = [*node.children_by_field_name("redirect"), *redirects]
        streams = _Streams(self, stdin, redirects)
        cwd = self._cwd
        if kind == "command":
            output = self._command(node, streams)
        else:
            outputs = [self._visit(child, streams.stdin) for child in children]
            output = "".join(filter(None, outputs)) if any(outputs) else None
        if kind in ("subshell", *_SUBSTITUTIONS):
            self._cwd = cwd
        for target, append in streams.targets:
            self._write(cwd, target, output, append)
        output = "" if streams.targets else output
        for piped, later in streams.later:
            output = self._visit(later, output if piped else None)
        return output

    def _chain(self, node: Node, stdin: str | None, redirects: Sequence[Node]) -> str | None:
        parts = node.named_children
        while parts[0].type == node.type:  # `a && b && c` nests to the left
            parts[:1] = parts[0].named_children
        parts = [part for part in parts if part.type != "comment"]
        output = stdin
        for part in parts:
            # The grammar hangs a redirect on the whole chain; the shell gives it to the last part.
            own = redirects if part is parts[-1] else ()
            output = self._visit(part, output if node.type == "pipeline" else stdin, own)
        return output

    def _command(self, node: Node, streams: _Streams) -> str | None:
        assigned = [self._assign(c) for c in node.named_children if c.type == "variable_assignment"]
        nodes = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = [word for one in (*nodes, *streams.arguments) for word in self._words(one)]
        command = Command(words, self._cwd, streams.stdin)
        command.assignments += assigned
        return self._run(command)

    def _run(self, command: Command) -> str | None:
        self.commands.append(command)
        if (script := command.inner_script()) is not None:
            command.is_wrapper = True
            cwd, output = self._cwd, self.read(script)
            self._cwd = cwd
            return output
        if words := command.inner_words():
            command.is_wrapper = True
            if command.program in ("ssh", "watch") or " " in words[0]:
                writes = len(self.writes)
                self.read(" ".join(words))
                del self.writes[writes:]  # They may be on another machine.
                return None
            if command.program == "xargs":
                return self._run(Command(words + (command.stdin or "").split(), command.cwd))
            return self._run(Command(words, command.cwd, command.stdin))
        operands = [word for word in command.arguments if not word.startswith("-")]
        if command.program in ("cd", "pushd"):
            self._cwd = _absolute(self._cwd, operands[0] if operands else "~")
        elif command.program == "tee":
            for target in operands:
                append = not {"-a", "--append"}.isdisjoint(command.arguments)
                self._write(command.cwd, target, command.stdin, append)
        return command.output()

    def _write(self, cwd: str, target: str, text: str | None, append: bool) -> None:
        if not target.startswith("/dev/"):
            path = _absolute(cwd, target)
            # Where an unknown variable leads is unknown, so nothing is judged by it.
            self.writes.append((path, None if "$" in path else text, append))

    def _assign(self, node: Node) -> str:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        text = self._variables[_text(name)] = self._word(value) if value else ""
        return f"{_text(name)}={text}"

    def _words(self, node: Node) -> list[str]:
        word = self._word(node)
        inner = node.named_children[0] if node.type == "command_name" else node
        is_split = inner.type in ("simple_expansion", "expansion", "command_substitution")
        return word.split() if is_split else [word]

    def _word(self, node: Node) -> str:
        """The value of a word. What cannot be known stands as `$`, which matches no term."""
        kind, text = node.type, _text(node)
        if kind in _SUBSTITUTIONS:
            return (self._visit(node, None) or "$").rstrip("\n")
        if kind in ("simple_expansion", "expansion"):
            name = text.strip("${}")
            known = {"PWD": self._cwd, "HOME": os.path.expanduser("~")}
            return self._variables.get(name, known.get(name, "$"))
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return unescape(text[2:-1])
        if kind == "word":
            return text.replace("\\", "")
        data, position, pieces = node.text or b"", 0, []
        for child in node.named_children:
            if child.type not in ("string_content", "heredoc_content"):
                gap = data[position : child.start_byte - node.start_byte]
                pieces += [_unquoted(gap, kind, position == 0), self._word(child)]
                position = child.end_byte - node.start_byte
        rest = data[position:-1] if kind == "string" else data[position:]
        return "".join([*pieces, _unquoted(rest, kind, position == 0)])


class _Streams:
    """Where a command's redirects lead. The grammar hangs later words and commands on them too."""

    def __init__(self, script: Script, stdin: str | None, redirects: Sequence[Node]) -> None:
        self.stdin = stdin
        self.targets: list[tuple[str, bool]] = []
        self.arguments: list[Node] = []
        self.later: list[tuple[bool, Node]] = []  # whether it is piped into, and the command
        pending = list(redirects)
        for redirect in pending:
            if redirect.type == "herestring_redirect":
                self.stdin = script._word(redirect.named_children[-1]) + "\n"
            elif redirect.type == "heredoc_redirect":
                pending += redirect.children_by_field_name("redirect")
                self._heredoc(script, redirect)
            elif destinations := redirect.children_by_field_name("destination"):
                self.arguments += destinations[1:]
                target = script._word(destinations[0])
                operator = next(child.type for child in redirect.children if not child.is_named)
                stream = _text(redirect.child_by_field_name("descriptor"))
                if operator in _WRITING and stream in ("", "1"):
                    self.targets.append((target, operator.endswith(">>")))

    def _heredoc(self, script: Script, redirect: Node) -> None:
        self.arguments += redirect.children_by_field_name("argument")
        is_literal = False
        for child in redirect.named_children:
            if child.type == "heredoc_start":
                is_literal = not set("'\"\\").isdisjoint(_text(child))
            elif child.type == "heredoc_body":
                self.stdin = _text(child) if is_literal else script._word(child)
            elif child.type == "pipeline" or child == redirect.child_by_field_name("right"):
                self.later.append((child != redirect.child_by_field_name("right"), child))


def read_script(text: str, cwd: str) -> Script:
    script = Script(cwd)
    script.read(text)
    return script


def _unquoted(data: bytes, kind: str, is_first: bool) -> str:
    text = data[kind == "string" and is_first :].decode(errors="replace")
    for character in '"$`' if kind == "string" else "$`":
        text = text.replace("\\" + character, character)
    return text


def _absolute(cwd: str, path: str) -> str:
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(path)))


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
