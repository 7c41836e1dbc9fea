"""What a capture did."""

from dataclasses import dataclass, field


@dataclass
class Tally:
    transcripts: int = 0
    bytes_read: int = 0
    edits: int = 0  # This and the next two count only what was new to the store.
    intents: int = 0
    proposals: int = 0
    skipped: int = 0  # records that are unknown, broken or half written
    outside: int = 0  # edits of files that belong to no project
    opted_out: int = 0  # edits in projects that have turned capture off
    problems: list[str] = field(default_factory=list)  # files that could not be read

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
