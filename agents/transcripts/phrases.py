"""What kind of thing a person said, in English or Japanese, told by its wording alone."""

import re
from enum import Enum, auto


class Kind(Enum):
    SMALL_TALK = auto()
    RESUME = auto()  # "continue": it points to unfinished work
    ASSENT = auto()  # "yes", "option A": it points to what the agent proposed
    QUESTION = auto()  # asks for information
    REQUEST = auto()


_SHORT = 100  # characters; anything longer says something of its own
_LONGEST_PHRASE = 30
_PLEASANTRIES = (
    r"(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| again)?|thx|ty|cheers|hi|hello|hey"
    r"|there|good (?:morning|afternoon|evening|night|job|work)|well done|nice(?: work| one| job)?"
    r"|great(?: work| job)?|cool|awesome|perfect|excellent|(?:good)?bye|lol|ha(?:ha)+|hm+|wow"
    r"|how are you(?: today| doing)?|(?:that|it) work(?:s|ed)|that'?s (?:all|it)|please"
    r"|pls|and|then|now|just|claude|codex|gemini|no|nope"
    r"|(?:どうも)?ありがとう?(?:ございま(?:す|した))?|こんにちは|こんばんは|おはよう(?:ございます)?"
    r"|お疲れ(?:様|さま)?(?:です|でした)?|助か(?:りました|った)|すごい|完璧(?:です)?|では|じゃあ|いいえ"
)
_RESUMPTIONS = (
    r"continue|go on|keep going|carry on|resume|(?:try )?again|retry|next|finish(?: it| up)?"
    r"|続けて(?:ください)?|続き(?:を)?|続行|再開(?:して)?|もう一度|次へ?"
)
_ASSENTS = (
    r"y|ye[sp]|yeah?|yup|ok(?:ay)?|k|sure|alright|fine|right|correct|agreed?|i agree|approved?|lgtm"
    r"|confirm(?:ed)?|proceed|go(?: ahead| for it| with)?"
    r"|(?:that |it )?(?:sounds|looks) (?:good|great)"
    r"(?: to me)?|makes sense|let'?s(?: go)?|that'?s (?:fine|right|good)|with"
    r"|use|take|pick|apply|implement|do|(?:do|apply|implement|fix|ship|try|use|make|change|add|run)"
    r" (?:it|that|this|so|them|those|these"
    r"|(?:the|your|that) (?:plan|changes?|fix|suggestions?))"
    r"|(?:option|approach|plan|choice|number) \w|(?:the )?(?:first|second|third|last|former|latter)"
    r"(?: one| option| approach)?|[a-e]|\d\d?|both|all(?: of them)?|👍"
    r"|はい|うん|ええ|了解(?:です|しました)?|いいよ|いいです(?:ね|よ)?|いいね|どうぞ|(?:それ|これ|両方|全部)で?"
    r"|(?:よろしく)?お願い(?:します)?|よろしく|(?:進めて|やって|そうして|実装して)(?:ください)?|大丈夫(?:です)?"
    r"|(?:案|オプション)?[a-e\d](?:案|番目?|つ目)?で?|(?:前者|後者)で?|okです|okで"
)
_PHRASE = re.compile(
    rf"(?P<resume>{_RESUMPTIONS})|(?P<talk>{_PLEASANTRIES})|(?P<assent>{_ASSENTS})"
)
_OPENS_WITH_ASSENT = (
    r"(?:ye[sp]|yeah|yup|sure|go ahead|go with|let'?s (?:go with|do)|sounds good|option \w"
    r"|the (?:first|second|third) (?:one|option))\b|はい|うん|それで|[a-e]案|案[a-e\d]"
)
_ASKS = (
    r"(?:what|why|how|where|when|who|which|is|are|was|were|does|do|did|has|have|should)\b"
    r"(?! about| don'?t| not)|.*(?:なぜ|どうして|なんで|とは|何|ですか)"
)


def kind_of(text: str) -> Kind:
    start = text[: _SHORT * 2].strip().casefold().replace("’", "'")
    if len(text) <= _SHORT and (kind := _formula(start)):
        return kind
    if re.match(_OPENS_WITH_ASSENT, start):
        return Kind.ASSENT
    return Kind.QUESTION if ends_in_question(text) and re.match(_ASKS, start) else Kind.REQUEST


def ends_in_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？", "ですか", "ですか。"))


def _formula(text: str) -> Kind | None:
    """The kind of a message that is made of set phrases and nothing else."""
    rest, found = " ".join(re.findall(r"[\w'👍]+", text)), set()
    while rest:
        # The longest phrase wins, so that "go on" is not "go" and a stray word.
        longest = min(len(rest), _LONGEST_PHRASE)
        ends = (end for end in range(longest, 0, -1) if _is_break(rest, end))
        phrase = next(filter(None, (_PHRASE.fullmatch(rest, 0, end) for end in ends)), None)
        if phrase is None:
            return None
        found.add(phrase.lastgroup)
        rest = rest[phrase.end() :].lstrip()
    if "resume" in found:
        return Kind.RESUME
    return Kind.ASSENT if "assent" in found else Kind.SMALL_TALK


def _is_break(text: str, at: int) -> bool:
    return at == len(text) or text[at] == " " or not text[at - 1 : at + 1].isascii()
