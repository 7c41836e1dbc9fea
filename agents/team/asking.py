"""Reading from a team brain. What it gives is labelled, and never copied into the store."""

import dataclasses
from itertools import zip_longest

from anchorwatch.agents.team.client import Brain, BrainError, Call
from anchorwatch.agents.team.connections import brain_of
from anchorwatch.agents.team.ids import marked
from anchorwatch.memory.projects import Project
from anchorwatch.memory.recall.answer import Recalled, Shown, within_budget
from anchorwatch.memory.recall.query import MAX_LIMIT, Query
from anchorwatch.memory.recall.recalling import recall
from anchorwatch.memory.recall.standing import mark_accessed
from anchorwatch.source.errors import StoreError

_HIT_FIELDS = {"id": int, "layer": str, "content": str, "when": str, "match_reasons": list}


def recall_from(brain: Brain, query: Query) -> Recalled:
    return within_budget(_hits(brain, _ask(brain, query)), query.offset, query.max_tokens)


def recall_from_both(project: Project, brain: Brain, query: Query) -> Recalled:
    """Local hits and the brain's take turns, since two stores' scores cannot be compared."""
    end = query.offset + query.limit
    leading = dataclasses.replace(query, offset=0, limit=min(end, MAX_LIMIT), max_tokens=10**9)
    call = _ask(brain, leading)
    own = recall(project, dataclasses.replace(leading, mark_accessed=False))
    try:
        theirs = _hits(brain, call)
    except BrainError as error:
        theirs = Recalled([], note=f"{error} These are local memories only.")
    hits = [hit for pair in zip_longest(own.memories, theirs.memories) for hit in pair if hit]
    has_more = len(hits) > end or (len(hits) == end and (own.next_offset or theirs.next_offset))
    if theirs.next_offset and not has_more:
        theirs.note = 'The brain has more: page through them with scope "team".'
    note = f"{theirs.note} {own.note}".strip()
    page = Recalled(hits[query.offset : end], end if has_more else None, note)
    page = within_budget(page, query.offset, query.max_tokens)
    if query.mark_accessed and (ids := [hit["id"] for hit in page.memories if "brain" not in hit]):
        mark_accessed(ids, query.reader)
    return page


def team_episodes(project: Project, actor: str) -> tuple[list[Shown], str]:
    """The brain's episodes for `dream`, and what to say about them."""
    try:
        brain = brain_of(project, actor)
        episodes = fetch_list(brain, brain.get("episodes"), "episodes") if brain else []
    except (BrainError, StoreError) as error:
        return [], str(error)
    advice = 'For an episode with a brain, remember with scope "team"; only citing it ends it.'
    return episodes, advice if episodes else ""


def fetch_list(brain: Brain, call: Call, name: str) -> list[Shown]:
    return [labelled(brain, one) for one in call.answer(**{name: list})[name] if type(one) is dict]


def labelled(brain: Brain, item: Shown) -> Shown:
    shown: Shown = marked(item)
    return shown | {"brain": brain.url}


def _ask(brain: Brain, query: Query) -> Call:
    fields = dataclasses.asdict(query) | {"scope": None, "reader": None, "max_tokens": None}
    fields["k"], fields["from"] = fields.pop("limit"), fields.pop("actor")
    return brain.post("recall", **fields)


def _hits(brain: Brain, call: Call) -> Recalled:
    answer = call.answer(recalled=list)
    for hit in answer["recalled"]:
        if not all(type(hit) is dict and type(hit.get(k)) is t for k, t in _HIT_FIELDS.items()):
            raise brain.error("gave a hit that is not a memory.")
    return Recalled(fetch_list(brain, call, "recalled"), answer.get("next_offset"))
