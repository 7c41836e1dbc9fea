-- The memories that state a subject, a predicate and an object, in the form that is compared.
-- A fact holds from its event time until that of the memory that supersedes it.
CREATE TABLE fact (
    memory_id INTEGER PRIMARY KEY REFERENCES memory (id) ON DELETE CASCADE,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    is_exclusive INTEGER NOT NULL,  -- another object contradicts it
    since REAL NOT NULL
);
CREATE INDEX fact_by_topic ON fact (subject, predicate, since);

-- Each actor's hot set. `warm_at` is the moment at which the memory's heat is 1, so one number
-- gives both the heat at any time and an order that time does not change.
CREATE TABLE working_memory (
    actor TEXT NOT NULL COLLATE NOCASE,
    memory_id INTEGER NOT NULL REFERENCES memory (id) ON DELETE CASCADE,
    warm_at REAL NOT NULL,
    PRIMARY KEY (actor, memory_id)
) WITHOUT ROWID;
CREATE INDEX working_memory_by_memory ON working_memory (memory_id);

CREATE INDEX memory_pinned ON memory (actor) WHERE importance >= 0.9;
CREATE INDEX memory_with_places ON memory (project_id) WHERE affects != '[]';
CREATE INDEX memory_with_outcome ON memory (event_time) WHERE outcome IS NOT NULL;
