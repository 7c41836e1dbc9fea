"""Reading and replacing a file that belongs to someone else."""

import codecs
import os
import time
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from anchorwatch.memory.home import home_path, make_private_folder
from anchorwatch.source.files import write_atomically

# Everything that can go wrong with one file, after which the others are still worth doing.
UNUSABLE = (ValueError, OSError, RecursionError, TOMLKitError)


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.existed = path.exists()
        if self.existed and not path.is_file():
            raise ValueError("it is not a regular file")
        self._data = path.read_bytes() if self.existed else b""
        try:
            self.text = self._data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ValueError("it is not UTF-8") from None

    def back_up(self) -> str:
        """Copy the file into our private folder: settings often hold tokens."""
        folder = home_path("settings-backups")
        make_private_folder(folder)
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        copy = os.path.join(folder, f"{stamp}-{self.path.parent.name}-{self.path.name}.bak")
        write_atomically(copy, self._data, mode=0o600)
        return copy

    def replace(self, text: str) -> None:
        if self.existed and not os.access(self.path, os.W_OK):
            raise ValueError("it is read-only")
        mark = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(str(self.path), mark + text.encode(errors="surrogateescape"), mode=0o600)
