"""Whether a command uses a term, as opposed to mentioning it."""

from __future__ import annotations

import os

from anchorwatch.drift.guard.shell import tables
from anchorwatch.drift.guard.shell.line import Line
from anchorwatch.source.files import to_utf8
from anchorwatch.source.syntax import SourceFile
from anchorwatch.source.terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    from tree_sitter import Node

    from anchorwatch.drift.guard.shell.commands import Command
    from anchorwatch.source.lineage import Lineage


def terms_used(command: Command, terms: Iterable[str], written: Container[str]) -> list[str]:
    """`written` are the paths of the files that the same action creates."""
    if "--help" in command.arguments or command.arguments[-1:] == ["--version"]:
        return []
    line = Line(command)
    # Most terms are ruled out by their first word, with no more work.
    seen = f"{command} {' '.join([*line.flags, *line.verbs])} {command.stdin or ''}".lower()
    possible = [term for term in terms if _first_name(term) in seen]
    if not possible:
        return []
    index = Terms(possible)
    used = _in_assignments(command, index)
    if _acts_on_values(line):
        used |= _in_values(line, index, written)
    elif command.program in tables.DOWNLOADERS:
        used |= {term for term in _in(" ".join(line.values), index) if "." in term}
    return [term for term in possible if term in used or _is_spelled_by(line, term)]


def _first_name(term: str) -> str:
    """Empty for a flag, which has other spellings."""
    return "" if term[0] == "-" else term.partition(" ")[0].rpartition("/")[2].lower()


def _is_spelled_by(line: Line, term: str) -> bool:
    """Whether the term reads as this command, or as its verb or flags, in any order."""
    command = line.command
    words = term.split()
    names = [line.synonym(word.lower()) for word in words if not word.startswith("-")]
    if not command.words or not all(line.has_flag(word) for word in words if word.startswith("-")):
        return False
    if words[0].startswith("-"):
        return command.program not in tables.READERS and all(map(line.has_value, names))
    if _is_program(command, names[0]):
        del names[0]
        # Its first name is the verb, so `git rebase` is not `git checkout rebase`.
        if names and line.verbs and not words[1].startswith("-") and names[0] not in line.verbs:
            return False
    elif names[0] not in line.verbs or line.is_undoing():
        return False
    elif names[0] in tables.NOT_VERBS and len(names) < 3:
        return False  # `uv pip install` is not `pip install`, though it may be `pip install x`
    return all(name in line.verbs or line.has_value(name) for name in names)


def _is_program(command: Command, name: str) -> bool:
    if "/" in name:
        return f"/{''.join(command.words[:1]).lower()}".endswith("/" + name.removeprefix("./"))
    # `python2` is `python2.7`, and `python` is either.
    return name in (command.program, command.spelling, command.spelling.rpartition(".")[0])


def _acts_on_values(line: Line) -> bool:
    program = line.command.program
    if line.command.is_wrapper:
        return " ".join([program, *line.verbs[:1]]) in tables.INSTALLING_WRAPPERS
    fetches = any(f"{program} {verb}" in tables.FETCHING for verb in line.verbs)
    return fetches or not (program in tables.HARMLESS or line.is_undoing())


def _in_assignments(command: Command, terms: Terms) -> set[str]:
    """A variable that is set counts by its name, or by name and value. A value alone is text."""
    names = {assignment.partition("=")[0].lower() for assignment in command.assignments}
    found = _in(" ".join(command.assignments), terms)
    return {term for term in found if term.partition("=")[0].lower() in names}


def _in_values(line: Line, terms: Terms, written: Container[str]) -> set[str]:
    command = line.command
    file_name, scripts = command.code()
    found = set()
    for script in scripts:
        source = SourceFile(file_name, to_utf8(script))
        is_run: dict[Lineage | None, bool] = {}
        matches = terms.in_code(source)
        found |= {term for at, _, term in matches if not _is_mere_text(source, at, is_run)}
    installs = command.program in tables.PACKAGE_MANAGERS
    values = [
        value
        for value in line.values
        if value not in scripts
        # A file that is already there may be named after a term, as a test of it often is.
        and not (_is_file(command.cwd, value, written) and (not installs or set(value) & set("/.")))
    ]
    return found | _in(" ".join(values), terms)


def _is_mere_text(source: SourceFile, offset: int, is_run: dict[Lineage | None, bool]) -> bool:
    """Whether it is in a string that a one-off script only prints, searches for or edits out.

    `is_run` keeps the answers for the nodes around it, so that each is looked at once.
    """
    leaf = around = source.lineage_at(offset)
    if leaf is None or not leaf.type.startswith(("string", "regex")):
        return False
    unknown = []
    while around and around not in is_run:
        unknown.append(around)
        around = around.parent
    for one in reversed(unknown):
        is_run[one] = is_run.get(one.parent, False) or _runs_text(one.node)
    return not is_run[leaf]


def _runs_text(node: Node) -> bool:
    callee = node.child_by_field_name("function") or node.child_by_field_name("method")
    name = ((callee and callee.text) or b"").rpartition(b".")[2].decode(errors="replace")
    return name in tables.RUNS_TEXT or node.type == "import_statement"


def _is_file(cwd: str, value: str, written: Container[str]) -> bool:
    name = value.partition("::")[0].removesuffix("/...")
    if "*" in name:
        name = name.partition("*")[0].rpartition("/")[0] or name
    path = os.path.normpath(os.path.join(cwd, name))
    return "\0" not in path and (os.path.lexists(path) or os.path.realpath(path) in written)


def _in(text: str, terms: Terms) -> set[str]:
    return {term for _, _, term in terms.in_text(to_utf8(text))}
