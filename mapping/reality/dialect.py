"""A check's pattern, as each engine must be given it. Maps may use JavaScript's syntax."""

import math
import re

_TOKEN = re.compile(
    r"\\u[0-9a-fA-F]{4}|\\k<\w+>|\\[pPx]\{[^}]{0,40}\}|\\[1-9]\d*|\\."
    r"|\[\^\](?![^\[]*\])|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]"
    r"|\(\?<?[=!]|\(\?P=\w+\)|\{\d+,?\d*\}|.",
    re.DOTALL,
)
_LOOKS_AROUND = ("(?=", "(?!", "(?<=", "(?<!")
_BACK_REFERENCE = re.compile(r"\\[1-9]|\\k<|\(\?P=")
_BLANKS = (" ", "\t", r"\s", r"\t", r"[ \t]", r"[\t ]")
_ASCII_CLASSES = (r"\b", r"\B", r"\w", r"\W", r"\d", r"\D")
_ANYTHING = r"[\s\S]"


class Dialect:
    def __init__(self, pattern: str) -> None:
        self._tokens = [_ANYTHING if one == "[^]" else one for one in _TOKEN.findall(pattern)]

    @property
    def spans_lines(self) -> bool:
        r"""Whether it asks for a line break. `[^\n]` asks for the opposite."""
        return any(
            one in ("\n", r"\n") or (one[0] == "[" and one[1:2] != "^" and r"\n" in one)
            for one in self._tokens
        )

    def spells_blank_at(self, edge: str) -> bool:
        r"""Whether it is about indentation, as `^\t` is, or about trailing space, as ` +$` is."""
        tokens = [one for one in self._tokens if one not in ("(", ")", "+")]
        tokens = tokens if edge == "^" else tokens[::-1]
        return any(
            tokens[at] == edge and blank in _BLANKS and tokens[at + 2 : at + 3] != ["*"]
            for at, blank in enumerate(tokens[1:])
        )

    @property
    def expansion(self) -> int:
        """How many copies its counted repeats can stand for. Those of groups may be nested."""
        of_groups, others = [1], [1]
        for before, one in zip(["", *self._tokens], self._tokens, strict=False):
            if count := re.match(r"\{(\d{1,12})", one):
                (of_groups if before == ")" else others).append(int(count[1]) or 1)
        return math.prod(of_groups) * max(others)

    def for_re2(self) -> bytes:
        return _re2_source(self._tokens)

    def for_backtracking(self) -> str:
        r"""`\w` and its kin are ASCII in JavaScript and RE2, so `\bapi\b` is found in Japanese."""
        return "".join(
            f"(?a:{one})" if one in _ASCII_CLASSES else one.replace(r"\k<", r"\g<")
            for one in self._tokens
        )

    def loosened(self) -> bytes:
        """For RE2, over a whole file. It finds each line that the pattern does, and maybe more."""
        choices = map(_loosen, [self._tokens, *_required_look_arounds(self._tokens)])
        return _re2_source(max(choices, key=lambda tokens: sum(map(str.isalnum, tokens))))


def _loosen(tokens: list[str]) -> list[str]:
    loose: list[str] = []
    depth = 0  # inside a look-around, which is dropped
    for one in tokens:
        if depth or one in _LOOKS_AROUND:
            depth += _nesting(one)
            loose += [] if depth else ["(?:)"]
        elif _BACK_REFERENCE.match(one):
            loose.append(f"(?:{_ANYTHING}*)")
        elif re.match(r"\{(?:\d+,)?\d{4}", one):
            loose.append("*")  # RE2 counts to 1,000
        else:
            loose.append({"^": r"(?:^[ \t]*)", "$": r"(?:[ \t\r]*$)"}.get(one, one))
    return loose


def _required_look_arounds(tokens: list[str]) -> list[list[str]]:
    """The insides of those that every match needs. In `^(?=.*a)(?=.*b)` they are all there is."""
    if re.search(r"\(\?[a-z^-]", "".join(tokens)):
        return []  # A flag may change what they mean.
    bodies = []
    depth = start = 0
    for at, one in enumerate(tokens):
        start = start if depth else at
        depth += _nesting(one)
        if not depth and one == "|":
            return []
        is_repeated = "".join(tokens[at + 1 : at + 2]).startswith(("?", "*", "{"))
        if not depth and tokens[start] in ("(?=", "(?<=") and not is_repeated:
            bodies.append(tokens[start + 1 : at])
    return bodies


def _nesting(token: str) -> int:
    return (token == "(" or token in _LOOKS_AROUND) - (token == ")")


def _re2_source(tokens: list[str]) -> bytes:
    source = re.sub(
        r"\\u([0-9a-fA-F]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], "".join(tokens)
    )
    return f"(?m){source}".encode(errors="replace")
