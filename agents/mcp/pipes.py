"""Standard input and output on the event loop itself.

The SDK's own streams take three trips to a worker thread for each call, which cost more than most
tools do.
"""

import asyncio
import os
import selectors
import sys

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
        if data := os.read(self._descriptor, _CHUNK_BYTES):
            self._lines.feed_data(data)
        else:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            self._lines.feed_eof()

    async def readline(self) -> str:
        return (await self._lines.readline()).decode(errors="replace")


class Replies(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        super().__init__(os.fdopen(_claim(1, 2), "w", encoding="utf-8"))

    async def write(self, text: str) -> int:
        return self.wrapped.write(text)

    async def flush(self) -> None:
        self.wrapped.flush()
        run_postponed()


def _claim(descriptor: int, stand_in: int) -> int:
    """Take the stream for the protocol, so that no library or child process can disturb it."""
    private = os.dup(descriptor)
    os.dup2(stand_in, descriptor)
    return private
