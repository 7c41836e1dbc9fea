-- An edit that an agent really made. Forgetting its intent leaves the row without one.
CREATE TABLE edit (
    id INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES project (id),
    key TEXT NOT NULL,  -- from the agent's own ids, so that capturing twice adds nothing
    path TEXT NOT NULL,
    time REAL NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    intent_id INTEGER REFERENCES memory (id) ON DELETE SET NULL,
    symbols TEXT NOT NULL,  -- JSON: the definitions that it touched, as they were named then
    excerpt TEXT NOT NULL,  -- the start of the new text, kept only when no symbol was found
    UNIQUE (project_id, path, key)
);
CREATE INDEX edit_by_time ON edit (project_id, time);
CREATE INDEX edit_by_intent ON edit (intent_id);

-- An intent such as "yes" quotes the request that it answered, and loses it when that is forgotten.
CREATE TABLE quotation (
    memory_id INTEGER NOT NULL REFERENCES memory (id) ON DELETE CASCADE,
    origin_key TEXT NOT NULL,  -- of the quoted words, which need not be a memory themselves
    lines TEXT NOT NULL,  -- JSON: a checksum of each line that goes with them
    PRIMARY KEY (memory_id, origin_key)
) WITHOUT ROWID;
CREATE INDEX quotation_by_origin ON quotation (origin_key);
