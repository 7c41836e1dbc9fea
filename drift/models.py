"""The tables that drift writes. They are read with plain SQL, which the hook can afford."""

import peewee

from anchorwatch.memory.store.modelling import RedactedJson, RedactedText, StoredModel


class AnchorRow(StoredModel):
    uid = peewee.TextField()
    project_id = peewee.IntegerField(null=True)
    name = peewee.TextField()
    spec = RedactedJson()
    actor = RedactedText()
    created_at = peewee.FloatField()
    updated_at = peewee.FloatField()

    class Meta:
        table_name = "anchor"


class ResolutionRow(StoredModel):
    uid = peewee.TextField()
    project_id = peewee.IntegerField()
    anchor_key = peewee.TextField()
    action = peewee.TextField()
    actor = RedactedText()
    created_at = peewee.FloatField()
    detail = RedactedJson()

    class Meta:
        table_name = "resolution"


class SightingRow(StoredModel):
    project_id = peewee.IntegerField()
    branch = RedactedText()
    anchor_key = peewee.TextField()
    rule = peewee.TextField()
    findings = RedactedJson()

    class Meta:
        table_name = "sighting"
        primary_key = peewee.CompositeKey("project_id", "branch", "anchor_key")
