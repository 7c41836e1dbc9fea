"""Which URLs a token may be sent to."""

import ipaddress
import re
from urllib.parse import urlsplit

from anchorwatch.source.errors import BadInput


def checked_url(text: str, allow_http: bool = False) -> str:
    """The brain's base URL. No error repeats the text, since it may hold a token."""
    hint = "Give one such as https://brain.example.com, with no token, user or query in it."
    try:
        url = urlsplit(text.strip())
        is_plain = re.fullmatch(r"[!-~]+", text.strip()) and not set("@?#") & set(text)
        if not (is_plain and url.scheme in ("http", "https") and url.hostname and url.port != 0):
            raise ValueError
    except ValueError:
        raise BadInput("That is not a brain's URL.", hint) from None
    if url.scheme == "http" and not (allow_http or _is_loopback(url.hostname)):
        raise BadInput(
            f"Plain HTTP would show the token to the network on the way to {url.hostname}.",
            "Use https, or add --allow-http on a network that is encrypted already.",
        )
    path = url.path.rstrip("/").removesuffix("/mcp").removesuffix("/v1")
    return f"{url.scheme}://{url.netloc}{path}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
