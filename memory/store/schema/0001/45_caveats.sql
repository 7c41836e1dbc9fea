-- What a memory of the caveat layer concerns. The lists are JSON.
CREATE TABLE caveat (
    memory_id INTEGER PRIMARY KEY REFERENCES memory (id) ON DELETE CASCADE,
    places TEXT NOT NULL,  -- globs, each with an optional ::symbol
    commands TEXT NOT NULL,  -- lists of words
    code TEXT NOT NULL DEFAULT '{}',  -- each symbol's fingerprint when written or confirmed
    moved_to TEXT NOT NULL DEFAULT '[]'  -- files that it was followed to; the hook runs no git
);

-- The words by which the hook finds the few caveats that may apply. A retired one has none.
CREATE TABLE caveat_key (
    key TEXT NOT NULL,
    memory_id INTEGER NOT NULL REFERENCES memory (id) ON DELETE CASCADE,
    PRIMARY KEY (key, memory_id)
) WITHOUT ROWID;
CREATE INDEX caveat_key_by_memory ON caveat_key (memory_id);
