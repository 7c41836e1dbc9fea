"""What an import did."""

from collections import Counter
from dataclasses import dataclass, field

from anchorwatch.source.errors import Problem

_LISTED_PROBLEMS = 20


@dataclass
class Tally:
    """Rows by table. `kept` were here already, as new or newer; `forgotten` ones stay out."""

    path: str
    added: Counter[str] = field(default_factory=Counter)
    updated: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    forgotten: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # the first few
    problem_count: int = 0

    def report(self, message: str, line: int = 0) -> None:
        self.problem_count += 1
        if self.problem_count <= _LISTED_PROBLEMS:
            self.problems.append(str(Problem(self.path, line, message)))
