"""Standard input and output on the event loop itself.

The SDK's own streams take three trips to a worker thread for each call, which cost more than most
tools do. Either stream may be a pipe, a socket or a file, and may block or not.
"""

import asyncio
import os
import selectors
import sys
from select import PIPE_BUF, select

import anyio

from anchorwatch.memory.store.postponing import run_postponed

_CHUNK_BYTES = 256 * 1024


def new_loop() -> asyncio.AbstractEventLoop:
    """Unlike epoll, `select` also takes a file as standard input."""
    return asyncio.SelectorEventLoop(selectors.SelectSelector())


class Requests(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        with open(os.devnull) as nothing:
            self._descriptor = _claim(0, nothing.fileno())
        self._lines = asyncio.StreamReader(limit=sys.maxsize)
        asyncio.get_running_loop().add_reader(self._descriptor, self._take)

    def _take(self) -> None:
        try:
            data = os.read(self._descriptor, _CHUNK_BYTES)
        except ConnectionError:  # A socket was closed with replies unread.
            data = b""
        if data:
            self._lines.feed_data(data)
        else:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            self._lines.feed_eof()

    async def readline(self) -> str:
        if not (line := await self._lines.readline()):
            # At the end of its input, the SDK drops the answers that are still under way.
            await anyio.wait_all_tasks_blocked()
        return line.decode(errors="replace")


class Replies(anyio.AsyncFile[str]):
    """Writing never waits for the client, which may itself be waiting to write."""

    def __init__(self) -> None:
        self._descriptor = _claim(1, 2)
        self._unsent = bytearray()

    async def write(self, text: str) -> int:
        self._unsent += text.encode()
        return len(text)

    async def flush(self) -> None:
        self._send()

    async def aclose(self) -> None:
        self._send(patience=None)

    def _send(self, patience: float | None = 0) -> None:
        loop = asyncio.get_running_loop()
        try:
            while self._unsent and select([], [self._descriptor], [], patience)[1]:
                # A writable stream takes this much without blocking.
                del self._unsent[: os.write(self._descriptor, self._unsent[:PIPE_BUF])]
        except ConnectionError:  # The client has gone, so its requests will end too.
            self._unsent.clear()
        if self._unsent:
            loop.add_writer(self._descriptor, self._send)
        else:
            loop.remove_writer(self._descriptor)
            run_postponed()


def _claim(descriptor: int, stand_in: int) -> int:
    """Take the stream for the protocol, so that no library or child process can disturb it."""
    private = os.dup(descriptor)
    os.dup2(stand_in, descriptor)
    return private
