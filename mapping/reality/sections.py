"""The sections of a Markdown file."""

import re
from dataclasses import dataclass

_FENCE = re.compile(rb"[ \t]*(`{3,}(?!.*`)|~{3,})")
_HASHES = re.compile(rb" {0,3}(#{1,6})(?:\s|$)")
_UNDERLINE = re.compile(rb" {0,3}(=+|-{2,})\s*$")
_FRONT_MATTER = re.compile(rb"---\n.*?\n---\n", re.DOTALL)


@dataclass
class Section:
    title: str
    level: int
    heading: int  # offsets
    start: int
    end: int


def sections_of(data: bytes) -> list[Section]:
    """Each runs to the next heading of its level or above. Fenced code holds no headings."""
    sections: list[Section] = []
    unclosed: list[Section] = []
    front_matter = _FRONT_MATTER.match(data)
    offset = front_matter.end() if front_matter else 0
    fence = previous = b""
    for line in data[offset:].splitlines(keepends=True):
        level, title, heading = 0, line, offset
        offset += len(line)
        mark = _FENCE.match(line)
        if fence:
            if mark and mark[1].startswith(fence) and line.strip() == mark[1]:
                fence = b""
        elif mark:
            fence = mark[1]
        elif hashes := _HASHES.match(line):
            level = len(hashes[1])
        elif previous.strip() and _UNDERLINE.match(line):
            level, title, heading = 1 if b"=" in line else 2, previous, heading - len(previous)
        is_paragraph = not (level or fence or mark or line.lstrip().startswith((b"- ", b"* ")))
        previous = line if is_paragraph else b""
        if level:
            while unclosed and unclosed[-1].level >= level:
                unclosed.pop().end = heading
            text = title.decode(errors="replace").strip("# \t\r\n")
            sections.append(Section(text, level, heading, offset, len(data)))
            unclosed.append(sections[-1])
    return sections
