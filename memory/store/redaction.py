"""Removing credentials from text before it is kept. Redacting twice changes nothing more.

A credential is known by its own form, by its place in a URL or a command, or by its label.
What is redacted is lost, so a value that only names a secret (a variable, a path) stays.
"""

import re
from collections.abc import Iterator
from typing import Any

MARK = "[redacted]"

# Patterns are compiled on first use, and only for a text that could match: most cannot.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_SURE_PREFIXES = """
    gh[pousr]_ github_pat_ gl(?:pat|rt|dt|ptt)- xox[abeprs]- xoxe.xox[bp]- xapp- pypi-AgE AIza
    sk-(?:ant|proj|svcacct|admin|or-v1|live|test)- [srp]k_live_ [sr]k_test_ whsec_ GOCSPX- ya29[.]
    dckr_pat_ do[opr]_v1_ shp(?:at|ss|ca|pa)_ lin_api_ sb_secret_ sq0(?:atp|csp)- glsa_ PMAK-
    ATATT3 sntry[su]_ dp[.](?:pt|st|sa)[.] pscale_(?:tkn|pw)_ tskey- AGE-SECRET-KEY-1 lsv2_
"""
# Ordinary names start like this too, so what follows must not be a row of words.
_SHORT_PREFIXES = r"sk[-_] hf_ npm_ gsk_ xai- pplx- r8_ hv[sb][.] ntn_ sbp_ figd_ aw_"
_PREFIXED = (
    rf"{_START}(?:(?:{'|'.join(_SURE_PREFIXES.split())})[\w-]{{16,}}(?:\.[\w-]{{8,}})*"
    r"|aw_(?=[\w-]{0,42}[A-Z])[\w-]{43,}"
    rf"|(?:{'|'.join(_SHORT_PREFIXES.split())})(?P<unsure>[\w-]{{16,}})"
    r"|(?:AKIA|ASIA)[0-9A-Z]{16,}|(?:SK|key-|dapi)[0-9a-f]{32}\b"
    r"|[0-9a-f]{32}-us\d\d?\b|\d{8,10}:AA[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{8,})"
)
# A text that each form must hold, in lower case, and the form, whose group is the secret.
_PLACED = (
    (
        "private key",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?s:(?!-----).)*+"
        r"-----END [A-Z ]{0,50}-----|(?:(?:\s|\\[nr]|[\w-]{4,12}: \S+)*+[\w+/=]{16,}+)++))",
    ),
    ("aws_secret", r"(?i)aws_secret_access_key\W{1,8}?([\w+/]{40})"),
    ("hooks", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"),
    ("sig", r"(?i)[?&](?:sig|x-amz-signature)=([\w%+/=-]{20,})"),
    ("://", r"""://[^\s/:@]{0,100}:(?!\d+[?#])([^\s/"\\]{1,200})@"""),
    ("://", r"://([A-Za-z0-9]{32,200})@"),
    ("bearer ", r"(?i:\bbearer) (?![a-z]{1,15}[_-][a-z]{1,15}[_-])([\w.~+/=-]{15,}[\w=])"),
    ("authorization", r"(?i)authorization\W{1,6}(?:basic|token|apikey) ([\w.~+/=-]{12,})"),
    ("curl ", r"""curl [^\n|;]{0,200}?(?<!\S)(?:-u|--user) ["']?[^\s:]{1,100}:([^\s"'\\]{4,})"""),
    ("mysql", r"""mysql\w{0,5} [^\n|;]{0,200}?(?<!\S)-p'?([^\s"'\\]{4,})"""),
)

_LABEL_HINTS = ("pass", "pwd", "secret", "token", "key", "パスワード")
_LABEL = (
    r"(?i:(?P<password>pass(?:word|wd|phrase)|(?<=\w_)pass|(?<![a-z])pwd|パスワード)"
    r"|secret(?:_key_base)?|token|(?:api|access|private|secret|account|auth)[ _-]?key"
    r"|(?P<any_key>(?<=\w_)key))"
)
_LABELLED = _LABEL + (
    r"""(?=(?P<joint>(?:\\?["'`]|\*\*)?(?:: str)?[ \t]{0,20}(?:=>|:=|[:=>：は])(?:\*\*(?= ))?"""
    r"[ \t]{0,20}| (?:is:? |was )?)"
    r"""(?:\\?(?P<quote>["'`])(?P<quoted>(?![\s,}\]])(?:(?!(?P=quote))[^\n\\"]){4,500}+)"""
    r"""\\?(?P=quote)|\\?["'`]?(?P<bare>[^\s"'`,;\\<\x80-\U0010ffff]{6,500}+)))"""
)
_STAND_IN = (
    r"\$[({A-Za-z_]|[<{\[]|%[(\w]|(?:~|\.\.?)?/[\w.-]{1,12}(?:/|$)|\w+://|--?[a-z]|\W+$|[xX]+$"
    r"|(?i:your|(?:none|null|undefined|true|false|enabled|disabled|required|optional|string"
    r"|changeme|example|placeholder)$)"
)
_CODE = r"[\w.]+[(\[]|[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w*)+\W*$"
_NAME_OR_NUMBER = r"[\w-]+[_-][A-Za-z]+|\w+(?:Key|Token|Secret)[A-Za-z]*|\d{1,15}"


def redact(text: str) -> str:
    # JSON can carry half a surrogate pair, which SQLite cannot.
    text = text.encode("utf-8", "replace").decode()
    pieces, position = [], 0
    for start, end in sorted(_secrets(text)):
        if start >= position:
            pieces += [text[position:start], MARK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def redact_values(value: Any, key: str = "") -> Any:
    """Redact each string of a JSON value. An object's key counts as its value's label."""
    if isinstance(value, dict):
        labels = {"object": str(value.get("predicate"))}  # a fact may state a password
        return {
            redact(str(name)): redact_values(item, labels.get(name, str(name)))
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact_values(item, key) for item in value]
    if type(value) in (str, int) and _may_have_label(key.lower()):
        label = re.search(_LABEL + "$", key)
        if label and len(str(value)) >= 4 and _is_secret(label, str(value), is_literal=True):
            return MARK
    return redact(value) if isinstance(value, str) else value


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    lowered = text.lower()
    if re.search(r"[\w-]{16}", text, re.ASCII):
        for match in re.finditer(_PREFIXED, text, re.ASCII):
            rest = match["unsure"]
            if not rest or re.search("[A-Za-z0-9]{16}", rest) or _looks_random(rest):
                yield match.span()
    for hint, form in _PLACED:
        if hint in lowered:
            matches = re.finditer(form, text, re.ASCII)
            yield from (one.span(1) for one in matches if not re.match(r"[$<{\[]", one[1]))
    if _may_have_label(lowered):
        yield from _labelled(text)


def _labelled(text: str) -> Iterator[tuple[int, int]]:
    pattern, position = re.compile(_LABELLED, re.ASCII), 0
    while label := pattern.search(text, position):
        position = label.end()
        joint, group = label["joint"], "quoted" if label["quoted"] else "bare"
        value = label[group] if label["quoted"] else label[group].rstrip(".:)}]")
        is_option = re.search(r"--[\w-]*$", text[max(label.start() - 20, 0) : label.start()])
        is_mention = joint == " " and not is_option  # as in "the token 4f9c…"
        is_setting = joint == "=" and label[0].isupper()
        is_literal = is_setting or (group == "quoted" and joint.strip() not in ("", "is", "was"))
        if is_mention and not (len(value) >= 20 and _looks_random(value)):
            continue
        if joint.strip() in ("is", "was") and re.fullmatch(r"\w+-[a-z]+", value):
            continue
        if value and _is_secret(label, value, is_literal, is_setting):
            start = label.start(group)
            # The pattern's limit keeps the search linear; a longer value still goes whole.
            rest = re.compile(r"[\w+/=.-]*").match(text, start + 500) if len(value) > 490 else None
            position = rest.end() if rest else start + len(value)
            yield start, position


def _is_secret(
    label: re.Match[str], value: str, is_literal: bool, is_setting: bool = False
) -> bool:
    """A literal is quoted, or is a setting such as NAME=value, so it cannot be code or prose."""
    if MARK[:-1] in value or re.match(_STAND_IN, value):
        return False
    if not is_literal and re.match(_CODE, value) and not _looks_random(value):
        return False
    if _looks_random(value) or label["any_key"]:
        return _looks_random(value)
    has_sign = bool(re.search(r"[\d!@#%^&*+]", value))
    if label["password"]:
        is_plain_label = len(label["password"]) > len("pass") or label[0].isupper()
        is_word = is_literal and is_plain_label and " " not in value
        return is_word or (has_sign and value.count(" ") < 4)
    if len(value) < 8 or " " in value:
        return False
    if is_setting or re.fullmatch("[a-z]{20,}|[A-Z]{20,}", value):
        return not value.isdigit()
    return has_sign and not re.fullmatch(_NAME_OR_NUMBER, value)


def _looks_random(value: str) -> bool:
    """Generated text changes between digits, small letters and capitals far more than names do."""
    if len(value) < 16 or " " in value:
        return False
    changes = re.findall(r"\d(?=[A-Za-z])|[a-z](?=[A-Z].?[^a-z])", value)
    return len(changes) * 8 > len(value)


def _may_have_label(lowered: str) -> bool:
    return any(hint in lowered for hint in _LABEL_HINTS)
