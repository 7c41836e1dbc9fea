"""Removing credentials from text before it is kept. Redacting twice changes nothing more."""

import re
from typing import Any

MARK = "[redacted]"

_TOKENS = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z ]{0,50}-----|\Z)",
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|pypi-AgE|aw_)[\w-]{20,}",
    r"\b(?:npm|hf|whsec|dop_v1|shpat|[srp]k_live|[sr]k_test)_[A-Za-z0-9]{16,}",
    r"\bsk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}",
    r"\bAIza[\w-]{30,}",
    r"\bSG\.[\w-]{16,}\.[\w-]{16,}",
    r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    r"(?<=hooks\.slack\.com/services/)[\w/]{20,}",
)
_SECRET_NAME = r"(?:password|passwd|secret|token|(?:api|access|private|secret|account)[_-]?key)"
# A secret has a digit or a sign in it, unlike a word, and is not a call, a variable or a path.
_SECRET_VALUE = r"""(?![$<{\[/]|[A-Za-z_.]+[(\[])(?=[^\s"',;]{0,200}[\d!@#%^&*+])[^\s"',;\\]{8,}"""
_LABELLED = (
    rf"""(?i:{_SECRET_NAME}\\?["']?[ \t]{{0,4}}[:=][ \t]{{0,4}}\\?["']?)({_SECRET_VALUE})""",
    r"(?i:\b(?:bearer|authorization: basic) )((?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,})",
    r"://[^\s/:@]{0,100}:((?![$<{\[])[^\s/@]{1,200})(?=@)",
)
_CREDENTIAL = re.compile("|".join(_TOKENS + _LABELLED), re.ASCII)
_SECRET_KEY = re.compile(_SECRET_NAME + "$", re.IGNORECASE)


def redact(text: str) -> str:
    # JSON can carry half a surrogate pair, which SQLite cannot.
    return _CREDENTIAL.sub(_mask, text.encode("utf-8", "replace").decode())


def redact_values(value: Any, key: str = "") -> Any:
    """Redact each string of a JSON value. An object's key counts as its value's label."""
    if isinstance(value, dict):
        return {redact(str(name)): redact_values(item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_values(item, key) for item in value]
    if not isinstance(value, str):
        return value
    label = "secret=" if _SECRET_KEY.search(key) else ""
    return redact(label + value)[len(label) :]


def _mask(match: re.Match[str]) -> str:
    label_end = match.start(match.lastindex or 0)
    return match.string[match.start() : label_end] + MARK
