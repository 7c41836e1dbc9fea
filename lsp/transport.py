"""Standard input and output, and the places where we part from pygls' defaults."""

import asyncio
import logging
import os
import sys
import threading
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

_CHUNK_BYTES = 1 << 16


class Protocol(LanguageServerProtocol):
    """pygls keeps no copy of the documents: splitting one into lines takes longer than a check."""

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: Any) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    def structure_message(self, data: dict[str, Any]) -> Any:
        """A malformed request is answered, so that its sender does not wait for ever."""
        try:
            return super().structure_message(data)  # type: ignore[no-untyped-call,unused-ignore]
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                from cattrs import transform_error

                mistakes = "; ".join(transform_error(error.__cause__ or error))
                refusal = JsonRpcInvalidParams(f"{data['method']}: {mistakes}")
                self._send_response(data["id"], error=refusal.to_response_error())
            raise


async def read_messages(server: LanguageServer) -> None:
    """Until the input ends.

    Messages that arrive together are all handled before any other work, so a check that a later
    keystroke has overtaken never starts.
    """
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()

    def pump() -> None:
        try:
            while chunk := os.read(0, _CHUNK_BYTES):
                loop.call_soon_threadsafe(reader.feed_data, chunk)
        finally:
            loop.call_soon_threadsafe(reader.feed_eof)

    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    threading.Thread(target=pump, daemon=True).start()
    await run_async(threading.Event(), reader, server.protocol, logging.getLogger(__name__))
