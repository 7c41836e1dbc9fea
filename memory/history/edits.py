"""The edits that agents made, each tied to the memory that holds its intent."""

from collections.abc import Sequence
from dataclasses import dataclass

import peewee

from anchorwatch.memory.projects import Project
from anchorwatch.memory.store.database import reading, writing
from anchorwatch.memory.store.modelling import RedactedJson, RedactedText, StoredModel
from anchorwatch.memory.store.redaction import redact
from anchorwatch.source.files import to_utf8

EXCERPT_CHARACTERS = 400


class Edit(StoredModel):
    id = peewee.AutoField()
    project_id = peewee.IntegerField()
    key = peewee.TextField()
    path = peewee.TextField()
    time = peewee.FloatField()
    session = peewee.TextField()
    agent = peewee.TextField()
    intent_id = peewee.IntegerField(null=True)
    symbols = RedactedJson()
    excerpt = RedactedText()


@dataclass(frozen=True, slots=True)
class RecentEdit:
    path: str
    time: float
    agent: str
    session: str


def record_edit(
    project: Project,
    *,
    key: str,
    path: str,
    time: float,
    session: str,
    agent: str,
    intent_id: int | None,
    changes: Sequence[tuple[str, str]] = (),
    before: str | None = None,
) -> bool:
    """Keep an edit, unless this key is known for the path. Says whether it was new.

    `path` is relative to the root. `changes` are pairs of old and new text; a whole file that was
    written is `("", content)`. `before` is the file as it was, where the agent reports it.
    """
    from anchorwatch.memory.history.touching import touched_symbols

    key, path, session = (to_utf8(text).decode() for text in (key, path, session))
    with writing():
        identity = {"project_id": project.id or project.register(), "key": key, "path": path}
        if Edit.get_or_none(**identity):
            return False
        symbols = touched_symbols(project.checkout, path, changes, before)
        written = "" if symbols else next((new for _, new in changes if new.strip()), "")
        Edit.create(
            **identity,
            time=time,
            session=session,
            agent=agent,
            intent_id=intent_id,
            symbols=symbols,
            # Cutting first could leave half a credential, which redaction would not recognise.
            excerpt=redact(written.strip()[: EXCERPT_CHARACTERS * 4])[:EXCERPT_CHARACTERS],
        )
    return True


def recent_edits(project: Project, limit: int = 20, since: float = 0) -> list[RecentEdit]:
    """The project's latest edits, newest first. A file may appear several times."""
    with reading():
        rows = (
            Edit.select()
            .where((Edit.project_id == project.id) & (Edit.time >= since))
            .order_by(Edit.time.desc(), Edit.id.desc())
            .limit(limit)
        )
        return [RecentEdit(row.path, row.time, row.agent, row.session) for row in rows]
