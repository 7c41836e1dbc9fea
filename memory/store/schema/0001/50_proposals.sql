-- Something that may deserve an anchor, or an answer. It enforces nothing.
CREATE TABLE proposal (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES project (id),
    fingerprint TEXT NOT NULL,  -- of the statement, whatever its case and spacing
    statement TEXT NOT NULL,
    source TEXT NOT NULL,  -- such as `CLAUDE.md:12`, or a session
    details TEXT NOT NULL,  -- JSON: rationale, domain, confidence, decided, siblings, context, draft
    status TEXT NOT NULL CHECK (status IN ('open', 'surfaced', 'dismissed', 'accepted')),
    actor TEXT NOT NULL,
    created_at REAL NOT NULL,
    resolved_by TEXT NOT NULL DEFAULT '',
    resolution TEXT NOT NULL DEFAULT '',  -- the verdict's reason
    updated_at REAL NOT NULL,
    UNIQUE (project_id, fingerprint)
);
CREATE INDEX proposal_by_status ON proposal (project_id, status);
