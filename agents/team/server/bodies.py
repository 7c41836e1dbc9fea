"""The body of a request to /v1: a JSON object, or a refusal that says where it went wrong."""

import json
from typing import Any

from starlette.requests import Request

from anchorwatch.agents.team.server.access import Refused
from anchorwatch.source.errors import BadInput

MAX_BODY_BYTES = 128 * 1024  # a memory of 16 KB fits with every character escaped


async def read_body(request: Request) -> dict[str, Any]:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_BODY_BYTES:
            raise Refused(413, f"The body is over the limit of {MAX_BODY_BYTES // 1024} KB.")
    try:
        # Written and read again, it has no half of a surrogate pair, which JSON allows.
        body = json.loads(json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The body is not JSON{_field_before(error)}: {error}.") from None
    if not isinstance(body, dict):
        raise BadInput("The body is not a JSON object.", "Send the fields by name.")
    return body


def _field_before(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return ""
    before, colon, _ = error.doc[: error.pos].rpartition('":')
    name = before.rpartition('"')[2]
    return f" at or after the field {name[:60]!r}" if colon else ""
