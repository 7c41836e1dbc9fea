-- Entities belong to no project: naming one reaches every project that knows it.
CREATE TABLE entity (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,  -- as first written
    key TEXT NOT NULL,  -- what the variants of a name have in common
    UNIQUE (key, kind)
);

-- An id is never used again, so one that an agent kept cannot come to mean another memory.
CREATE TABLE memory (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,  -- its name in exports
    project_id INTEGER REFERENCES project (id),  -- NULL is global
    entity_id INTEGER REFERENCES entity (id),
    layer TEXT NOT NULL,
    importance REAL NOT NULL,  -- 0.9 or more is a pin
    tags TEXT NOT NULL,  -- a JSON list
    thread_id TEXT,
    outcome TEXT,
    actor TEXT NOT NULL,
    source TEXT NOT NULL,  -- how it came: remember, capture, consolidation...
    origin_key TEXT UNIQUE,  -- names what it was captured or imported from
    event_time REAL NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    accessed_at REAL,
    access_count INTEGER NOT NULL DEFAULT 0,
    archived_at REAL,
    superseded_by INTEGER REFERENCES memory (id) ON DELETE SET NULL,
    -- These are derived from the content.
    fingerprint INTEGER NOT NULL,
    word_count INTEGER NOT NULL,
    type TEXT,
    state TEXT,
    altitude TEXT,
    affects TEXT NOT NULL,  -- a JSON list of paths, globs and path::symbol
    gist TEXT,  -- caveats only: the content as one readable text, so the hook parses nothing
    content TEXT NOT NULL
);
-- With all that counting and listing need, so that neither reads the contents.
CREATE INDEX memory_by_project ON memory (
    project_id, layer, event_time, importance, archived_at, superseded_by, entity_id
);
CREATE INDEX memory_by_time ON memory (event_time);
CREATE INDEX memory_by_fingerprint ON memory (fingerprint);
CREATE INDEX memory_by_entity ON memory (entity_id, event_time) WHERE entity_id IS NOT NULL;
CREATE INDEX memory_by_thread ON memory (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX memory_by_successor ON memory (superseded_by) WHERE superseded_by IS NOT NULL;

-- A memory that was made from others, such as a summary, points to each of them.
CREATE TABLE memory_link (
    memory_id INTEGER NOT NULL REFERENCES memory (id) ON DELETE CASCADE,
    target_id INTEGER NOT NULL REFERENCES memory (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    PRIMARY KEY (memory_id, target_id, kind)
) WITHOUT ROWID;
CREATE INDEX memory_link_by_target ON memory_link (target_id);

-- Digests of the uid and origin key of each forgotten memory, which keep it from coming back.
CREATE TABLE tombstone (digest BLOB PRIMARY KEY) WITHOUT ROWID;

-- The row id is the memory's. `secure-delete` takes a deleted row's words out of the file at once.
CREATE VIRTUAL TABLE memory_words USING fts5 (
    words, columnsize = 0, tokenize = "porter ascii tokenchars '+#'"
);
INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE memory_postings USING fts5vocab (memory_words, instance);

CREATE TABLE memory_vector (
    memory_id INTEGER NOT NULL REFERENCES memory (id) ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL,  -- signed bytes
    PRIMARY KEY (memory_id, model)
);

-- The latest changes, from which a running process brings its index up to date. The nonce tells
-- this history from that of a restored backup, where the same numbers mean other changes.
CREATE TABLE memory_change (
    id INTEGER PRIMARY KEY,
    memory_id INTEGER NOT NULL,
    nonce INTEGER NOT NULL DEFAULT (random())
);
CREATE TRIGGER memory_change_trimmed AFTER INSERT ON memory_change WHEN new.id % 1000 = 0 BEGIN
    DELETE FROM memory_change WHERE id < new.id - 10000;
END;
CREATE TRIGGER memory_added AFTER INSERT ON memory BEGIN
    INSERT INTO memory_change (memory_id) VALUES (new.id);
END;
CREATE TRIGGER memory_changed AFTER UPDATE OF
    project_id, entity_id, layer, importance, tags, thread_id, outcome, actor, event_time,
    updated_at, archived_at, superseded_by, content
ON memory BEGIN
    INSERT INTO memory_change (memory_id) VALUES (new.id);
END;
CREATE TRIGGER memory_reworded AFTER UPDATE OF content ON memory
WHEN new.content != old.content BEGIN
    DELETE FROM memory_vector WHERE memory_id = new.id;
END;
CREATE TRIGGER memory_removed AFTER DELETE ON memory BEGIN
    DELETE FROM memory_words WHERE rowid = old.id;
    INSERT INTO memory_change (memory_id) VALUES (old.id);
END;
CREATE TRIGGER memory_vector_added AFTER INSERT ON memory_vector BEGIN
    INSERT INTO memory_change (memory_id) VALUES (new.memory_id);
END;
