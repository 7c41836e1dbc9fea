"""The values that a memory's fields may take, and the other names that they go by."""

from collections.abc import Mapping, Sequence

from anchorwatch.source.errors import BadInput

PIN_IMPORTANCE = 0.9
DEFAULT_IMPORTANCE = 0.5

LAYERS = {
    "goal": ("why", "intent", "goals", "targets"),
    "context": ("background", "reason", "situation", "timing"),
    "emotion": ("tone", "feelings", "mood"),
    "implementation": ("how", "tried", "attempts", "success", "failure"),
    "caveat": ("warnings", "rules", "pitfalls", "dont", "don't"),
    "learning": ("decisions", "insights", "learned"),
}
OUTCOMES = {
    "worked": ("success", "succeeded", "ok"),
    "failed": ("failure", "fail"),
    "partial": ("mixed",),
}
ENTITY_KINDS = ("person", "company", "project", "concept", "file", "other")
AXES = {
    "altitude": ("mission", "strategy", "architecture", "implementation"),
    "type": (
        *("question", "comparison", "decision", "work", "outcome", "learning", "note", "fact"),
        *("preference", "task", "conversation", "ephemeral"),
    ),
    "state": ("open", "decided", "in_progress", "done", "stalled", "parked", "superseded"),
}

Choices = Sequence[str] | Mapping[str, Sequence[str]]


def match_choice(value: object, choices: Choices) -> str | None:
    """The choice that a value names, in any case, by an alias, in the singular or the plural."""
    wanted = "_".join(str(value).lower().replace("-", " ").split()).removesuffix("s")
    for choice in choices:
        aliases = choices[choice] if isinstance(choices, Mapping) else ()
        if any(wanted == name.removesuffix("s") for name in (choice, *aliases)):
            return choice
    return None


def choose(field: str, value: object, choices: Choices) -> str:
    if choice := match_choice(value, choices):
        return choice
    raise BadInput(f"Unknown {field} {str(value)[:60]!r}.", f"Send one of: {', '.join(choices)}.")
