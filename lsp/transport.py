"""Standard input and output, and the places where we part from pygls' defaults."""

import asyncio
import logging
import os
import sys
import threading
from dataclasses import dataclass
from typing import Any

from cattrs import Converter, transform_error
from lsprotocol import types
from lsprotocol.validators import INTEGER_MAX_VALUE
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

_CHUNK_BYTES = 1 << 16
_TEXT_NOTIFICATIONS = (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE)


@dataclass
class Json:
    """An answer that is sent as it is. Converting thousands of typed objects delays typing."""

    value: Any


class Protocol(LanguageServerProtocol):
    """pygls keeps no copy of the documents: splitting one into lines takes longer than a check."""

    def __init__(self, server: LanguageServer, converter: Converter) -> None:
        super().__init__(server, converter)
        converter.register_unstructure_hook(Json, lambda answer: answer.value)

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: Any) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    def structure_message(self, data: dict[str, Any]) -> Any:
        """A malformed request is answered, so that its sender does not wait for ever."""
        try:
            if "jsonrpc" in data and data.get("method") in _TEXT_NOTIFICATIONS:
                return self._structure_text(data)
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                mistakes = "; ".join(transform_error(error.__cause__ or error))
                refusal = JsonRpcInvalidParams(f"{data['method']}: {mistakes}")
                self._send_response(data["id"], error=refusal.to_response_error())
            raise

    def _structure_text(self, data: dict[str, Any]) -> Any:
        """Clients send nulls that lsprotocol refuses, and one lost edit leaves a buffer wrong."""
        document, changes = data["params"]["textDocument"], data["params"].get("contentChanges")
        for change in changes or ():
            if change.get("range") is None:
                change.pop("range", None)
        version, document["version"] = document.get("version"), 0
        message = super().structure_message(data)
        if type(version) is not int or abs(version) > INTEGER_MAX_VALUE:
            version = None
        object.__setattr__(message.params.text_document, "version", version)  # past its validator
        return message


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

    for stream in (0, 1):
        os.set_blocking(stream, True)  # A launcher may hand on streams that it uses otherwise.
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    threading.Thread(target=pump, daemon=True).start()
    await run_async(threading.Event(), reader, server.protocol, logging.getLogger(__name__))
