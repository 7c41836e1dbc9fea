CREATE TABLE anchor (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    project_id INTEGER REFERENCES project (id),  -- NULL for a global anchor
    name TEXT NOT NULL,
    spec TEXT NOT NULL,  -- the fields as JSON, so that the hook reads them in one step
    actor TEXT NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL
);
CREATE INDEX anchor_by_project ON anchor (project_id);

-- Append-only. A shared anchor's resolutions are files, but for the fixes seen on this machine.
CREATE TABLE resolution (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    project_id INTEGER NOT NULL REFERENCES project (id),
    anchor_key TEXT NOT NULL,  -- the anchor's uid, or `shared:` and its name
    action TEXT NOT NULL,
    actor TEXT NOT NULL,
    created_at REAL NOT NULL,
    detail TEXT NOT NULL  -- JSON
);
CREATE INDEX resolution_by_action ON resolution (action);
CREATE INDEX resolution_by_project ON resolution (project_id);

-- The findings last seen on a branch, by which a fix is noticed. It can be rebuilt at any time.
CREATE TABLE sighting (
    project_id INTEGER NOT NULL REFERENCES project (id),
    branch TEXT NOT NULL,
    anchor_key TEXT NOT NULL,
    rule TEXT NOT NULL,
    findings TEXT NOT NULL,  -- JSON
    PRIMARY KEY (project_id, branch, anchor_key)
);
