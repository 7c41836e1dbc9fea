"""Reading and writing files, with one answer to encodings, sizes and half-written files."""

import json
import os
import stat

from anchorwatch.source.errors import BadInput

MAX_FILE_BYTES = 8 * 1024 * 1024
_SNIFFED_BYTES = 8000  # as much as git reads to call a file binary


class TooLarge(BadInput):
    def __init__(self, limit: int = MAX_FILE_BYTES) -> None:
        super().__init__(f"The file is over the limit of {limit / 2**20:g} MB.")


def to_text(data: bytes) -> str:
    """Decode a file. A byte order mark is honoured, and stray bytes are replaced."""
    return data.decode(json.detect_encoding(data), "replace")


def to_utf8(text: str) -> bytes:
    """Encode a buffer or a tool's argument, which may hold a mark or half a surrogate pair."""
    return text.removeprefix("\ufeff").encode("utf-8", "replace")


def as_source(data: bytes) -> bytes | None:
    """A file's bytes as the parsers take them, or None for a binary file."""
    if json.detect_encoding(data) != "utf-8":
        data = to_utf8(to_text(data))
    return None if data.find(b"\0", 0, _SNIFFED_BYTES) >= 0 else data


def is_possible_path(path: str) -> bool:
    """Whether a file could have this name. Asking the system about any other is an error."""
    try:
        data = os.fsencode(path)
    except UnicodeEncodeError:
        return False
    return b"\0" not in data and len(data) < 4096 and max(map(len, data.split(b"/"))) < 256


def read_source(path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """The file as UTF-8; None when it is missing, binary or not a regular file."""
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for a writer.
        flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        descriptor = os.open(path, flags)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size <= limit:
            return as_source(os.read(descriptor, status.st_size))
        if as_source(os.read(descriptor, _SNIFFED_BYTES)) is None:
            return None
        raise TooLarge(limit)
    finally:
        os.close(descriptor)


def file_stamp(path: str) -> tuple[int, ...]:
    """It differs once the file has changed, and is empty while there is none."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_ino, status.st_ctime_ns, status.st_size


def write_source(path: str, data: bytes) -> None:
    """Write back what `read_source` gave, in the encoding that the file has now."""
    with open(path, "rb") as file:
        encoding = json.detect_encoding(file.read(4))
    if encoding != "utf-8":
        data = data.decode().encode(encoding)
    write_atomically(path, data)


def write_atomically(path: str, data: bytes, mode: int = 0o666, durable: bool = True) -> None:
    """Replace the file whole or not at all. An existing file keeps its mode and its symlinks."""
    path = os.path.realpath(path)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if os.path.exists(path):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
