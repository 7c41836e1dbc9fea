"""The private folder that holds the store, the caches and the logs."""

import json
import os
import time

from anchorwatch.source.files import write_atomically


def home_path(*parts: str) -> str:
    home = os.environ.get("ANCHORWATCH_HOME") or "~/.anchorwatch"
    return os.path.join(os.path.abspath(os.path.expanduser(home)), *parts)


def make_private_folder(folder: str) -> None:
    """Create the folder, and each missing one above it, for its owner alone."""
    if not os.path.isdir(folder):
        make_private_folder(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)


def drop_old_files(folder: str, kept_seconds: float) -> None:
    try:
        for file in list(os.scandir(folder)):
            if file.stat().st_mtime < time.time() - kept_seconds:
                os.unlink(file.path)
    except OSError:
        return  # There are none yet, or another process is dropping them.


def read_cache(name: str) -> object:
    """A value that `write_cache` kept, or None. A cache may vanish at any time."""
    try:
        return json.loads(read_cached_bytes(name))
    except ValueError:
        return None


def write_cache(name: str, value: object) -> None:
    write_cached_bytes(name, json.dumps(value).encode())


def read_cached_bytes(name: str) -> bytes:
    try:
        with open(home_path("cache", name), "rb") as file:
            return file.read()
    except OSError:
        return b""


def write_cached_bytes(name: str, data: bytes) -> None:
    path = home_path("cache", name)
    try:
        make_private_folder(os.path.dirname(path))
        write_atomically(path, data, mode=0o600, durable=False)
    except OSError:
        return  # A full or read-only home costs speed, not answers.
