"""What setup remembers, so that uninstall removes no more than it made and doctor knows what
was asked for."""

import json
from binascii import crc32
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from anchorwatch.memory.home import home_path, make_private_folder
from anchorwatch.source.files import write_atomically


@dataclass
class Ledger:
    created: list[str] = field(default_factory=list)  # files and folders
    guarded_projects: dict[str, list[str]] = field(default_factory=dict)  # roots, by agent
    unguarded: list[str] = field(default_factory=list)  # agents with no guard for the user
    # For a file that only we have changed since: the backup of how we found it, and its checksum.
    originals: dict[str, list[Any]] = field(default_factory=dict)

    def original_of(self, path: str, text: str) -> str:
        """The backup that shows the file before setup; empty if someone has edited it since."""
        backup, checksum = self.originals.get(path, ("", 0))
        return str(backup) if checksum == _checksum(text) and Path(backup).is_file() else ""

    def note_original(self, path: str, backup: str, text: str) -> None:
        self.originals[path] = [backup, _checksum(text)]

    @classmethod
    def load(cls) -> "Ledger":
        try:
            return cls(**json.loads(Path(home_path("setup.json")).read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()  # Our entries are still recognised; only empty files stay behind.

    def save(self) -> None:
        if self != Ledger.load():
            make_private_folder(home_path())
            write_atomically(home_path("setup.json"), json.dumps(asdict(self)).encode(), 0o600)


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))
