"""An intent as the text that is kept: the person's words, then labelled context."""

import json

from anchorwatch.agents.transcripts.conversation import Intent
from anchorwatch.agents.transcripts.events import Answer, Approval, Prompt, Reply, Said
from anchorwatch.memory.store.redaction import redact

# In characters. Together they stay under a memory's 16 KB in any script.
_WORDS = 1600
_CONTEXT = 600
_NOTE = 200
_WHOLE = 3600


def intent_text(intent: Intent) -> str:
    words, *context = intent
    if isinstance(words, Approval):
        plan = f"Approved plan: {shorten(words.text, _NOTE)}" if words.text else "Approved a plan"
        lines = [shorten(one.text, _WORDS) for one in context[:1]]
        lines += [plan, *(f"Also said: {shorten(one.text, _NOTE)}" for one in context[1:])]
    else:
        lines = [shorten(words.text, _WORDS), *map(_labelled, context)]
        if isinstance(words, Answer):
            lines.append(f"Question: {shorten(words.question, _CONTEXT)}")
    text = "\n".join(lines)[:_WHOLE]
    # Pasted JSON must not be read as a memory's own fields, such as `supersedes_id`.
    return (
        json.dumps({"what": text[: _WORDS + 10]}, ensure_ascii=False) if text[:1] == "{" else text
    )


def shorten(text: str, limit: int) -> str:
    """The start and the end, since a request or a question often follows what was pasted."""
    if len(text) > limit * 20:
        # The margin is for redaction, which cannot recognise a credential that was cut.
        text = redact(text[: limit * 10]) + redact(text[-limit * 10 :])
    elif len(text) > limit:
        text = redact(text)
    text = text.replace("\0", "").strip()
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[3 - limit // 2 :]}"


def _labelled(said: Said) -> str:
    label = {Reply: "Proposal", Prompt: "Request"}.get(type(said), "Also said")
    text = said.text.replace("<proposed_plan>", "").replace("</proposed_plan>", "")
    return f"{label}: {' '.join(shorten(text, _CONTEXT).split())}"
